package httpenc

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"time"

	"github.com/sturdy/sturdy/runtime/internal/edm"
	"github.com/sturdy/sturdy/runtime/wire/internal/codec"
	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
	"github.com/sturdy/sturdy/runtime/wire/internal/timetext"
)

// location is the part of a request that a value goes into, as tags and errors name it.
type location string

const (
	inPath   location = "path"
	inQuery  location = "query"
	inHeader location = "header"
	inCookie location = "cookie"
	inForm   location = "form"
	inPart   location = "part"
)

// parameter is a field of a params struct that goes into the path, the query, a header or a cookie.
type parameter struct {
	in       location
	name     string
	key      string // the name as it is sent
	goName   string
	index    int // for reflect.Value.Field
	style    *style
	form     *formEncoding // set if the parameter is the whole query
	constant jsonValue     // sent if the field is unset
	edm      *edm.Type     // set if the value is sent as an OData literal

	required      bool
	asJSON        bool
	quoted        bool // the tag option "string"
	encoded       bool // the caller has percent-encoded the value
	idempotency   bool
	odataDateTime bool // it is inside an Edm.DateTime literal, which has no offset
}

// newParameter returns nil for a field that is not a parameter.
func newParameter(field reflect.StructField) (*parameter, error) {
	for _, in := range [...]location{inPath, inQuery, inHeader, inCookie} {
		if tag, ok := field.Tag.Lookup(string(in)); ok {
			name, options := schema.ParseTag(tag)
			p := &parameter{
				in: in, name: name, goName: field.Name, index: field.Index[0],
				required:    in == inPath || options.Has("required"),
				asJSON:      options.Has("json"),
				quoted:      options.Has("string"),
				encoded:     options.Has("encoded"),
				idempotency: options.Has("idempotency"),
			}
			return p, p.wrap(p.readOptions(field, options))
		}
	}
	return nil, nil
}

func (p *parameter) readOptions(field reflect.StructField, options schema.TagOptions) (err error) {
	if p.style, err = newStyle(p.in, options); err != nil {
		return err
	}
	if options.Has("edm") {
		p.edm = new(edm.ParseType(options.Get("edm")))
		p.style.scalar.keep = p.style.scalar.keep.with("'")
	}
	if options.Has("whole") {
		if p.form, err = newFormEncoding(inQuery, field.Tag.Get("encoding")); err != nil {
			return err
		}
	}
	if options.Has("const") {
		json, err := jsonscan.Compact([]byte(options.Get("const")))
		if err == nil {
			p.constant, err = parseJSON(json)
		}
		if err != nil {
			return fmt.Errorf("const: %w", err)
		}
	}
	if p.in == inHeader {
		p.key = headerKey(p.name)
	} else if p.style.named {
		p.key, err = p.style.key(p.name)
	}
	return err
}

// wrap adds the parameter's name to err, which may be nil.
func (p *parameter) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s parameter %q (field %s): %w", p.in, p.name, p.goName, err)
}

// value returns what the call sends for the parameter. It is not defined if nothing is sent.
func (p *parameter) value(c call) (v jsonValue, err error) {
	switch field := c.field(p.index); {
	case isUnset(field) && p.constant.defined():
		v = p.constant
	case !isUnset(field) || p.required:
		v, err = p.encode(layout.Indirect(field), c.options)
	}
	switch {
	case err != nil:
		return v, err
	case p.idempotency && (!v.defined() || len(v.text) == 0):
		return textValue(newIdempotencyKey()), nil
	case !v.defined() && p.required:
		return v, codec.ErrRequired
	case v.defined() && p.asJSON:
		return v.asString(), nil
	}
	return v, nil
}

func (p *parameter) encode(v reflect.Value, o codec.Options) (jsonValue, error) {
	if !v.IsValid() {
		return jsonValue{}, nil
	}
	switch t, isTime := reflect.TypeAssert[time.Time](v); {
	case isTime && p.required && t.IsZero():
		return jsonValue{}, nil
	case p.edm != nil:
		return p.literal(v, o)
	case isTime && p.odataDateTime:
		key, err := timetext.ODataKey(t, o.Location)
		return textValue(key), err
	case isTime && p.in == inHeader && !p.asJSON && slices.Contains(httpDateHeaders, p.key):
		return textValue(t.UTC().Format(http.TimeFormat)), nil
	case p.asJSON:
		return encodeJSON(v, o, p.quoted)
	}
	if list := layout.TextListOf(v); list != nil && p.sendsPlainItems() {
		return jsonValue{kind: jsonscan.KindArray, list: list}, nil
	}
	return encodeText(v, o, p.quoted)
}

// sendsPlainItems reports whether the parameter needs nothing of a list but the text of its items.
func (p *parameter) sendsPlainItems() bool {
	return p.in != inPath && p.form == nil && !p.idempotency && !p.style.deep && p.style.inner == ""
}

// serialize appends v in the parameter's style. An empty list does not satisfy a required
// parameter. An empty object does, because its own fields say which of them are required.
func (p *parameter) serialize(dst []byte, v jsonValue) ([]byte, error) {
	out, err := p.style.append(dst, p.key, v)
	if err == nil && p.required && v.kind == jsonscan.KindArray && len(out) == len(dst) {
		return nil, errors.New("it is required and the list is empty")
	}
	return out, err
}
