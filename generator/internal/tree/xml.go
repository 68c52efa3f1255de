package tree

import (
	"bytes"
	"encoding/xml"
	"errors"
	"io"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/sturdy/sturdy/generator/internal/diag"
)

// maxElements limits an XML file, because an element in memory is many times as large as <a/>.
const maxElements = 2_000_000

// Element is an element of an XML file. Names have no namespace. Its methods accept a nil receiver.
type Element struct {
	Name     string
	Children []*Element
	// Text is the element's own text, without white space around it.
	Text       string
	attributes []xml.Attr
	position
}

// Attr returns the value of an attribute, or "".
func (e *Element) Attr(name string) string {
	if e != nil {
		for _, a := range e.attributes {
			if a.Name.Local == name && a.Name.Space != "xmlns" {
				return a.Value
			}
		}
	}
	return ""
}

// All returns the children that have the given name.
func (e *Element) All(name string) (children []*Element) {
	if e != nil {
		for _, child := range e.Children {
			if child.Name == name {
				children = append(children, child)
			}
		}
	}
	return children
}

// Child returns the first child that has the given name, or nil.
func (e *Element) Child(name string) *Element {
	if e != nil {
		for _, child := range e.Children {
			if child.Name == name {
				return child
			}
		}
	}
	return nil
}

// NewNode returns a node at the element's position.
func (e *Element) NewNode(kind Kind, text string) *Node {
	return &Node{Kind: kind, Text: text, position: e.position}
}

// IsXML reports whether a file starts with markup. A YAML file can only start with "<<".
func IsXML(data []byte) bool {
	const enough = 4096
	start, _, _ := transform.Bytes(unicode.BOMOverride(transform.Nop), data[:min(len(data), enough)]) // the cut may split a character
	start = bytes.TrimLeft(start, " \t\r\n")
	return bytes.HasPrefix(start, []byte("<")) && !bytes.HasPrefix(start, []byte("<<"))
}

// ParseXML reads the XML in data, which came from the named file. It returns nil after recording an
// error. It stops at a root element that is not named root, and returns that without its content.
func ParseXML(name string, data []byte, root string, report *diag.List) *Element {
	p := parser{file: &name, data: data}
	failure := p.decodeText()
	var document *Element
	if failure == nil {
		document, failure = (&xmlReader{p.newCursor()}).read(root)
	}
	if failure != nil {
		report.Add(failure)
	}
	return document
}

type xmlReader struct{ cursor }

func (r *xmlReader) read(root string) (*Element, *diag.Diagnostic) {
	decoder := xml.NewDecoder(bytes.NewReader(r.data))
	// The text is UTF-8 by now, whatever it declares.
	decoder.CharsetReader = func(_ string, text io.Reader) (io.Reader, error) { return text, nil }
	var document *Element
	var open []*Element
	var text []byte
	for count := 0; ; {
		r.moveTo(int(decoder.InputOffset()))
		token, err := decoder.Token()
		if err != nil {
			return r.end(document, err, int(decoder.InputOffset()))
		}
		switch token := token.(type) {
		case xml.Directive:
			if strings.HasPrefix(strings.ToLower(string(token)), "doctype html") {
				return &Element{Name: "html", position: r.at(r.line, r.column)}, nil
			}
			return nil, r.errorf(r.line, r.column, "a DOCTYPE is not allowed, since its entities could name other files or grow without limit; remove it")
		case xml.StartElement:
			e := &Element{Name: token.Name.Local, attributes: token.Attr, position: r.at(r.line, r.column)}
			switch count++; {
			case count > maxElements:
				return nil, r.errorf(r.line, r.column, "the file has more than %d elements, which is the limit", maxElements)
			case len(open) >= MaxDepth:
				return nil, r.tooDeep(r.line, r.column)
			case len(open) > 0:
				parent := open[len(open)-1]
				parent.Children = append(parent.Children, e)
			case document != nil:
				return nil, r.errorf(r.line, r.column, "broken XML: a second root element follows the document")
			case e.Name != root:
				return e, nil
			default:
				document = e
			}
			open, text = append(open, e), text[:0]
		case xml.CharData:
			text = append(text, token...)
		case xml.EndElement:
			open[len(open)-1].Text = string(bytes.TrimSpace(text))
			open, text = open[:len(open)-1], text[:0]
		}
	}
}

// end handles the error with which the tokens ended.
func (r *xmlReader) end(document *Element, err error, offset int) (*Element, *diag.Diagnostic) {
	message := strings.TrimPrefix(err.Error(), "xml: ")
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		message = strings.Replace(syntax.Msg, "unexpected EOF", "the file ends too early", 1)
	} else if errors.Is(err, io.EOF) {
		if message = "it has no element"; document != nil {
			return document, nil
		}
	}
	r.moveTo(offset)
	return nil, r.errorf(r.line, r.column, "broken XML: %s", message)
}
