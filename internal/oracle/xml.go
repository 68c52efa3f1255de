package oracle

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"slices"
	"strings"

	"github.com/getkin/kin-openapi/openapi3"
)

// An element is generic XML for encoding/xml. kin-openapi can neither read nor write XML.
type element struct {
	XMLName  xml.Name
	Attrs    []xml.Attr `xml:",any,attr"`
	Text     string     `xml:",chardata"`
	Children []element  `xml:",any"`
}

func isXML(media string) bool { return strings.Contains(media, "xml") }

// xmlDocument converts a value to XML by the rules of OpenAPI's XML Object.
func (d *document) xmlDocument(s *schema, value any) element {
	return d.element(cmp.Or(d.names[s], "root"), []*schema{s}, value)
}

func xmlOf(all []*schema) openapi3.XML {
	if i := slices.IndexFunc(all, func(s *schema) bool { return s.XML != nil }); i >= 0 {
		return *all[i].XML
	}
	return openapi3.XML{}
}

func (d *document) element(name string, schemas []*schema, value any) element {
	all := d.applicableSchemas(schemas, value)
	declared := xmlOf(all)
	e := element{XMLName: xml.Name{Space: declared.Namespace, Local: cmp.Or(declared.Name, name)}}
	switch value := value.(type) {
	case []any:
		e.Children = d.itemElements(e.XMLName.Local, all, value)
	case map[string]any:
		for _, key := range sortedKeys(value) {
			d.addField(&e, key, fieldSchemas(all, key), value[key])
		}
	default:
		e.Text = fmt.Sprint(value)
	}
	return e
}

func (d *document) addField(e *element, name string, schemas []*schema, value any) {
	all, child := d.applicableSchemas(schemas, value), d.element(name, schemas, value)
	switch list, isList := value.([]any); {
	case xmlOf(all).Attribute:
		e.Attrs = append(e.Attrs, xml.Attr{Name: child.XMLName, Value: child.Text})
	case isList && !xmlOf(all).Wrapped:
		e.Children = append(e.Children, d.itemElements(name, all, list)...)
	default:
		e.Children = append(e.Children, child)
	}
}

func (d *document) itemElements(name string, all []*schema, list []any) []element {
	var items []element
	for i, v := range list {
		items = append(items, d.element(name, itemSchemas(all, i), v))
	}
	return items
}

// canonical returns a document with its attributes and child elements sorted by name.
func canonical(document []byte) (string, error) {
	var root element
	if err := xml.Unmarshal(document, &root); err != nil {
		return "", err
	}
	root.sort()
	return string(root.bytes()), nil
}

func (e *element) sort() {
	e.Attrs = slices.DeleteFunc(e.Attrs, func(a xml.Attr) bool { return a.Name.Space == "xmlns" || a.Name.Local == "xmlns" })
	slices.SortFunc(e.Attrs, func(a, b xml.Attr) int { return cmp.Compare(a.Name.Local, b.Name.Local) })
	slices.SortStableFunc(e.Children, func(a, b element) int { return cmp.Compare(a.XMLName.Local, b.XMLName.Local) })
	for i := range e.Children {
		e.Children[i].sort()
	}
}

func (e element) bytes() []byte {
	var out bytes.Buffer
	if err := xml.NewEncoder(&out).Encode(e); err != nil {
		return []byte(err.Error())
	}
	return out.Bytes()
}
