package wire

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"strings"

	"github.com/go-faster/jx"
)

var errHTMLPage = errors.New("the source answered with an HTML page, probably a sign-in page; check the base URL and the credentials")

// DecodeBody reads a whole answer of the declared format f into what into points
// to, and keeps no reference to body. FormatBinary takes a *[]byte. Only the
// runtime calls it.
func (o Options) DecodeBody(f Format, contentType string, body []byte, into any) error {
	if v := reflect.ValueOf(into); v.Kind() != reflect.Pointer || v.IsNil() {
		return fmt.Errorf("cannot decode into a %T", into)
	}
	if data, ok := into.(*[]byte); ok && f == FormatBinary {
		*data = bytes.Clone(body)
		return nil
	}
	body, settled, err := decodeCharset(body, charsetOf(contentType))
	if err != nil {
		return err
	}
	switch {
	case f == FormatJSON:
		err = o.decodeJSON(contentType, body, into)
	case f != FormatText && f != FormatXML && f != FormatForm:
		return fmt.Errorf("cannot decode a %s body into a %T", f, into)
	case f == FormatText:
		err = o.decodeText(contentType, body, into)
	case isJSONStructure(bytes.TrimSpace(body)):
		// Neither XML nor a form begins with a bracket: the server chose JSON.
		err = o.Unmarshal(body, into)
	case f == FormatXML:
		err = o.decodeXML(body, settled, into)
	case isHTMLPage(contentType, body):
		err = errHTMLPage
	default:
		err = o.decodeForm(body, into)
	}
	if err != nil && isHTMLPage(contentType, body) {
		return errHTMLPage
	}
	return err
}

// decodeJSON pays no heed to the Content-Type of a body that is the JSON expected.
func (o Options) decodeJSON(contentType string, body []byte, into any) error {
	err := o.Unmarshal(body, into)
	if err == nil {
		return nil
	}
	if target := outlineOf(reflect.TypeOf(into)); essence(contentType) == "text/plain" && target.scalar() && !target.structured() {
		return o.decodeText(contentType, body, into)
	}
	if contentType != "" && !hasSyntax(contentType, "json") && !jx.Valid(body) {
		return fmt.Errorf("the answer is %s, not JSON: %w", essence(contentType), err)
	}
	return err
}

func (o Options) decodeText(contentType string, body []byte, into any) error {
	if hasSyntax(contentType, "json") && bytes.HasPrefix(bytes.TrimSpace(body), []byte(`"`)) && jx.Valid(body) {
		return o.Unmarshal(body, into)
	}
	if text, ok := into.(*string); ok {
		*text = string(body)
		return nil
	}
	return o.decodeElement(&element{text: body}, false, into)
}

func (o Options) decodeXML(body []byte, converted bool, into any) error {
	root, err := parseXML(body, converted)
	if err != nil {
		return err
	}
	if strings.EqualFold(root.name, "html") {
		return errHTMLPage
	}
	return o.decodeElement(root, true, into)
}

// isHTMLPage looks at the text too, since a proxy may leave the type that was asked for.
func isHTMLPage(contentType string, body []byte) bool {
	start := bytes.TrimSpace(body)
	if !bytes.HasPrefix(start, []byte("<")) {
		return false
	}
	start = bytes.ToLower(start[:min(len(start), 1024)])
	return essence(contentType) == "text/html" || bytes.Contains(start, []byte("<html")) || bytes.Contains(start, []byte("<!doctype html"))
}
