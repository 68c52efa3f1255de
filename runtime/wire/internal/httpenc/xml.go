package httpenc

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/sturdy/sturdy/runtime/wire/internal/httpformat"
	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// xmlRoot holds the tag options of an XML body.
type xmlRoot struct {
	name, namespace string
	itemName        string // the name of the items, if the root is a list
}

// document returns v as an XML document.
func (r xmlRoot) document(v jsonValue, declared *schema.Accepts) ([]byte, error) {
	w := xmlWriter{attributes: map[string]string{}}
	w.out.WriteString(`<?xml version="1.0" encoding="UTF-8"?>`)
	root := xmlNode{jsonValue: v, declared: declared, tag: cmp.Or(r.name, modelName(declared), "root"), namespace: r.namespace}
	root.itemTag = cmp.Or(r.itemName, modelName(declared.Item(0)), "item")
	err := w.element(root, "", 1)
	return w.out.Bytes(), err
}

func modelName(declared *schema.Accepts) string {
	if t := declared.Type.Content(); t.IsModel() {
		return t.Go.Name()
	}
	return ""
}

// xmlNode is a value together with its name in XML.
type xmlNode struct {
	jsonValue
	declared    *schema.Accepts
	tag         string // may have a prefix
	namespace   string // if empty, the node inherits its parent's namespace, unless it is unqualified
	unqualified bool   // the element is in no namespace
	isAttribute bool
	itemTag     string // the tag of the items, if the element wraps a list

	kept    keptAttributes // from the Extra of the enclosing object
	keptKey string         // this node's key in kept
}

// xmlWriter does not use xml.Encoder, which does not check names, does not let the caller choose
// a prefix, and replaces the characters that XML cannot hold.
type xmlWriter struct {
	out        bytes.Buffer
	attributes map[string]string // those of the start tag that is being written
}

func (w *xmlWriter) element(n xmlNode, defaultNamespace string, depth int) error {
	if depth > httpformat.MaxDepth {
		return httpformat.ErrDepth
	}
	if n.tag == httpformat.TextKey {
		return w.text(n.text)
	}
	nodes, kept, err := n.childNodes()
	if err != nil {
		return err
	}
	nodes = append(nodes, n.kept[n.keptKey]...)
	delete(n.kept, n.keptKey)
	if defaultNamespace, err = w.startTag(n, nodes, defaultNamespace); err != nil {
		return err
	}
	if n.defined() && !n.kind.IsNested() {
		if err := w.text(n.text); err != nil {
			return fmt.Errorf("element %s: %w", n.tag, err)
		}
	}
	for _, child := range nodes {
		if child.isAttribute {
			continue
		}
		if err := w.element(child, defaultNamespace, depth+1); err != nil {
			return err
		}
	}
	if len(kept) > 0 {
		first := slices.Min(slices.Collect(maps.Keys(kept)))
		return fmt.Errorf("element %s: Extra has attributes for %q, and there is no such element", n.tag, first)
	}
	w.out.WriteString("</" + n.tag + ">")
	return nil
}

// childNodes returns the attributes and elements inside n, and the attributes that n's Extra keeps
// for those elements.
func (n xmlNode) childNodes() (nodes []xmlNode, kept keptAttributes, err error) {
	if n.isArray() {
		n.tag = cmp.Or(n.itemTag, n.tag)
		nodes, err = n.appendItems(nil)
		return nodes, nil, err
	}
	if !n.isObject() {
		return nil, nil, nil
	}
	fields, err := n.children()
	if err != nil {
		return nil, nil, err
	}
	m := modelOf(fields, n.declared)
	fields, kept = splitKeptAttributes(m, fields)
	for _, field := range fields {
		child := fieldNode(m, field)
		child.kept, child.keptKey = kept, field.name
		switch {
		case !field.defined() && (child.isAttribute || child.tag == httpformat.TextKey):
		case !field.isArray() || child.isAttribute || child.itemTag != "":
			nodes = append(nodes, child)
		default:
			if nodes, err = child.appendItems(nodes); err != nil {
				return nil, nil, err
			}
		}
	}
	return nodes, kept, nil
}

// appendItems appends an element with n's tag for each item of n.
func (n xmlNode) appendItems(nodes []xmlNode) ([]xmlNode, error) {
	items, err := n.children()
	for i, item := range items {
		node := xmlNode{jsonValue: item, declared: n.declared.Item(i), tag: n.tag, namespace: n.namespace, unqualified: n.unqualified}
		if len(n.kept) > 0 {
			node.kept, node.keptKey = n.kept, httpformat.ItemKey(n.keptKey, i)
		}
		nodes = append(nodes, node)
	}
	return nodes, err
}

// fieldNode names a declared field by its struct tag, and any other by its key in Extra.
func fieldNode(m *schema.Model, field jsonValue) xmlNode {
	n := xmlNode{jsonValue: field, declared: m.FieldType(field.name).Accepts()}
	if f := m.Field(field.name); f != nil {
		n.tag, n.namespace, n.isAttribute = f.XMLName, f.XMLNamespace, f.XMLAttribute
		if f.XMLWrapper != "" {
			n.tag, n.itemTag = f.XMLWrapper, f.XMLName
		}
		return n
	}
	n.tag, n.isAttribute = strings.CutPrefix(field.name, httpformat.AttributePrefix)
	if end := strings.LastIndexByte(n.tag, '}'); end > 0 && n.tag[0] == '{' {
		n.namespace, n.tag, n.unqualified = n.tag[1:end], n.tag[end+1:], end == 1
	}
	return n
}

