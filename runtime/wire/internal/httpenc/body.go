package httpenc

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"reflect"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/internal/mediatype"
	"github.com/sturdy/sturdy/runtime/wire/internal/codec"
	"github.com/sturdy/sturdy/runtime/wire/internal/httpformat"
	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// bodyField is a field of a params struct that is tagged body.
type bodyField struct {
	goName    string
	index     int // for reflect.Value.Field
	typ       *schema.Type
	format    httpformat.Format
	mediaType string
	required  bool
	nullable  bool          // null is sent if the field is unset
	quoted    bool          // the tag option "string"
	constant  reflect.Value // sent if the field is unset
	form      *formEncoding // for a form or a multipart body
	xml       xmlRoot
}

func newBodyField(field reflect.StructField) (_ *bodyField, err error) {
	mediaType, options := schema.ParseTag(field.Tag.Get("body"))
	b := &bodyField{
		goName: field.Name, index: field.Index[0], typ: schema.Of(field.Type),
		required: options.Has("required"), nullable: options.Has("nullable"), quoted: options.Has("string"),
	}
	for format := range httpformat.Events {
		if options.Has(format.String()) {
			b.format = format
		}
	}
	b.mediaType = concreteType(mediaType, b.format.DefaultType())
	switch b.format {
	case httpformat.Form:
		b.form, err = newFormEncoding(inForm, field.Tag.Get("encoding"))
	case httpformat.Multipart:
		b.form, err = newFormEncoding(inPart, field.Tag.Get("encoding"))
	case httpformat.XML:
		b.xml = xmlRoot{name: options.Get("root"), namespace: options.Get("xmlns"), itemName: options.Get("xml")}
	case httpformat.Binary:
		if !field.Type.Implements(reflect.TypeFor[io.Reader]()) {
			err = fmt.Errorf("a binary body is an io.Reader, not a %s", field.Type)
		}
	case httpformat.Lines:
		if b.typ.Content().Go.Kind() != reflect.Slice {
			err = fmt.Errorf("a body of lines is a slice, not a %s", field.Type)
		}
	}
	if err == nil && options.Has("const") {
		b.constant = reflect.New(field.Type).Elem()
		err = codec.Options{}.Unmarshal([]byte(options.Get("const")), interfaceOf(b.constant))
	}
	return b, b.wrap(err)
}

// wrap adds the field's name to err, which may be nil.
func (b *bodyField) wrap(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("request body (field %s): %w", b.goName, err)
}

// setBody sends the first body field, unless another one is set.
func (p *Plan) setBody(c call, r *Request) error {
	if len(p.bodies) == 0 {
		return nil
	}
	b := p.bodies[0]
	for _, other := range p.bodies[1:] {
		if isUnset(c.field(other.index)) {
			continue
		}
		if b != p.bodies[0] {
			return fmt.Errorf("request body: both %s and %s are set, and only one can be sent", b.goName, other.goName)
		}
		b = other
	}
	field := c.field(b.index)
	if b.constant.IsValid() && isUnset(field) {
		field = b.constant
	}
	switch {
	case b.isSet(field):
	case b.nullable:
		field = reflect.ValueOf(json.RawMessage("null"))
	case b.required:
		return b.wrap(codec.ErrRequired)
	default:
		return nil
	}
	mediaType := b.mediaType
	// A Content-Type header parameter overrides the declared type, except where a boundary is needed.
	if given := r.Header["Content-Type"]; len(given) > 0 && b.format != httpformat.Multipart {
		mediaType = given[0]
	}
	mediaType, err := b.encode(r, field, mediaType, c.options)
	r.Header.Set("Content-Type", mediaType)
	return b.wrap(err)
}

// isSet reports whether the field has a value to send. An explicit null counts only in JSON.
func (b *bodyField) isSet(field reflect.Value) bool {
	v := layout.Indirect(field)
	if !v.IsValid() {
		return b.format == httpformat.JSON && field.Kind() == reflect.Struct && field.Field(schema.NullableNullField).Bool()
	}
	kind := schema.Of(v.Type()).Kind
	return kind != schema.Value && kind != schema.Time || !v.IsZero()
}

