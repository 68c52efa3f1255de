package pagerule

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/extension"
	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/internal/spelling"
)

// styleKeys lists the keys that each style requires and allows, besides those that all styles allow.
var styleKeys = map[string]struct{ required, optional []string }{
	model.LinkStyle:       {[]string{"next"}, []string{"total", "pages", "fallback", "first"}},
	model.LinkHeaderStyle: {nil, []string{"total", "pages", "fallback", "first"}},
	model.ODataStyle:      {nil, []string{"total", "pages", "fallback", "first"}},
	model.CursorStyle:     {[]string{"param"}, []string{"next", "last", "alone", "total", "pages", "fallback", "first"}},
	model.OffsetStyle:     {[]string{"param"}, []string{"next", "total", "pages", "first"}},
	model.PageStyle:       {[]string{"param"}, []string{"next", "total", "pages", "first"}},
	model.TimeStyle:       {[]string{"param", "last"}, []string{"exclusive"}},
}

// ruleReader reads one declared rule.
type ruleReader struct {
	*operation
	extension.Reader
	rule *tree.Node
}

// readRule checks a declared rule against the operation. A misspelled field would make every page
// look like the last, so each field must be in the spec unless the rule says "undeclared: true".
func (o *operation) readRule(rule *tree.Node, report *diag.List) *model.Paging {
	r := ruleReader{o, extension.Reader{Report: report}, rule}
	p := &model.Paging{Style: rule.Get("style").String()}
	if !r.hasValidKeys(p.Style) {
		return nil
	}
	p.Exclusive, p.Alone = r.Bool(rule, "exclusive"), r.Bool(rule, "alone")
	if r.get("items") != nil {
		p.Items = r.field("items", o.Result)
		p.Item = o.Result.At(p.Items...).Item()
	} else {
		p.Items, p.Item = o.defaultList()
	}
	if p.Item == nil {
		report.Errorf(cmp.Or(rule.Get("items"), rule).Position(),
			"cannot find the list of items in the response of %s; name a declared list with items", o.Key)
		return nil
	}
	p.Next, p.NextHeader = r.fieldOrHeader("next")
	p.Total, p.TotalHeader = r.fieldOrHeader("total")
	p.More, p.Done, p.PageCount = r.field("more", o.Result), r.field("done", o.Result), r.field("pages", o.Result)
	p.Last, p.Param, p.Limit = r.field("last", p.Item), r.input(r.get("param")), r.input(r.get("limit"))
	if p.Style == model.CursorStyle && (r.get("next") == nil) == (r.get("last") == nil) {
		report.Errorf(rule.Position(), "a cursor needs either next (a field or header of the response) or last (a field of its last item)")
	}
	if n := r.get("fallback"); n != nil {
		p.Fallback, p.FallbackParam = n.Get("style").String(), r.input(n.Get("param"))
		if !slices.Equal(n.Keys(), []string{"param", "style"}) || !isCounterStyle(p.Fallback) {
			report.Errorf(n.Position(), "fallback must be false, or have a param and the style offset or page, as in {style: offset, param: skip}")
		}
	}
	r.checkInputTypes(p)
	if n := rule.Get("first"); n != nil {
		var err error
		if p.First, err = strconv.Atoi(n.String()); err != nil {
			report.Errorf(n.Position(), "first must be a whole number, not %s", n.JSON())
		}
	}
	return p
}

// checkInputTypes rejects an input whose Go type cannot hold the position that the rule puts there.
// Otherwise, every list would fail at its second page.
func (r ruleReader) checkInputTypes(p *model.Paging) {
	check := func(name *tree.Node, in model.InputPath, isNumber bool) {
		if in == nil {
			return
		}
		t := in[len(in)-1].Type.Unwrapped()
		if isNested(t) || t.Equal(model.Bool) || t.Equal(model.Reader) || isNumber && (t.Equal(model.Time) || t.Equal(model.Date)) {
			r.Report.Errorf(name.Position(), "the input %s of %s has a type that cannot hold the position of a page; "+
				"name another input, or change its type under types", name.JSON(), r.Key)
		}
	}
	// A cursor may be a list or an object, unless the response has a primitive value for it.
	cursor := r.Result.At(p.Next...)
	if p.Last != nil {
		cursor = p.Item.At(p.Last...)
	}
	cursor = cursor.Unwrapped()
	isPrimitive := p.NextHeader != "" || cursor != nil && cursor.Kind == model.Builtin && cursor.Import == ""
	if p.Style != model.CursorStyle || isPrimitive {
		check(r.get("param"), p.Param, isCounterStyle(p.Style))
	}
	check(r.get("fallback").Get("param"), p.FallbackParam, true)
}

