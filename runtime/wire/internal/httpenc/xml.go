package httpenc

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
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
	root := xmlNode{jsonValue: &v, declared: declared, tag: cmp.Or(r.name, modelName(declared), "root"), namespace: r.namespace}
	root.itemTag = cmp.Or(r.itemName, modelName(declared.Item(0)), "item")
	return bufferedBytes(func(dst []byte) ([]byte, error) {
		w := xmlWriter{out: dst, attributes: map[string]string{}, prefixes: map[string]string{}}
		w.out = append(w.out, `<?xml version="1.0" encoding="UTF-8"?>`...)
		err := w.element(&root, "", 1)
		return w.out, err
	})
}

func modelName(declared *schema.Accepts) string {
	if t := declared.Type.Content(); t.IsModel() {
		return t.Go.Name()
	}
	return ""
}

// xmlNode is a value together with its name in XML.
type xmlNode struct {
	*jsonValue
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
	out        []byte
	attributes map[string]string // those of the start tag that is being written
	prefixes   map[string]string // by name, for the names that xmlNameSyntax has matched
	levels     []*xmlLevel       // by depth
}

// xmlLevel is the memory that the elements at one depth use in turn.
type xmlLevel struct {
	fields []jsonValue
	nodes  []xmlNode
	item   jsonValue
}

func (w *xmlWriter) level(depth int) *xmlLevel {
	for len(w.levels) <= depth {
		w.levels = append(w.levels, new(xmlLevel))
	}
	return w.levels[depth]
}

func (w *xmlWriter) element(n *xmlNode, defaultNamespace string, depth int) (err error) {
	if depth > httpformat.MaxDepth {
		return httpformat.ErrDepth
	}
	if n.tag == httpformat.TextKey {
		return w.text(n.text)
	}
	var nodes []xmlNode
	var kept keptAttributes
	if n.isObject() {
		if nodes, kept, err = w.level(depth).fieldNodes(n); err != nil {
			return err
		}
	}
	if len(n.kept) > 0 {
		nodes = append(nodes, n.kept[n.keptKey]...)
		delete(n.kept, n.keptKey)
	}
	if defaultNamespace, err = w.startTag(n, nodes, defaultNamespace); err != nil {
		return err
	}
	switch {
	case n.isObject():
		err = w.fields(nodes, defaultNamespace, depth+1)
	case n.isArray():
		err = w.items(n, defaultNamespace, depth+1)
	case n.defined():
		if err = w.text(n.text); err != nil {
			err = fmt.Errorf("element %s: %w", n.tag, err)
		}
	}
	if err == nil && len(kept) > 0 {
		first := slices.Min(slices.Collect(maps.Keys(kept)))
		return fmt.Errorf("element %s: Extra has attributes for %q, and there is no such element", n.tag, first)
	}
	w.out = append(append(append(w.out, "</"...), n.tag...), '>')
	return err
}

// fields writes the nodes that are not attributes. A list without a wrapper has no element of its own.
func (w *xmlWriter) fields(nodes []xmlNode, defaultNamespace string, depth int) (err error) {
	for i := 0; err == nil && i < len(nodes); i++ {
		switch n := &nodes[i]; {
		case n.isAttribute, !n.defined() && n.tag == httpformat.TextKey:
		case n.isArray() && n.itemTag == "":
			err = w.items(n, defaultNamespace, depth)
		default:
			err = w.element(n, defaultNamespace, depth)
		}
	}
	return err
}

// items writes an element for each item of a list.
func (w *xmlWriter) items(list *xmlNode, defaultNamespace string, depth int) error {
	r := list.readChildren()
	item := xmlNode{
		jsonValue: &w.level(depth).item, tag: cmp.Or(list.itemTag, list.tag),
		namespace: list.namespace, unqualified: list.unqualified, kept: list.kept,
	}
	for i := 0; r.next(item.jsonValue); i++ {
		if item.declared = list.declared.Item(i); len(list.kept) > 0 {
			item.keptKey = httpformat.ItemKey(list.keptKey, i)
		}
		if err := w.element(&item, defaultNamespace, depth); err != nil {
			return err
		}
	}
	return r.err
}

// fieldNodes returns the attributes and elements inside an object, and the attributes that its Extra
// keeps for those elements.
func (l *xmlLevel) fieldNodes(object *xmlNode) (_ []xmlNode, _ keptAttributes, err error) {
	if l.fields, err = object.childrenInto(l.fields); err != nil {
		return nil, nil, err
	}
	m := modelOf(l.fields, object.declared)
	fields, kept := splitKeptAttributes(m, l.fields)
	l.nodes = slices.Grow(l.nodes[:0], len(fields))[:len(fields)]
	for i := range fields {
		l.nodes[i].setField(m, &fields[i])
		l.nodes[i].kept, l.nodes[i].keptKey = kept, fields[i].name
	}
	return l.nodes, kept, nil
}

