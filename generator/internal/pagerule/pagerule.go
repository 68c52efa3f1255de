// Package pagerule decides how an operation is paged. It reads the rule that the user declares or
// that the lock holds, or else infers one from the names, types and doc text of the operation's
// inputs and response. It imports diag, tree, model and extension.
package pagerule

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/extension"
	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// KeywordFunc returns the value of a keyword such as "default" in an input's schema, or "".
type KeywordFunc func(in model.InputPath, keyword string) string

// operation is an operation whose paging rule is being decided.
type operation struct {
	*model.Operation
	pageable *tree.Node // Azure's x-ms-pageable extension, or nil
	keyword  KeywordFunc
	inputs   []candidate
}

// Apply sets op.Paging, or else op.LooksPaged. It prefers the rule declared in the operation's
// node, then the rule from the lock, then an inferred rule. The operation's types must be complete.
func Apply(op *model.Operation, node *tree.Node, locked model.PagingText, keyword KeywordFunc, report *diag.List) {
	declared := node.Get(extension.PagingKey)
	if isFalse(declared) {
		return
	}
	o := &operation{op, node.Get("x-ms-pageable"), keyword, pagingInputs(op)}
	var p *model.Paging
	if declared != nil {
		p = o.readRule(declared, report)
	} else if p = o.lockedRule(locked); p == nil {
		p = o.infer()
	}
	if p == nil {
		op.LooksPaged = o.looksPaged()
		return
	}
	p.Inferred = declared == nil
	o.complete(p, declared)
	p.All = model.Symbol{Key: op.Key + " all", Base: &op.Symbol, Words: "All", Qualifier: "Items"}
	p.Pages = model.Symbol{Key: op.Key + " pages", Base: &op.Symbol, Words: "Pages", Qualifier: "Iterator"}
	op.Paging = p
}

func isFalse(n *tree.Node) bool { return n.Is(tree.Bool) && !n.True() }

// lockedRule reads the lock's rule as if it were declared, and returns nil if the rule no longer
// matches the spec. If the spec has lost only an optional field, such as the total, the rule stays.
func (o *operation) lockedRule(locked model.PagingText) *model.Paging {
	if locked.Core == "" {
		return nil
	}
	for _, text := range []model.PagingText{locked, {Core: locked.Core}} {
		var problems diag.List
		if n := tree.Parse("lock", []byte("paging: "+text.String()), &problems).Get("paging"); n != nil {
			if p := o.readRule(n, &problems); !problems.Failed() {
				return p
			}
		}
	}
	return nil
}

// infer returns a rule with only its style, list and position, or nil. The runtime checks a rule
// against the responses but cannot detect a wrong list or cursor, so a doubtful rule is left out.
func (o *operation) infer() *model.Paging {
	if o.pageable.Is(tree.Map) {
		return o.azureRule()
	}
	if p := cmp.Or(o.odataRule(), o.linkHeaderRule()); p != nil {
		return p
	}
	effect := o.effect()
	if effect == writes {
		return nil
	}
	items, item := o.mainList()
	if item == nil {
		return nil
	}
	outputs := o.outputs(items)
	// A cursor in both the request and the response proves a read, whatever the operation's name.
	p := o.cursorRule(outputs)
	if p == nil && effect == reads {
		counter, link := o.counterRule(), o.linkRule(outputs)
		switch {
		case counter == nil:
			p = cmp.Or(o.timeRule(item), link, o.linkHeaderFromDoc(), o.lastItemRule(item, outputs), o.linkListRule(outputs))
		case o.Method == http.MethodGet:
			p = cmp.Or(link, counter)
		default:
			p = counter // a link is followed with a GET, which would lose the body
		}
	}
	if p == nil {
		return nil
	}
	if p.Items, p.Item = items, item; o.pagesInnerLists(p) {
		return nil
	}
	return p
}

// looksPaged reports whether an operation without a rule has an input or field that implies paging.
func (o *operation) looksPaged() bool {
	if o.pageable != nil || o.Result == nil || o.effect() != reads {
		return false
	}
	if o.counterRule() != nil || find(o.inputs, cursorInput, afterIDInput) != nil {
		return true
	}
	items, item := o.mainList()
	return item != nil && (find(o.inputs, tokenOffsetInput, searchAfterInput) != nil ||
		find(o.inputs, maybeAfterInput) != nil && o.limit() != nil ||
		find(o.outputs(items), nextLinkField, nextCursorField, bareNextField, moreField) != nil)
}

// ruleForList returns a rule for the list at the path items, or nil if the response has no such list.
func (o *operation) ruleForList(style string, items, next []string) *model.Paging {
	if item := o.Result.At(items...).Item(); item != nil {
		return &model.Paging{Style: style, Item: item, Items: items, Next: next}
	}
	return nil
}

// azureRule reads x-ms-pageable. A null nextLinkName means that one response holds the whole list,
// unless the operation has a continuation token instead.
func (o *operation) azureRule() *model.Paging {
	items := []string{cmp.Or(o.pageable.Get("itemName").String(), "value")}
	next := o.pageable.Get("nextLinkName").String()
	if p := o.ruleForList(model.LinkStyle, items, []string{next}); p != nil && next != "" {
		return p
	}
	p := o.cursorRule(o.outputs(items))
	if p == nil {
		return nil
	}
	if p.Items, p.Item = items, o.Result.At(items...).Item(); p.Item == nil {
		p.Items, p.Item = o.mainList()
	}
	if p.Item == nil {
		return nil
	}
	return p
}

// odataRule needs no declared next link, because SAP services send one that their specs omit.
func (o *operation) odataRule() *model.Paging {
	v2, v4 := o.ruleForList(model.ODataStyle, []string{"d", "results"}, nil), o.ruleForList(model.ODataStyle, []string{"value"}, nil)
	if v2 == nil && o.Result.At("__next") != nil {
		v2 = o.ruleForList(model.ODataStyle, []string{"results"}, nil) // the runtime removes the envelope
	}
	if v2 == nil && v4 != nil && o.isODataV4() {
		return v4
	}
	return v2
}

// isODataV4 tells an OData collection from a similar response that has its own kind of next link.
// Under the OData rule, such a response would seem to end after one page.
func (o *operation) isODataV4() bool {
	if o.Result.At("@odata.nextLink") != nil {
		return true
	}
	fields := o.Result.JSONFields()
	if slices.ContainsFunc(fields, func(f *model.Field) bool { return f.WireName != "value" && !strings.HasPrefix(f.WireName, "@") }) {
		return false
	}
	return len(fields) > 1 || slices.ContainsFunc(o.Params.Fields, func(f *model.Field) bool {
		return slices.Contains([]string{"$top", "$skip", "$filter", "$orderby", "$skiptoken"}, f.WireName)
	})
}
