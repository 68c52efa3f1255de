package lower

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/diag"
	"github.com/sturdy/sturdy/generator/model"
	"github.com/sturdy/sturdy/generator/tree"
	"github.com/sturdy/sturdy/runtime/paging"
)

// pagingKeys are the keys that each style needs, and those that it may have besides
// style and items.
var pagingKeys = map[paging.Style]struct{ needed, optional []string }{
	paging.Link:       {[]string{"next"}, []string{"undeclared"}},
	paging.LinkHeader: {},
	paging.OData:      {},
	paging.Cursor:     {[]string{"param"}, []string{"next", "last", "more", "undeclared"}},
	paging.Offset:     {[]string{"param"}, []string{"first", "total", "undeclared"}},
	paging.PageNumber: {[]string{"param"}, []string{"first"}},
	paging.Time:       {[]string{"param", "last"}, []string{"limit", "exclusive"}},
}

// paging runs once all types are filled in.
func (l *lowerer) paging(op operation) {
	switch n := op.at.Node.Get(factPaging); {
	case n == nil:
		if op.Paging = l.recognisePaging(op); op.Paging == nil {
			l.hintPaging(op)
		}
	case n.Is(tree.Bool) && !n.True():
	default:
		op.Paging = pagingReader{l, op, n}.read()
	}
	if p := op.Paging; p != nil {
		p.All = model.Symbol{Key: op.Key + " all", Base: &op.Symbol, Words: "All", Qualifier: "Items"}
		p.Pages = model.Symbol{Key: op.Key + " pages", Base: &op.Symbol, Words: "Pages", Qualifier: "Iterator"}
	}
}

// pagingReader checks a declaration against the operation. A misspelt member would
// read as the last page, so each must be declared or said not to be.
type pagingReader struct {
	*lowerer
	op operation
	n  *tree.Node
}

func (r pagingReader) read() *model.Paging {
	style := paging.Style(r.n.Get("style").String())
	if !r.checkKeys(style) {
		return nil
	}
	p := &model.Paging{Style: string(style), Exclusive: r.flag(r.n, "exclusive")}
	if p.Items, p.Item = onlyList(r.op.Result); r.n.Get("items") != nil {
		p.Items = r.member("items", r.op.Result)
		p.Item = itemOf(typeAt(r.op.Result, p.Items...))
	}
	if p.Item == nil {
		r.report.Errorf(cmp.Or(r.n.Get("items"), r.n).Position(), "cannot find the list of items in the response of %s; name a declared list with items", r.op.Key)
		return nil
	}
	p.Next, p.More, p.Total = r.member("next", r.op.Result), r.member("more", r.op.Result), r.member("total", r.op.Result)
	p.Last, p.Param, p.Limit = r.member("last", p.Item), r.input("param"), r.input("limit")
	if p.Limit != nil {
		p.DefaultLimit, _ = strconv.Atoi(r.keywordOf(r.op, p.Limit, "default"))
	}
	switch style {
	case paging.OData:
		p.Next = odataNext(p.Items)
	case paging.Cursor:
		if (p.Next == nil) == (p.Last == nil) {
			r.report.Errorf(r.n.Position(), "a cursor needs either next, a member of the response, or last, a member of its last item")
		}
	case paging.PageNumber, paging.Offset:
		var err error
		p.First, err = strconv.Atoi(cmp.Or(r.n.Get("first").String(), r.firstOf(r.op, p.Param)))
		// Guessing 1 would skip a page of a source that counts from 0.
		if err != nil && p.Param != nil && (style == paging.PageNumber || r.n.Get("first") != nil) {
			r.report.Errorf(r.n.Position(), "the description does not say whether pages count from 0 or 1; add first")
		}
	}
	return p
}

func (r pagingReader) checkKeys(style paging.Style) bool {
	keys, ok := pagingKeys[style]
	if !ok {
		var styles []string
		for s := range pagingKeys {
			styles = append(styles, string(s))
		}
		slices.Sort(styles)
		r.report.Errorf(cmp.Or(r.n.Get("style"), r.n).Position(), "paging must be false, or have a style: one of %s%s", strings.Join(styles, ", "), diag.Suggest(string(style), styles))
		return false
	}
	known := slices.Concat([]string{"style", "items"}, keys.needed, keys.optional)
	for _, m := range r.n.Members {
		if !slices.Contains(known, m.Key) {
			r.report.Errorf(m.Position(), "%q is not a key of paging in the style %s%s", m.Key, style, cmp.Or(diag.Suggest(m.Key, known), "; it has "+strings.Join(known, ", ")))
			ok = false
		}
	}
	for _, key := range keys.needed {
		if ok && r.n.Get(key) == nil {
			r.report.Errorf(r.n.Position(), "paging in the style %s needs %s", style, key)
			ok = false
		}
	}
	return ok
}

func (r pagingReader) member(key string, in *model.Type) []string {
	n := r.n.Get(key)
	if n == nil {
		return nil
	}
	path, fields := resolve(in, r.memberNames(n, key))
	if len(fields) < len(path) && !r.flag(r.n, "undeclared") {
		var known []string
		for _, m := range shallowMembers(in) {
			known = append(known, strings.Join(m.path, "."))
		}
		r.report.Errorf(n.Position(), "the response of %s declares no member %s%s", r.op.Key, n.JSON(),
			cmp.Or(diag.Suggest(strings.Join(path, "."), known), "; if the source sends it all the same, add undeclared: true"))
	}
	return path
}

func (r pagingReader) input(key string) []*model.Field {
	n := r.n.Get(key)
	if n == nil {
		return nil
	}
	var known []string
	for _, in := range inputsOf(r.op) {
		if in.name == n.String() {
			return in.fields
		}
		known = append(known, in.name)
	}
	r.report.Errorf(n.Position(), "%s has no input %s%s", r.op.Key, n.JSON(), cmp.Or(diag.Suggest(n.String(), known), "; name a parameter, or a member of the body as in body.cursor"))
	return nil
}

// input is a parameter, or a member of the body, that could carry a position.
type input struct {
	name   string
	fields []*model.Field
}

func inputsOf(op operation) []input {
	var inputs []input
	for _, f := range op.Params.Fields {
		if f.Input.In != model.InBody {
			inputs = append(inputs, input{f.Wire, []*model.Field{f}})
			continue
		}
		for _, m := range shallowMembers(f.Type) {
			_, fields := resolve(f.Type, m.path)
			inputs = append(inputs, input{"body." + strings.Join(m.path, "."), append([]*model.Field{f}, fields...)})
		}
	}
	slices.SortStableFunc(inputs, func(a, b input) int { return strings.Compare(a.name, b.name) })
	return inputs
}

// firstOf returns "0" or "1" if the description says where a parameter counts from.
func (l *lowerer) firstOf(op operation, fields []*model.Field) string {
	if first := cmp.Or(l.keywordOf(op, fields, "default"), l.keywordOf(op, fields, "minimum")); first == "0" || first == "1" {
		return first
	}
	return ""
}

// keywordOf returns what a parameter's schema says under a keyword, or "".
func (l *lowerer) keywordOf(op operation, fields []*model.Field, keyword string) string {
	for _, ref := range slices.Concat(op.declared.Parameters, op.item.Parameters) {
		if p := ref.Value; len(fields) == 1 && p.Name == fields[0].Wire && p.Schema != nil {
			for _, s := range slices.Backward(l.merge(p.Schema.Value).parts) {
				if n := l.written(s, keyword); n != nil {
					return n.String()
				}
			}
		}
	}
	return ""
}
