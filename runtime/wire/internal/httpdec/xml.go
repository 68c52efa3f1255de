package httpdec

import (
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/runtime/wire/internal/codec"
	"github.com/sturdy/sturdy/runtime/wire/internal/httpformat"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

func decodeXML(o codec.Options, body []byte, charsetDeclared bool, target any) error {
	root, err := parseXML(body, charsetDeclared)
	if err != nil {
		return err
	}
	c, accepts := converter{xml: true}, schema.AcceptedBy(target)
	if c.isErrorDocument(root, accepts) {
		return fmt.Errorf("the response is an <%s> document with nothing that the spec declares", root.name)
	}
	c.value(root, accepts)
	return c.decode(o, target)
}

// isErrorDocument reports whether the root is named like an error and has none of the declared
// fields, so that it would be read as an empty model. No other name is checked, because specs
// often get the root's name wrong.
func (c *converter) isErrorDocument(root *element, a *schema.Accepts) bool {
	if !slices.Contains([]string{"error", "errors", "fault", "exception"}, strings.ToLower(root.name)) ||
		a.Anything || len(a.Objects) == 0 || len(root.children) == 0 && len(root.trimmedText()) == 0 {
		return false
	}
	return !slices.ContainsFunc(a.Objects, func(m *schema.Model) bool {
		return len(m.Fields) == 0 || slices.ContainsFunc(m.Fields, func(f schema.Field) bool {
			return f.XMLName == httpformat.TextKey ||
				slices.ContainsFunc(root.children, func(e *element) bool { return c.hasName(e, &f) })
		})
	})
}

// parseXML returns the root element. If a byte-order mark or the Content-Type declared the charset,
// body is already UTF-8 and the XML declaration no longer applies. encoding/xml expands no entities
// from a DTD and fetches nothing.
func parseXML(body []byte, charsetDeclared bool) (*element, error) {
	d := xml.NewDecoder(bytes.NewReader(body))
	d.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		// .NET often declares UTF-16 wrongly. If that were true, the declaration would be unreadable.
		if charsetDeclared || strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return r, nil
		}
		rest, _ := io.ReadAll(r) // reading from memory cannot fail
		rest, _, err := httpformat.ToUTF8(rest, label)
		return bytes.NewReader(rest), err
	}
	document := &element{}
	for open := []*element{document}; ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			break
		}
		if err != nil {
			return nil, err
		}
		parent := open[len(open)-1]
		switch token := token.(type) {
		case xml.StartElement:
			if len(open) > httpformat.MaxDepth {
				return nil, httpformat.ErrDepth
			}
			e := newElement(token)
			parent.children, open = append(parent.children, e), append(open, e)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			parent.text = append(parent.text, token...)
		}
	}
	if len(document.children) != 1 || len(document.trimmedText()) > 0 {
		return nil, errors.New("the response is not an XML document with one root element")
	}
	return document.children[0], nil
}

// newElement leaves out attributes that describe the document rather than the data, such as xmlns.
func newElement(start xml.StartElement) *element {
	e := &element{namespace: start.Name.Space, name: start.Name.Local}
	for _, attr := range start.Attr {
		switch namespace, name := attr.Name.Space, attr.Name.Local; {
		case namespace == "xmlns", namespace == "" && name == "xmlns":
		case namespace == httpformat.XSINamespace && name == "nil":
			e.isNull = attr.Value == "true" || attr.Value == "1"
		case namespace != httpformat.XSINamespace || name == "type":
			e.children = append(e.children, &element{namespace: namespace, name: name, isAttribute: true, text: []byte(attr.Value)})
		}
	}
	return e
}

// enclosingObject is the innermost object that a converter is writing.
type enclosingObject struct {
	canKeepAttributes bool      // its Extra holds any value
	field             string    // the field that is being written
	indexes           []int     // the current item's index in each list inside that field
	attributes        []element // the attributes to keep, named by their keys in Extra
}

// keepAttributes moves the attributes of a scalar or a list into the Extra of the enclosing object.
// See httpformat.AttributePrefix for their keys.
func (c *converter) keepAttributes(e *element) {
	for _, attr := range e.children {
		// xsi:type and xml:space say how to read the element, and are not data.
		if !attr.isAttribute || attr.namespace == httpformat.XSINamespace ||
			attr.namespace == httpformat.XMLNamespace && attr.name == "space" {
			continue
		}
		if !c.parent.canKeepAttributes {
			c.fail("the attribute %.40q of <%.40s> would be lost; describe the element as an object with that attribute",
				attr.name, e.name)
			return
		}
		key := c.parent.field
		for _, i := range c.parent.indexes {
			key = httpformat.ItemKey(key, i)
		}
		if key += httpformat.AttributePrefix; attr.namespace != "" {
			key += "{" + attr.namespace + "}"
		}
		c.parent.attributes = append(c.parent.attributes, element{name: key + attr.name, text: attr.text})
	}
}
