// Package httpformat holds what httpenc and httpdec must agree on: the body formats, charsets, and
// how XML and forms map to JSON. It imports no other package of this module.
package httpformat

import (
	"fmt"
	"strconv"
)

// Format is the way in which a body holds a value. Package wire documents each format.
type Format uint8

// The formats of a body.
const (
	JSON Format = iota
	Text
	XML
	Form
	Multipart
	Binary
	Lines
	Events
)

var formats = [...]struct{ name, mediaType string }{
	JSON:      {"json", "application/json"},
	Text:      {"text", "text/plain"},
	XML:       {"xml", "application/xml"},
	Form:      {"form", "application/x-www-form-urlencoded"},
	Multipart: {"multipart", "multipart/form-data"},
	Binary:    {"binary", "application/octet-stream"},
	Lines:     {"lines", "application/x-ndjson"},
	Events:    {"events", "text/event-stream"},
}

// String returns the format's name, which is also its option in a body tag.
func (f Format) String() string {
	if int(f) >= len(formats) {
		return "invalid"
	}
	return formats[f].name
}

// DefaultType returns the media type to send when the spec gives only a range such as */*.
func (f Format) DefaultType() string { return formats[f].mediaType }

// RecordSeparator starts each item of a JSON text sequence (RFC 7464).
const RecordSeparator = 0x1e

// Delimiters maps each style that does not separate items with a comma to its separator.
var Delimiters = map[string]string{"spaceDelimited": " ", "pipeDelimited": "|", "tabDelimited": "\t"}

// The namespaces of the prefixes xml and xsi.
const (
	XMLNamespace = "http://www.w3.org/XML/1998/namespace"
	XSINamespace = "http://www.w3.org/2001/XMLSchema-instance"
)

// Undeclared XML is kept in Extra, where an attribute's key is "@name" and the key of an element's
// text is "#text". An element that is declared as a scalar or a list has no Extra, so its attributes
// go into the Extra of the enclosing object, with keys such as value@quality or values[2]@quality.
const (
	AttributePrefix = "@"
	TextKey         = "#text"
)

// ItemKey returns the key of a list's item, such as values[2].
func ItemKey(list string, i int) string { return list + "[" + strconv.Itoa(i) + "]" }

// MaxDepth limits the nesting of XML elements, and of brackets in a form.
const MaxDepth = 1000

// ErrDepth reports nesting beyond MaxDepth.
var ErrDepth = fmt.Errorf("the nesting is deeper than %d", MaxDepth)
