// Package pagerule infers how an operation is paged, from the names, types and prose of
// its inputs and its response. The runtime checks a rule against the responses, but cannot
// tell a wrong list or a wrong cursor, so where those are in doubt there is no rule.
// It imports no stage but tree and model.
package pagerule

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/runtime/paging"
)

// Operation is an operation whose paging is being worked out.
type Operation struct {
	op *model.Operation
	// pageable is Azure's x-ms-pageable extension, or nil.
	pageable *tree.Node
	keyword  func(in model.InputPath, keyword string) string
	inputs   []value
}

// New takes an operation whose types are complete. The function returns what an input's
// schema says under a keyword such as default, or "".
func New(op *model.Operation, pageable *tree.Node, keyword func(in model.InputPath, keyword string) string) *Operation {
	return &Operation{op: op, pageable: pageable, keyword: keyword, inputs: pagingInputs(op)}
}

// Infer returns a rule with its style, list and position, or nil. Pass it to [Operation.Complete].
func (o *Operation) Infer() *model.Paging {
	if o.pageable.Is(tree.Map) {
		return o.azure()
	}
	if p := cmp.Or(o.odata(), o.linkHeader()); p != nil {
		return p
	}
	use := o.purpose()
	if use == writes {
		return nil
	}
	items, item := o.mainList()
	if item == nil {
		return nil
	}
	outputs := o.outputs(items)
	// A cursor that goes both ways shows a read, whatever the operation is called.
	p := o.cursor(outputs)
	if p == nil && use == reads {
		counter, byTime, link := o.counter(), o.byTime(item), o.link(outputs)
		switch {
		case counter == nil:
			p = cmp.Or(byTime, link, o.linkHeaderInProse(), o.afterLastItem(item, outputs), o.linkList(outputs))
		case o.op.Method == http.MethodGet:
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

// LooksPaged reports whether an operation without a rule has a clear sign of paging.
func (o *Operation) LooksPaged() bool {
	if o.pageable != nil || o.op.Result == nil || o.purpose() != reads {
		return false
	}
	if o.counter() != nil || find(o.inputs, cursorInput, afterIDInput) != nil {
		return true
	}
	items, item := o.mainList()
	return item != nil && (find(o.inputs, tokenOffsetInput, searchAfterInput) != nil || find(o.inputs, looseAfterInput) != nil && o.limit() != nil ||
		find(o.outputs(items), nextLinkField, nextCursorField, bareNextField, moreField) != nil)
}

func (o *Operation) rule(style paging.Style, items, next []string) *model.Paging {
	if item := fieldAt(o.op.Result, items).Item(); item != nil {
		return &model.Paging{Style: string(style), Item: item, Items: items, Next: next}
	}
	return nil
}

// azure takes a null nextLinkName to mean that one response holds the whole list, unless
// the operation has a continuation token instead.
func (o *Operation) azure() *model.Paging {
	items := []string{cmp.Or(o.pageable.Get("itemName").String(), "value")}
	if next := o.pageable.Get("nextLinkName").String(); next != "" {
		if p := o.rule(paging.Link, items, []string{next}); p != nil {
			return p
		}
	}
	p := o.cursor(o.outputs(items))
	if p == nil {
		return nil
	}
	if p.Items, p.Item = items, fieldAt(o.op.Result, items).Item(); p.Item == nil {
		p.Items, p.Item = o.mainList()
	}
	if p.Item == nil {
		return nil
	}
	return p
}

// odata needs no declared link: no SAP spec mentions it, yet every service sends one.
func (o *Operation) odata() *model.Paging {
	if p := o.rule(paging.OData, []string{"d", "results"}, nil); p != nil {
		return p
	}
	if p := o.rule(paging.OData, []string{"value"}, nil); p != nil && o.isODataV4() {
		return p
	}
	return nil
}

// isODataV4 tells an OData collection from a look-alike with a link of its own,
// which would seem to end after one page.
func (o *Operation) isODataV4() bool {
	fields := o.op.Result.JSONFields()
	if slices.ContainsFunc(fields, func(f *model.Field) bool { return f.Wire == "@odata.nextLink" }) {
		return true
	}
	if slices.ContainsFunc(fields, func(f *model.Field) bool { return f.Wire != "value" && !strings.HasPrefix(f.Wire, "@") }) {
		return false
	}
	return len(fields) > 1 || slices.ContainsFunc(o.op.Params.Fields, func(f *model.Field) bool {
		return slices.Contains([]string{"$top", "$skip", "$filter", "$orderby", "$skiptoken"}, f.Wire)
	})
}

func odataNext(items []string) []string {
	if len(items) > 1 {
		return append(slices.Clone(items[:len(items)-1]), "__next")
	}
	return []string{"@odata.nextLink"}
}

func (o *Operation) linkHeader() *model.Paging {
	if o.op.Method != http.MethodGet || o.op.Headers == nil || !slices.ContainsFunc(o.op.Headers.Fields, func(f *model.Field) bool { return f.Key == "header:link" }) {
		return nil
	}
	if items, item := o.DeclaredList(); item != nil {
		return o.rule(paging.LinkHeader, items, nil)
	}
	return nil
}
