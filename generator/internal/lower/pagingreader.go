package lower

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/pagerule"
	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/internal/spelling"
	"github.com/sturdy/sturdy/runtime/paging"
)

// commonPagingKeys are those that every style may have.
var commonPagingKeys = []string{"style", "items", "limit", "more", "done", "undeclared"}

// pagingKeys are the further keys that each style needs, and those that it may have.
var pagingKeys = map[paging.Style]struct{ needed, optional []string }{
	paging.Link:       {[]string{"next"}, []string{"total", "pages", "fallback", "first"}},
	paging.LinkHeader: {nil, []string{"total", "pages", "fallback", "first"}},
	paging.OData:      {nil, []string{"total", "pages", "fallback", "first"}},
	paging.Cursor:     {[]string{"param"}, []string{"next", "last", "alone", "total", "pages", "fallback", "first"}},
	paging.Offset:     {[]string{"param"}, []string{"next", "total", "pages", "first"}},
	paging.PageNumber: {[]string{"param"}, []string{"next", "total", "pages", "first"}},
	paging.Time:       {[]string{"param", "last"}, []string{"exclusive"}},
}

// pagingReader checks a declared rule against the operation. A misspelt field would
// read as the last page, so each must be in the spec or said not to be.
type pagingReader struct {
	*lowerer
	op      operation
	subject *pagerule.Operation
	n       *tree.Node
}

func (r pagingReader) read() *model.Paging {
	style := paging.Style(r.n.Get("style").String())
	if !r.checkKeys(style) {
		return nil
	}
	p := &model.Paging{Style: string(style), Exclusive: r.flag(r.n, "exclusive"), Alone: r.flag(r.n, "alone")}
	if r.value("items") != nil {
		p.Items = r.field("items", r.op.Result)
		p.Item = typeAt(r.op.Result, p.Items...).Item()
	} else {
		p.Items, p.Item = r.subject.DeclaredList()
	}
	if p.Item == nil {
		r.report.Errorf(cmp.Or(r.n.Get("items"), r.n).Position(), "cannot find the list of items in the response of %s; name a declared list with items", r.op.Key)
		return nil
	}
	p.Next, p.NextHeader = r.fieldOrHeader("next")
	p.Total, p.TotalHeader = r.fieldOrHeader("total")
	p.More, p.Done, p.PageCount = r.field("more", r.op.Result), r.field("done", r.op.Result), r.field("pages", r.op.Result)
	p.Last, p.Param, p.Limit = r.field("last", p.Item), r.input(r.value("param")), r.input(r.value("limit"))
	if style == paging.Cursor && (r.value("next") == nil) == (r.value("last") == nil) {
		r.report.Errorf(r.n.Position(), "a cursor needs either next, a field or header of the response, or last, a field of its last item")
	}
	if n := r.value("fallback"); n != nil {
		p.Fallback, p.FallbackParam = n.Get("style").String(), r.input(n.Get("param"))
		if !slices.Equal(n.Keys(), []string{"param", "style"}) || p.Fallback != string(paging.Offset) && p.Fallback != string(paging.PageNumber) {
			r.report.Errorf(n.Position(), "fallback must be false, or have a param and the style offset or page, as in {style: offset, param: skip}")
		}
	}
	if n := r.n.Get("first"); n != nil {
		var err error
		if p.First, err = strconv.Atoi(n.String()); err != nil {
			r.report.Errorf(n.Position(), "first must be a whole number, not %s", n.JSON())
		}
	}
	return p
}

// value returns what a key says, or nil if the key is missing or false.
func (r pagingReader) value(key string) *tree.Node {
	if n := r.n.Get(key); !n.Is(tree.Bool) || n.True() {
		return n
	}
	return nil
}

func (r pagingReader) checkKeys(style paging.Style) bool {
	keys, ok := pagingKeys[style]
	if !ok {
		var styles []string
		for s := range pagingKeys {
			styles = append(styles, string(s))
		}
		slices.Sort(styles)
		r.report.Errorf(cmp.Or(r.n.Get("style"), r.n).Position(), "paging must be false, or have a style: one of %s%s", strings.Join(styles, ", "), spelling.Suggest(string(style), styles))
		return false
	}
	known := slices.Concat(commonPagingKeys, keys.needed, keys.optional)
	for _, m := range r.n.Fields {
		if !slices.Contains(known, m.Key) {
			r.report.Errorf(m.Position(), "%q is not a key of paging in the style %s%s", m.Key, style, cmp.Or(spelling.Suggest(m.Key, known), "; it has "+strings.Join(known, ", ")))
			ok = false
		}
	}
	for _, key := range keys.needed {
		if ok && r.value(key) == nil {
			r.report.Errorf(r.n.Position(), "paging in the style %s needs %s", style, key)
			ok = false
		}
	}
	return ok
}

const sayUndeclared = "; if the source sends it all the same, add undeclared: true"

// fieldOrHeader reads header.NAME as a header, unless the body has a field called header
// and the spec declares no such header.
func (r pagingReader) fieldOrHeader(key string) (path []string, header string) {
	n := r.value(key)
	name, prefixed := strings.CutPrefix(n.String(), "header.")
	var known []string
	if prefixed && r.op.Headers != nil {
		for _, f := range r.op.Headers.Fields {
			if known = append(known, f.Wire); strings.EqualFold(f.Wire, name) {
				return nil, f.Wire
			}
		}
	}
	switch {
	case !prefixed || typeAt(r.op.Result, "header") != nil:
		return r.field(key, r.op.Result), ""
	case !httpToken.MatchString(name):
		r.report.Errorf(n.Position(), "%q cannot be the name of a header", name)
	case !r.flag(r.n, "undeclared"):
		r.report.Errorf(n.Position(), "the response of %s declares no header %q%s", r.op.Key, name, cmp.Or(spelling.Suggest(name, known), sayUndeclared))
	}
	return nil, name
}

func (r pagingReader) field(key string, in *model.Type) []string {
	n := r.value(key)
	if n == nil {
		return nil
	}
	path, fields := resolve(in, r.memberNames(n, key))
	if len(fields) < len(path) && !r.flag(r.n, "undeclared") {
		var known []string
		for _, m := range shallowMembers(in) {
			known = append(known, strings.Join(m.path, "."))
		}
		r.report.Errorf(n.Position(), "the response of %s declares no field %s%s", r.op.Key, n.JSON(), cmp.Or(spelling.Suggest(strings.Join(path, "."), known), sayUndeclared))
	}
	return path
}

func (r pagingReader) input(n *tree.Node) model.InputPath {
	if n == nil {
		return nil
	}
	in, known := r.subject.Input(n.String())
	if in == nil {
		r.report.Errorf(n.Position(), "%s has no input %s%s", r.op.Key, n.JSON(), cmp.Or(spelling.Suggest(n.String(), known), "; name a parameter, or a field of the body as in body.cursor"))
	}
	return in
}
