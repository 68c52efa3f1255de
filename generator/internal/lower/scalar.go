package lower

import (
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
	"github.com/sturdy/sturdy/internal/mediatype"
)

// binary is the type of a string with format binary. convertMultipartFiles finds it by address.
var binary = &model.Type{Name: "string"}

// formatTypes are the JSON types that formats imply.
var formatTypes = map[string]string{
	"date-time": "string", "date": "string", "byte": "string", "uuid": "string", "uri": "string", "email": "string",
	"int32": "integer", "int64": "integer", "float": "number", "double": "number",
}

var sizedIntegers = []string{"int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64"}

func (l *lowerer) scalar(at *spec.Place, m *merged, jsonType string) goType {
	s := m.scalarType(jsonType)
	if len(m.enum) == 0 || m.isConst || s.quoted || !canBeEnum(s.typ) {
		return s
	}
	return l.enum(at, m, s.typ, []*merged{m})
}

// scalarType returns the type of a scalar, ignoring its enum.
func (m *merged) scalarType(jsonType string) goType {
	format := strings.ToLower(m.format)
	switch {
	case jsonType == "boolean":
		return goType{typ: model.Bool}
	case format == "decimal" && jsonType != "integer":
		return goType{typ: model.Decimal, quoted: jsonType == "string"}
	case jsonType == "string":
		return m.stringType(format)
	case slices.Contains(sizedIntegers, format):
		return goType{typ: &model.Type{Name: format}}
	case jsonType == "integer":
		return goType{typ: model.Int64}
	}
	// Format "float" is not a float32, which would round when a server sends more digits.
	return goType{typ: model.Float64}
}

func (m *merged) stringType(format string) goType {
	switch {
	case format == "date-time":
		return goType{typ: model.Time}
	case format == "date":
		return goType{typ: model.Date}
	case format == "int64" || format == "uint64":
		return goType{typ: &model.Type{Name: format}, quoted: true}
	case format == "byte" || m.has(func(s *schema) bool { return s.ContentEncoding == "base64" }):
		return goType{typ: model.Bytes}
	case m.isBinary():
		return goType{typ: binary}
	}
	return goType{typ: model.String}
}

func (m *merged) isBinary() bool {
	return m.format == "binary" || m.has(func(s *schema) bool {
		return s.ContentMediaType != "" && s.ContentEncoding == "" && !mediatype.IsJSON(s.ContentMediaType)
	})
}

// convertMultipartFiles turns the binary strings that are parts of multipart bodies into files.
// Inside JSON, including a part that is sent as JSON, they stay strings.
func (l *lowerer) convertMultipartFiles() {
	seen := map[*model.Decl]bool{}
	var visit func(t *model.Type, inPart bool) *model.Type
	visit = func(t *model.Type, inPart bool) *model.Type {
		d := t.Struct()
		switch {
		case t == binary:
			return model.File
		case t.Elem != nil:
			return visit(t.Elem, inPart).In(t.Kind)
		case d != nil && !seen[d] && (d.Form == model.Union || !inPart):
			seen[d] = true
			for _, f := range d.Fields {
				f.Type = visit(f.Type, inPart || d.Form != model.Union)
			}
			d.Target = visit(d.Target, true)
		}
		return t
	}
	for _, f := range l.multipartBodies {
		f.Type = visit(f.Type, false)
	}
}
