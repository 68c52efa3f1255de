// Package httpdec reads response bodies, headers and streams into Go values. Formats other than
// JSON are first converted to JSON, so that each is exactly as strict and as tolerant as the codec.
// It may import any package under wire/internal except httpenc.
package httpdec

import (
	"bytes"
	"fmt"
	"reflect"

	"github.com/sturdy/sturdy/internal/mediatype"
	"github.com/sturdy/sturdy/runtime/wire/internal/codec"
	"github.com/sturdy/sturdy/runtime/wire/internal/httpformat"
	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// Body reads a whole response body of the declared format into target, which must be a pointer.
// It keeps no reference to body. For the binary format, target is a *[]byte.
func Body(o codec.Options, format httpformat.Format, contentType string, body []byte, target any) error {
	if v := reflect.ValueOf(target); v.Kind() != reflect.Pointer || v.IsNil() {
		return fmt.Errorf("cannot decode into a %T", target)
	}
	if data, ok := target.(*[]byte); ok && format == httpformat.Binary {
		*data = bytes.Clone(body)
		return nil
	}
	charset := httpformat.Charset(contentType)
	text, charsetDeclared, err := httpformat.ToUTF8(body, charset)
	switch {
	case err != nil:
		return err
	case format == httpformat.JSON:
		return decodeJSON(o, contentType, text, target)
	case format == httpformat.Text:
		return decodeText(o, contentType, text, target)
	case format != httpformat.XML && format != httpformat.Form:
		return fmt.Errorf("cannot decode a %s body into a %T", format, target)
	case isNestedJSON(bytes.TrimSpace(text)):
		// Neither XML nor a form begins with a bracket, so the server has chosen to send JSON.
		return o.Unmarshal(text, target)
	case format == httpformat.XML:
		return decodeXML(o, text, charsetDeclared, target)
	}
	return decodeForm(o, body, charset, target)
}

// decodeJSON ignores the Content-Type as long as the body is the expected JSON.
func decodeJSON(o codec.Options, contentType string, body []byte, target any) error {
	err := o.Unmarshal(body, target)
	if err == nil {
		return nil
	}
	if accepts := schema.AcceptedBy(target); mediatype.Base(contentType) == "text/plain" && accepts.Scalar() && !accepts.Nested() {
		return decodeText(o, contentType, body, target)
	}
	if contentType != "" && !mediatype.IsJSON(contentType) && !isJSON(body) {
		return fmt.Errorf("the response is %s, not JSON: %w", mediatype.Base(contentType), err)
	}
	return err
}

func decodeText(o codec.Options, contentType string, body []byte, target any) error {
	if mediatype.IsJSON(contentType) && bytes.HasPrefix(bytes.TrimSpace(body), []byte(`"`)) && isJSON(body) {
		return o.Unmarshal(body, target)
	}
	if text, ok := target.(*string); ok {
		*text = string(body)
		return nil
	}
	return decodeElement(o, &element{text: body}, target)
}

// isJSON reports whether text is exactly one JSON value.
func isJSON(text []byte) bool {
	s := jsonscan.Scanner{Data: text}
	return s.Skip() == nil && s.End() == nil
}

// isNestedJSON reports whether text is a JSON array or object, without leading white space.
func isNestedJSON(text []byte) bool {
	return len(text) > 0 && jsonscan.KindOf(text[0]).IsNested() && isJSON(text)
}
