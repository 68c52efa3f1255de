package lower

import (
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/internal/spelling"
)

// typeOverride is an entry under "types" in sturdy.yaml. It acts like x-go-type, for a spec
// that the user cannot edit.
type typeOverride struct {
	tree.Field
	typ  *model.Type
	used bool
}

func (l *lowerer) readTypeOverrides() {
	l.overrides, l.overridable = map[string]*typeOverride{}, map[string]bool{}
	for _, m := range l.doc.Options.Types {
		t := parseGoType(m.Value.Text)
		if t == nil {
			l.report.Errorf(m.Value.Position(), "%q is not a supported type; write a built-in type, wire.Value, wire.Decimal, "+
				"or an import path and a name such as net/netip.Addr", m.Value.Text)
		}
		l.overrides[model.ShortPlace(m.Key)] = &typeOverride{m, t, false}
	}
}

// overriddenType returns the type that sturdy.yaml sets for a place or for its schema, or nil.
func (l *lowerer) overriddenType(at *spec.Place, m *merged) *model.Type {
	if len(l.overrides) == 0 {
		return nil
	}
	places := []*spec.Place{at}
	for _, s := range slices.Backward(m.parts) {
		places = append(places, l.place(s))
		if l.hasTypeKeywords(s) || l.isSubtype(s) { // a subtype does not take its base's type
			break
		}
	}
	for _, p := range places {
		key := model.ShortPlace(p.Key())
		if l.overridable[key] = true; l.overrides[key] != nil {
			l.overrides[key].used = true
			return l.overrides[key].typ
		}
	}
	return nil
}

func (l *lowerer) reportUnusedOverrides() {
	for key, c := range l.overrides {
		if !c.used {
			hint := spelling.Suggest(key, sortedKeys(l.overridable))
			if hint == "" && !strings.Contains(key, " ") {
				hint = `; use the names in the spec, such as "Tag" or "Tag.unit"`
			}
			l.report.Errorf(c.Position(), "%q does not match any schema or property of the client%s", c.Key, hint)
		}
	}
}

var (
	qualifiedType = regexp.MustCompile(`^([a-zA-Z0-9][-\w.~]*(?:/[-\w.~]+)*)\.(\w+)$`)
	// valuePackages are the standard packages that x-go-type may name.
	valuePackages = []string{"time", "net", "net/netip", "math/big", "encoding/json"}
	odataTypes    = append([]string{"GUID", "Duration", "TimeOfDay", "Metadata"}, model.ODataOptions...)
)

// xGoType returns the type that x-go-type asks for, if any.
func (l *lowerer) xGoType(m *merged) *model.Type {
	for _, s := range slices.Backward(m.parts) {
		n := l.rawKeyword(s, "x-go-type")
		if n == nil {
			continue
		}
		// A subtype does not inherit x-go-type, because it has fields that its base's type lacks.
		last, isOutside := m.parts[len(m.parts)-1], func(part *schema) bool { return !slices.Contains(l.merge(s).parts, part) }
		if s != last && slices.ContainsFunc(l.definingSchemas(last), isOutside) {
			return nil
		}
		t := parseGoType(n.String())
		// With x-go-type-import, x-go-type is for another generator and names the vendor's code.
		if t == nil || l.rawKeyword(s, "x-go-type-import") != nil {
			l.report.Warnf(n.Position(),
				"x-go-type %s is ignored; write a built-in type, or an import path and a name such as net/netip.Addr", n.JSON())
			return nil
		}
		if t.Import != "" && t.Import != model.WirePackage && t.Import != model.ODataPackage && !slices.Contains(valuePackages, t.Import) {
			message := "x-go-type makes the client import " + t.Import + "; make sure that you trust it"
			l.report.Add(&diag.Diagnostic{Position: n.Position(), Severity: diag.Warning, Message: message})
		}
		return t
	}
	return nil
}

// parseGoType reads a type as x-go-type spells it, or returns nil.
func parseGoType(text string) *model.Type {
	if slices.Contains(sizedIntegers, text) || slices.Contains([]string{"string", "bool", "int", "float32", "float64"}, text) {
		return &model.Type{Name: text}
	}
	for _, t := range []*model.Type{model.Value, model.Decimal, model.Date, model.Bytes} {
		if text == t.String() {
			return t
		}
	}
	if name, ok := strings.CutPrefix(text, "odata."); ok && slices.Contains(odataTypes, name) {
		return &model.Type{Import: model.ODataPackage, Name: name}
	}
	match := qualifiedType.FindStringSubmatch(text)
	if match == nil || !token.IsExported(match[2]) {
		return nil
	}
	host, _, nested := strings.Cut(match[1], "/")
	if !slices.Contains(valuePackages, match[1]) && (!nested || !strings.Contains(host, ".")) {
		return nil
	}
	return &model.Type{Import: match[1], Name: match[2]}
}
