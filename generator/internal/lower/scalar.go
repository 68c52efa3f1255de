package lower

import (
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
)

// binary is a string of format binary, until settleBinaries knows where it is used.
var binary = &model.Type{Name: "string"}

// formatTypes are the JSON types that formats imply.
var formatTypes = map[string]string{
	"date-time": "string", "date": "string", "byte": "string", "uuid": "string", "uri": "string", "email": "string",
	"int32": "integer", "int64": "integer", "float": "number", "double": "number",
}

var sizedIntegers = []string{"int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"}

func (l *lowerer) scalar(at *spec.Place, m *merged, jsonType string) shape {
	s := m.plain(jsonType)
	if len(m.enum) == 0 || m.isConst || s.quoted || !enumerable(s.typ) {
		return s
	}
	return l.enum(at, m, s.typ, []*merged{m})
}

// plain returns the type of a scalar, its enum aside.
func (m *merged) plain(jsonType string) shape {
	format := strings.ToLower(m.format)
	switch {
	case jsonType == "boolean":
		return shape{typ: model.Bool}
	case format == "decimal" && jsonType != "integer":
		return shape{typ: model.Decimal, quoted: jsonType == "string"}
	case jsonType == "string":
		return m.text(format)
	case slices.Contains(sizedIntegers, format):
		return shape{typ: &model.Type{Name: format}}
	case jsonType == "integer":
		return shape{typ: model.Int64}
	}
	// A float32 would round what a server that says "float" sends with more digits.
	return shape{typ: model.Float64}
}

func (m *merged) text(format string) shape {
	switch {
	case format == "date-time":
		return shape{typ: model.Time}
	case format == "date":
		return shape{typ: model.Date}
	case format == "int64" || format == "uint64":
		return shape{typ: &model.Type{Name: format}, quoted: true}
	case format == "byte" || m.has(func(s *schema) bool { return s.ContentEncoding == "base64" }):
		return shape{typ: model.Bytes}
	case m.isBinary():
		return shape{typ: binary}
	}
	return shape{typ: model.String}
}

func (m *merged) isBinary() bool {
	return m.format == "binary" || m.has(func(s *schema) bool {
		return s.ContentMediaType != "" && s.ContentEncoding == "" && !isJSON(baseType(s.ContentMediaType))
	})
}

// settleBinaries makes files of the binary strings in multipart bodies. Anywhere
// else, which is to say in JSON, they stay strings.
func (l *lowerer) settleBinaries() {
	seen := map[*model.Decl]bool{}
	var visit func(t *model.Type, member bool) *model.Type
	visit = func(t *model.Type, member bool) *model.Type {
		d := t.Struct()
		switch {
		case t == binary:
			return model.File
		case t.Elem != nil:
			return visit(t.Elem, member).In(t.Kind)
		case d != nil && !seen[d] && (d.Form == model.Union || !member):
			seen[d] = true
			for _, f := range d.Fields {
				f.Type = visit(f.Type, member || d.Form != model.Union)
			}
			d.Target = visit(d.Target, true)
		}
		return t
	}
	for _, f := range l.multipart {
		f.Type = visit(f.Type, false)
	}
}

var (
	qualifiedType = regexp.MustCompile(`^([a-zA-Z0-9][-\w.~]*(?:/[-\w.~]+)*)\.(\w+)$`)
	// valuePackages are the standard packages that x-go-type may name.
	valuePackages = []string{"time", "net", "net/netip", "math/big", "encoding/json"}
)

// customType returns the type that x-go-type asks for, if any.
func (l *lowerer) customType(m *merged) *model.Type {
	for _, s := range slices.Backward(m.parts) {
		n := l.written(s, "x-go-type")
		if n == nil {
			continue
		}
		// A subtype has fields that the type of its base lacks.
		if s != m.parts[len(m.parts)-1] && slices.ContainsFunc(l.coresOf(m.parts[len(m.parts)-1]), func(core *schema) bool { return !slices.Contains(l.merge(s).parts, core) }) {
			return nil
		}
		t := GoType(n.String())
		// With x-go-type-import it is another generator's, and names the vendor's own code.
		if t == nil || l.written(s, "x-go-type-import") != nil {
			l.report.Warnf(n.Position(), "x-go-type %s is ignored; write a built-in type, or an import path and a name such as net/netip.Addr", n.JSON())
			return nil
		}
		if t.Import != "" && t.Import != model.WirePackage && !slices.Contains(valuePackages, t.Import) {
			l.report.Add(&diag.Diagnostic{Position: n.Position(), Severity: diag.Warning, Message: "x-go-type makes the client import " + t.Import + "; make sure that you trust it"})
		}
		return t
	}
	return nil
}

// GoType reads a type as x-go-type spells it, or returns nil.
func GoType(text string) *model.Type {
	if slices.Contains(sizedIntegers, text) || slices.Contains([]string{"string", "bool", "int", "float32", "float64"}, text) {
		return &model.Type{Name: text}
	}
	for _, t := range []*model.Type{model.Value, model.Decimal, model.Date, model.Bytes} {
		if text == t.String() {
			return t
		}
	}
	match := qualifiedType.FindStringSubmatch(text)
	if match == nil || !token.IsExported(match[2]) {
		return nil
	}
	if host, _, nested := strings.Cut(match[1], "/"); !slices.Contains(valuePackages, match[1]) && (!nested || !strings.Contains(host, ".")) {
		return nil
	}
	return &model.Type{Import: match[1], Name: match[2]}
}