// encode sets the body of r, and returns mediaType with any parameters that the body needs.
func (b *bodyField) encode(r *Request, field reflect.Value, mediaType string, o codec.Options) (_ string, err error) {
	var data []byte
	var blobs []codec.Blob
	switch e := o.RequestEncoder(); b.format {
	case httpformat.Binary:
		s, err := readerSegment("the upload", field.Interface().(io.Reader))
		r.setSegments([]segment{s})
		return mediaType, err
	case httpformat.Multipart:
		return b.encodeMultipart(r, layout.Indirect(field), o)
	case httpformat.JSON:
		data, err = bufferedBytes(func(dst []byte) (_ []byte, err error) {
			dst, blobs, err = e.AppendWithoutBlobs(dst, interfaceOf(field), b.quoted)
			return dst, err
		})
		if o.ODataV4 && e.QuotedNumber { // OData JSON Format, section 3.2
			mediaType = withParameter(mediaType, "IEEE754Compatible", "true")
		}
	case httpformat.Lines:
		data, err = bufferedBytes(func(dst []byte) ([]byte, error) { return b.appendLines(dst, layout.Indirect(field), e) })
	default:
		data, err = b.convert(layout.Indirect(field), httpformat.Charset(mediaType), o)
	}
	if b.format != httpformat.Text && b.format != httpformat.Form {
		mediaType = labelUTF8(mediaType, data)
	}
	if err == nil && len(blobs) > 0 {
		r.setSegments(insertBlobs(data, blobs))
	} else {
		r.setBytes(data)
	}
	return mediaType, err
}

// insertBlobs returns the segments of the whole JSON.
func insertBlobs(json []byte, blobs []codec.Blob) (segments []segment) {
	start := 0
	for _, blob := range blobs {
		segments = append(segments, bytesSegment(json[start:blob.Offset]), segment{source: blob, size: blob.Size()})
		start = blob.Offset
	}
	return append(segments, bytesSegment(json[start:]))
}

func (b *bodyField) appendLines(dst []byte, list reflect.Value, e *codec.Encoder) (_ []byte, err error) {
	base := mediatype.Base(b.mediaType)
	isSequence := strings.HasSuffix(base, "/json-seq") || strings.HasSuffix(base, "+json-seq")
	for i := range list.Len() {
		if isSequence {
			dst = append(dst, httpformat.RecordSeparator)
		}
		if dst, err = e.Append(dst, interfaceOf(list.Index(i)), b.quoted); err != nil {
			return nil, fmt.Errorf("item %d: %w", i, err)
		}
		dst = append(dst, '\n')
	}
	return dst, nil
}

// convert returns a text, XML or form body.
func (b *bodyField) convert(field reflect.Value, charset string, o codec.Options) ([]byte, error) {
	v, err := encodeText(field, o, b.quoted)
	switch {
	case err != nil:
		return nil, err
	case b.format == httpformat.Text:
		return httpformat.FromUTF8(v.text, charset)
	case b.format == httpformat.XML:
		return b.xml.document(v, b.typ.Accepts())
	case v.defined() && !v.kind.IsNested(): // the spec leaves it to the caller to encode the form
		return v.text, nil
	case !v.isObject():
		return nil, fmt.Errorf("a form holds an object, and this is of type %s", v.kind)
	}
	data, err := b.form.append(nil, v)
	if err != nil {
		return nil, err
	}
	return convertFormCharset(bytes.TrimPrefix(data, []byte("&")), charset)
}

// concreteType returns the first media type of a list that is not a range such as image/*.
func concreteType(list, fallback string) string {
	if strings.Contains(list, `"`) && !strings.Contains(mediatype.Base(list), "*") {
		return list // a comma inside a quoted parameter is not a separator
	}
	for mediaType := range strings.SplitSeq(list, ",") {
		if name := mediatype.Base(mediaType); name != "" && !strings.Contains(name, "*") {
			return strings.TrimSpace(mediaType)
		}
	}
	return fallback
}

// withParameter sets one parameter of a media type, and leaves the rest as it is written.
func withParameter(mediaType, name, value string) string {
	others := slices.DeleteFunc(strings.Split(mediaType, ";"), func(parameter string) bool {
		key, _, _ := strings.Cut(parameter, "=")
		return strings.EqualFold(strings.TrimSpace(key), name)
	})
	return strings.Join(others, ";") + "; " + name + "=" + value
}

// labelUTF8 changes the media type's charset to UTF-8 if the declared charset would give the text
// another meaning. It is for JSON and XML, which are always written in UTF-8.
func labelUTF8(mediaType string, text []byte) string {
	if encoded, err := httpformat.FromUTF8(text, httpformat.Charset(mediaType)); err == nil && bytes.Equal(encoded, text) {
		return mediaType
	}
	return withParameter(mediaType, "charset", "utf-8")
}
