package wire

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"
)

const schemaInstanceSpace = "http://www.w3.org/2001/XMLSchema-instance"

// parseXML returns the root element. If the body has been converted to UTF-8
// already, the encoding that it declares no longer holds. encoding/xml expands no
// entity of a DTD and fetches nothing.
func parseXML(body []byte, converted bool) (*element, error) {
	d := xml.NewDecoder(bytes.NewReader(body))
	d.CharsetReader = func(label string, r io.Reader) (io.Reader, error) {
		// A declaration that can be read a byte at a time is not in UTF-16, whatever
		// .NET has written there.
		if converted || strings.HasPrefix(strings.ToLower(label), "utf-16") {
			return r, nil
		}
		rest, _ := io.ReadAll(r) // of body
		rest, _, err := decodeCharset(rest, label)
		return bytes.NewReader(rest), err
	}
	document := &element{}
	open := []*element{document}
	for {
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
			if len(open) > maxElementDepth {
				return nil, errElementDepth
			}
			e := startElement(token)
			parent.children, open = append(parent.children, e), append(open, e)
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			parent.text = append(parent.text, token...)
		}
	}
	if len(document.children) != 1 || len(bytes.TrimSpace(document.text)) > 0 {
		return nil, errors.New("the answer is not an XML document with one root element")
	}
	return document.children[0], nil
}

// startElement leaves out the attributes that speak of the document, not the data.
func startElement(start xml.StartElement) *element {
	e := &element{space: start.Name.Space, name: start.Name.Local}
	for _, attr := range start.Attr {
		space, name := attr.Name.Space, attr.Name.Local
		switch {
		case space == "xmlns", space == "" && name == "xmlns":
		case space == schemaInstanceSpace && name == "nil":
			e.null = attr.Value == "true" || attr.Value == "1"
		case space == schemaInstanceSpace && name != "type":
		default:
			e.children = append(e.children, &element{space: space, name: name, attr: true, text: []byte(attr.Value)})
		}
	}
	return e
}
