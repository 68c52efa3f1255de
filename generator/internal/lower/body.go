package lower

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
	"github.com/sturdy/sturdy/internal/mediatype"
)

// body adds the params field Body, and one more field for each media type with a different schema.
func (l *lowerer) body(op operation) {
	if op.declared.RequestBody == nil {
		return
	}
	declared := op.declared.RequestBody.Value
	at := cmp.Or(l.doc.PlaceOf(declared.Extensions), op.at)
	for i, c := range l.contents(at, declared.Content, true, l.lockedMedia[op.Key].Body) {
		f := l.bodyField(c, declared.Required && i == 0)
		f.Symbol = model.Symbol{Key: "body", Words: "Body"}
		if i == 0 {
			op.Media.Body = c.at.Name
		} else {
			f.Symbol = model.Symbol{Key: "body:" + c.at.Name, Words: "Body " + mediaWord(c.media)}
		}
		f.WireName, f.Doc, f.Deprecated = c.media, declared.Description, false
		op.Params.Fields = append(op.Params.Fields, f)
		if spec.IsPatch(op.Method, c.media) && !isJSONPatch(f) {
			l.patchBodies = append(l.patchBodies, f)
		}
	}
}

func (l *lowerer) bodyField(c content, required bool) *model.Field {
	input := &model.Input{In: model.InBody, Format: c.format}
	if c.format == model.Binary {
		return &model.Field{Type: model.Reader, Required: required, Input: input}
	}
	v := l.contentValue(c)
	switch {
	case c.format == model.Lines:
		v.typ = v.typ.In(model.Slice)
	case v.typ == model.Value && (c.format == model.Form || c.format == model.Multipart || slices.Contains(v.types, "object")):
		// An unset object must be sent as {}, but an unset Value would be sent as null.
		v.typ = v.typ.In(model.Map)
	}
	v.nullable = v.nullable && required && c.format == model.JSON
	f := v.field(required)
	f.Input, f.Const = input, ""
	if required && c.at.Node != nil {
		input.Examples = l.examples(c.at, v.merged)
	}
	if v.nullable {
		f.Required, f.NilIsNull = false, true
	}
	switch c.format {
	case model.Multipart:
		l.multipartBodies = append(l.multipartBodies, f)
		input.Encodings = l.encodings(c)
	case model.Form:
		input.Encodings = l.encodings(c)
	case model.XML:
		f.XML = l.xmlRoot(c.schemas)
	}
	return f
}

// contentValue returns the type of a body that is not binary, or of one item if it is a stream.
func (l *lowerer) contentValue(c content) typedSchema {
	v := l.lower(c.at, c.schemas...)
	if c.format == model.Text && v.typ == model.Value {
		v.typ = model.String
	}
	return v
}

func (l *lowerer) encodings(c content) []model.Encoding {
	var out []model.Encoding
	for _, name := range sortedKeys(c.encoding) {
		declared := c.encoding[name]
		e := model.Encoding{Property: name, Style: l.style(c.at, model.InQuery, declared.Style, declared.Explode, declared.AllowReserved)}
		// If the spec gives a list or a range of media types, the caller's File chooses one.
		if media := declared.ContentType; !strings.ContainsAny(media, ",*") && c.format == model.Multipart {
			e.Media = media
		}
		if declared.Style == "" && declared.Explode == nil && c.format == model.Form {
			e.JSON = mediatype.IsJSON(lastListed(declared.ContentType))
		}
		if declared.Style == "form" || declared.Style == "" && declared.Explode != nil {
			e.Name = "form" // an object is then spread into pairs, and not sent as JSON
		}
		if e != (model.Encoding{Property: name}) {
			out = append(out, e)
		}
	}
	if c.format != model.Multipart {
		return out
	}
	// In OpenAPI 3.1 a file's schema may name its media type.
	properties := l.merge(c.schemas...).properties()
	for _, name := range sortedKeys(properties) {
		m := l.merge(properties[name]...)
		for _, s := range slices.Concat(m.parts, l.merge(m.items()...).parts) {
			if media := s.ContentMediaType; media != "" && c.encoding[name] == nil && !strings.Contains(media, "*") {
				out = append(out, model.Encoding{Property: name, Media: media})
				break
			}
		}
	}
	return out
}