// isNested reports whether a type is always a JSON list or object.
func isNested(t *model.Type) bool {
	return t.Elem != nil && t != model.Bytes || t.Is(model.Object) || t.Is(model.Tuple) || t.Is(model.Defined)
}

// get returns the value of a key, or nil if the key is missing or false.
func (r ruleReader) get(key string) *tree.Node {
	if n := r.rule.Get(key); !isFalse(n) {
		return n
	}
	return nil
}

func (r ruleReader) hasValidKeys(style string) bool {
	keys, ok := styleKeys[style]
	if !ok {
		styles := slices.Sorted(maps.Keys(styleKeys))
		r.Report.Errorf(cmp.Or(r.rule.Get("style"), r.rule).Position(),
			"paging must be false, or have a style: one of %s%s", strings.Join(styles, ", "), spelling.Suggest(style, styles))
		return false
	}
	known := slices.Concat([]string{"style", "items", "limit", "more", "done", "undeclared"}, keys.required, keys.optional)
	ok = r.HasOnlyKeys(r.rule, "paging in the style "+style, known)
	for _, key := range keys.required {
		if ok && r.get(key) == nil {
			r.Report.Errorf(r.rule.Position(), "paging in the style %s needs %s", style, key)
			ok = false
		}
	}
	return ok
}

// fieldOrHeader reads a path in the body, or header.NAME as a header. If the body has a field
// called "header" and the spec declares no header NAME, then header.NAME is a path in the body too.
func (r ruleReader) fieldOrHeader(key string) (path []string, header string) {
	n := r.get(key)
	name, prefixed := strings.CutPrefix(n.String(), "header.")
	known := r.headerNames()
	switch i := slices.IndexFunc(known, func(declared string) bool { return strings.EqualFold(declared, name) }); {
	case prefixed && i >= 0:
		return nil, known[i]
	case !prefixed || r.Result.At("header") != nil:
		return r.field(key, r.Result), ""
	case !httpguts.ValidHeaderFieldName(name):
		r.Report.Errorf(n.Position(), "%q cannot be the name of a header", name)
	default:
		r.checkUndeclared(n, "header "+strconv.Quote(name), name, known)
	}
	return nil, name
}

func (r ruleReader) field(key string, t *model.Type) []string {
	n := r.get(key)
	if n == nil {
		return nil
	}
	path := r.FieldPath(n, key, t)
	if path != nil && t.At(path...) == nil {
		r.checkUndeclared(n, "field "+n.JSON(), strings.Join(path, "."), extension.KnownPaths(t))
	}
	return path
}

// checkUndeclared rejects a field or header that the spec lacks, unless the rule allows it.
func (r ruleReader) checkUndeclared(n *tree.Node, what, name string, known []string) {
	if !r.Bool(r.rule, "undeclared") {
		hint := cmp.Or(spelling.Suggest(name, known), "; if the source sends it anyway, add undeclared: true")
		r.Report.Errorf(n.Position(), "the response of %s declares no %s%s", r.Key, what, hint)
	}
}

func (r ruleReader) input(n *tree.Node) model.InputPath {
	if n == nil {
		return nil
	}
	name := n.String()
	inputs := walk(paramCandidates(r.Operation), func(v *candidate) bool {
		return v.field().Type.Is(model.Object) && (len(v.fields) == 1 || strings.HasPrefix(name, r.inputName(v.fields)+"."))
	})
	var known []string
	for _, v := range inputs {
		if known = append(known, r.inputName(v.fields)); known[len(known)-1] == name {
			return v.fields
		}
	}
	hint := cmp.Or(spelling.Suggest(name, known), "; name a parameter, or a field of the body as in body.cursor")
	r.Report.Errorf(n.Position(), "%s has no input %s%s", r.Key, n.JSON(), hint)
	return nil
}