// keptAttributes holds the attributes that an object's Extra keeps for its child elements, by the
// element's key; see httpformat.AttributePrefix. Each element removes its own entry as it is
// written, so an entry that is left over has no element.
type keptAttributes map[string][]xmlNode

// splitKeptAttributes separates keys such as value@quality from an object's other fields. If such an
// element has attributes but no value, it is added as null, which is how it was read.
func splitKeptAttributes(m *schema.Model, fields []jsonValue) (rest []jsonValue, kept keptAttributes) {
	if !slices.ContainsFunc(fields, func(v jsonValue) bool { return strings.LastIndex(v.name, httpformat.AttributePrefix) > 0 }) {
		return fields, nil
	}
	present, kept := make(map[string]bool, len(fields)), keptAttributes{}
	for _, v := range fields {
		present[v.name] = true
	}
	for _, v := range fields {
		field, element, attribute := splitAttributeKey(v.name)
		f := m.Field(field)
		switch {
		case m.Field(v.name) != nil, field == "", f == nil && !present[field]:
			rest = append(rest, v)
			continue
		case f != nil && f.ReadOnly:
			continue
		case !present[field] && element == field:
			present[field] = true
			rest = append(rest, jsonValue{name: field, kind: jsonscan.KindNull})
		}
		if v.name = attribute; v.defined() {
			kept[element] = append(kept[element], fieldNode(schema.AnyObject, v))
		}
	}
	return rest, kept
}

// splitAttributeKey splits "values[2]@quality" into "values", "values[2]" and "@quality". The field
// is empty if the key does not name an attribute of a child element.
func splitAttributeKey(key string) (field, element, attribute string) {
	at := strings.LastIndex(key, httpformat.AttributePrefix+"{") // the namespace may hold an @ too
	if at < 0 {
		at = max(strings.LastIndex(key, httpformat.AttributePrefix), 0)
	}
	for field = key[:at]; strings.HasSuffix(field, "]"); {
		list, ok := strings.CutSuffix(strings.TrimRight(field[:len(field)-1], "0123456789"), "[")
		if !ok {
			break
		}
		field = list
	}
	return field, key[:at], key[at:]
}

// startTag writes the start tag of n, and returns the default namespace inside the element.
func (w *xmlWriter) startTag(n xmlNode, nodes []xmlNode, defaultNamespace string) (_ string, err error) {
	if err := checkXMLName(n.tag); err != nil {
		return "", err
	}
	w.out.WriteString("<" + n.tag)
	clear(w.attributes)
	if prefix, _, prefixed := strings.Cut(n.tag, ":"); prefixed {
		err = w.declarePrefix(prefix, n.namespace)
	} else if n.namespace != defaultNamespace && (n.namespace != "" || n.unqualified) {
		defaultNamespace, err = n.namespace, w.attribute("xmlns", []byte(n.namespace))
	}
	if err == nil && n.kind == jsonscan.KindNull {
		err = w.attributeNode(xmlNode{jsonValue: textValue("true"), tag: "xsi:nil", namespace: httpformat.XSINamespace})
	}
	for _, child := range nodes {
		if child.isAttribute && err == nil {
			err = w.attributeNode(child)
		}
	}
	w.out.WriteByte('>')
	return defaultNamespace, err
}

// attributeNode writes an attribute. The items of a list are separated by spaces, as in XML Schema.
func (w *xmlWriter) attributeNode(n xmlNode) error {
	prefix, _, prefixed := strings.Cut(n.tag, ":")
	if !prefixed && n.namespace != "" {
		prefix = "ns" + strconv.Itoa(len(w.attributes)+1)
		if n.namespace == httpformat.XMLNamespace {
			prefix = "xml"
		}
		n.tag = prefix + ":" + n.tag
	}
	err := cmp.Or(checkXMLName(n.tag), w.declarePrefix(prefix, n.namespace))
	if err == nil && n.isArray() {
		list := style{join: " ", item: escaper{keep: byteRange(0, 0xff)}.rejecting(" \t\r\n")}
		n.text, err = list.append(nil, "", n.jsonValue)
	}
	if err = cmp.Or(err, w.attribute(n.tag, n.text)); err != nil {
		return fmt.Errorf("attribute %q: %w", n.tag, err)
	}
	return nil
}

func (w *xmlWriter) declarePrefix(prefix, namespace string) error {
	if namespace == "" || prefix == "xml" || w.attributes["xmlns:"+prefix] == namespace {
		return nil
	}
	return w.attribute("xmlns:"+prefix, []byte(namespace))
}

func (w *xmlWriter) attribute(name string, value []byte) error {
	if _, ok := w.attributes[name]; ok {
		return fmt.Errorf("%s appears twice", name)
	}
	w.attributes[name] = string(value)
	w.out.WriteString(" " + name + `="`)
	err := w.text(value)
	w.out.WriteByte('"')
	return err
}

func (w *xmlWriter) text(text []byte) error {
	if !utf8.Valid(text) || bytes.ContainsFunc(text, func(r rune) bool {
		return r < ' ' && r != '\t' && r != '\n' && r != '\r' || r == 0xfffe || r == 0xffff
	}) {
		return errors.New("the text holds a character that XML does not allow")
	}
	return xml.EscapeText(&w.out, text)
}

var xmlNameSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([\pL_][\pL\pM\pN_.·-]*:)?[\pL_][\pL\pM\pN_.·-]*$`)
})

func checkXMLName(name string) error {
	// The regexp is slower than the rest of writing an element, so names of only letters skip it.
	onlyLetters := name != "" && !strings.ContainsFunc(name, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) })
	if !onlyLetters && !xmlNameSyntax().MatchString(name) {
		return fmt.Errorf("%q is not a name that XML allows", name)
	}
	return nil
}