// setField names a declared field by its struct tag, and any other by its key in Extra.
func (n *xmlNode) setField(m *schema.Model, field *jsonValue) {
	*n = xmlNode{jsonValue: field}
	if f := m.Field(field.name); f != nil {
		n.declared, n.tag, n.namespace, n.isAttribute = f.Type.Accepts(), f.XMLName, f.XMLNamespace, f.XMLAttribute
		if f.XMLWrapper != "" {
			n.tag, n.itemTag = f.XMLWrapper, f.XMLName
		}
		return
	}
	n.declared = m.Extra.Type.Elem.Accepts()
	n.tag, n.isAttribute = strings.CutPrefix(field.name, httpformat.AttributePrefix)
	if end := strings.LastIndexByte(n.tag, '}'); end > 0 && n.tag[0] == '{' {
		n.namespace, n.tag, n.unqualified = n.tag[1:end], n.tag[end+1:], end == 1
	}
}

// keptAttributes holds the attributes that an object's Extra keeps for its child elements, by the
// element's key; see httpformat.AttributePrefix. Each element removes its own entry as it is
// written, so an entry that is left over has no element.
type keptAttributes map[string][]xmlNode

// splitKeptAttributes separates keys such as value@quality from an object's other fields. If such an
// element has attributes but no value, it is added as null, which is how it was read.
func splitKeptAttributes(m *schema.Model, fields []jsonValue) (rest []jsonValue, kept keptAttributes) {
	if !slices.ContainsFunc(fields, func(v jsonValue) bool { return strings.LastIndexByte(v.name, httpformat.AttributePrefix[0]) > 0 }) {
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
			var n xmlNode
			n.setField(schema.AnyObject, new(v))
			kept[element] = append(kept[element], n)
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
func (w *xmlWriter) startTag(n *xmlNode, nodes []xmlNode, defaultNamespace string) (string, error) {
	prefix, err := w.prefixOf(n.tag)
	if err != nil {
		return "", err
	}
	w.out = append(append(w.out, '<'), n.tag...)
	if len(w.attributes) > 0 {
		clear(w.attributes)
	}
	if prefix != "" {
		err = w.declarePrefix(prefix, n.namespace)
	} else if n.namespace != defaultNamespace && (n.namespace != "" || n.unqualified) {
		defaultNamespace, err = n.namespace, w.attribute("xmlns", []byte(n.namespace))
	}
	if err == nil && n.kind == jsonscan.KindNull {
		err = w.attributeNode(xmlNode{jsonValue: new(textValue("true")), tag: "xsi:nil", namespace: httpformat.XSINamespace})
	}
	for i := 0; err == nil && i < len(nodes); i++ {
		if nodes[i].isAttribute && nodes[i].defined() {
			err = w.attributeNode(nodes[i])
		}
	}
	w.out = append(w.out, '>')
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
	_, err := w.prefixOf(n.tag)
	err = cmp.Or(err, w.declarePrefix(prefix, n.namespace))
	text := n.text
	if err == nil && n.isArray() {
		text, err = attributeList().append(nil, "", *n.jsonValue)
	}
	if err = cmp.Or(err, w.attribute(n.tag, text)); err != nil {
		return fmt.Errorf("attribute %q: %w", n.tag, err)
	}
	return nil
}

var attributeList = sync.OnceValue(func() *style {
	return &style{join: " ", item: escaper{keep: byteRange(0, 0xff)}.rejecting(" \t\r\n")}
})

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
	w.out = append(append(append(w.out, ' '), name...), `="`...)
	err := w.text(value)
	w.out = append(w.out, '"')
	return err
}

var (
	xmlEscapes   = [...]string{'\t': "&#x9;", '\n': "&#xA;", '\r': "&#xD;", '"': "&#34;", '&': "&amp;", '\'': "&#39;", '<': "&lt;", '>': "&gt;"}
	xmlTextBytes = byteRange(' ', 0x7f).without(`"&'<>`)
	xmlNameBytes = byteSet{}.with(alphanumerics + "_.-")
)

func (w *xmlWriter) text(text []byte) error {
	if xmlTextBytes.hasASCII(text) {
		w.out = append(w.out, text...)
		return nil
	}
	start := 0 // of the text that is not written yet
	for i, size := 0, 0; i < len(text); i += size {
		var r rune
		switch r, size = utf8.DecodeRune(text[i:]); {
		case int(r) < len(xmlEscapes) && xmlEscapes[r] != "":
			w.out, start = append(append(w.out, text[start:i]...), xmlEscapes[r]...), i+1
		case r < ' ', r == 0xfffe, r == 0xffff, r == utf8.RuneError && size == 1:
			return errors.New("the text holds a character that XML does not allow")
		}
	}
	w.out = append(w.out, text[start:]...)
	return nil
}

var xmlNameSyntax = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^([\pL_][\pL\pM\pN_.·-]*:)?[\pL_][\pL\pM\pN_.·-]*$`)
})

// prefixOf checks a name, and returns its prefix or "". It avoids the regexp where it can, because
// that is slower than the rest of writing an element.
func (w *xmlWriter) prefixOf(name string) (string, error) {
	if name != "" && name[0] >= 'A' && xmlNameBytes.hasASCII([]byte(name)) {
		return "", nil
	}
	prefix, valid := w.prefixes[name]
	if !valid {
		if !xmlNameSyntax().MatchString(name) {
			return "", fmt.Errorf("%q is not a name that XML allows", name)
		}
		prefix = name[:max(strings.IndexByte(name, ':'), 0)]
		w.prefixes[name] = prefix
	}
	return prefix, nil
}
