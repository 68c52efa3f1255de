package httpdec

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/sturdy/sturdy/runtime/wire/internal/codec"
	"github.com/sturdy/sturdy/runtime/wire/internal/httpformat"
	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
	"github.com/sturdy/sturdy/runtime/wire/internal/unionrule"
)

// element is a value as XML, a form or a header gives it: a tree of text, without types.
type element struct {
	namespace, name string
	isAttribute     bool
	isNull          bool
	text            []byte
	children        []*element
}

func (e *element) trimmedText() []byte { return bytes.TrimSpace(e.text) }

// hasIndexedChildren reports whether e has children that came from a form as a[0] or a[].
func (e *element) hasIndexedChildren() bool {
	return len(e.children) > 0 &&
		!slices.ContainsFunc(e.children, func(child *element) bool { return strings.Trim(child.name, "0123456789") != "" })
}

// converter writes elements as the JSON that a type accepts.
type converter struct {
	xml    bool // the elements come from XML
	json   []byte
	err    error // the first error
	parent enclosingObject
}

// decodeElement reads an element that does not come from XML into target.
func decodeElement(o codec.Options, e *element, target any) error {
	var c converter
	c.value(e, schema.AcceptedBy(target))
	return c.decode(o, target)
}

// decodeObject reads the children of e into target as an object, even if there are none.
func decodeObject(o codec.Options, e *element, target any) error {
	var c converter
	c.object(e, schema.AcceptedBy(target))
	return c.decode(o, target)
}

func (c *converter) decode(o codec.Options, target any) error {
	if c.err != nil {
		return c.err
	}
	o.Envelope = false // only JSON that the server wrote can have an envelope
	return o.Unmarshal(c.json, target)
}

func (c *converter) fail(format string, args ...any) {
	c.err = cmp.Or(c.err, fmt.Errorf(format, args...))
}

// write appends a value or an opening bracket, after a comma if one is needed.
func (c *converter) write(json ...byte) {
	c.json = append(separated(c.json), json...)
}

func separated(json []byte) []byte {
	if n := len(json); n > 0 && json[n-1] != '[' && json[n-1] != '{' && json[n-1] != ':' {
		return append(json, ',')
	}
	return json
}

func (c *converter) writeString(text string) {
	var err error
	if c.json, err = jsonscan.AppendString(separated(c.json), text); err != nil {
		c.err = cmp.Or(c.err, err)
	}
}

func (c *converter) writeKey(name string) {
	c.writeString(name)
	c.json, c.parent.field = append(c.json, ':'), name
}

// value writes e. If e does not match the type, it is written as it is, so that the codec reports
// the mismatch with its path.
func (c *converter) value(e *element, a *schema.Accepts) {
	if len(e.children) == 0 && !e.isNull && !a.Nested() {
		c.scalar(e.text, a)
		return
	}
	hasElements := slices.ContainsFunc(e.children, func(child *element) bool { return !child.isAttribute })
	switch text := e.trimmedText(); {
	case e.isNull:
		c.keepAttributes(e)
		c.write([]byte("null")...)
	case !c.xml && !a.Anything && !a.Text && a.Nested() && isNestedJSON(text):
		c.write(text...)
	case a.OnlyList() && (hasElements || len(text) == 0), a.List != nil && !c.xml && e.hasIndexedChildren():
		c.list(c.itemsOf(e, a), a)
	case hasElements, len(e.children) > 0 && (a.Anything || len(a.Objects) > 0), c.xml && len(a.Objects) > 0 && !a.Scalar():
		c.object(e, a)
	default:
		c.keepAttributes(e)
		c.scalar(e.text, a)
	}
}

// itemsOf returns the items of the list that e wraps.
func (c *converter) itemsOf(e *element, a *schema.Accepts) []*element {
	items := slices.DeleteFunc(slices.Clone(e.children), func(child *element) bool { return child.isAttribute })
	if !c.xml {
		slices.SortStableFunc(items, func(a, b *element) int {
			i, _ := strconv.Atoi(a.name)
			j, _ := strconv.Atoi(b.name)
			return i - j
		})
		return items
	}
	c.keepAttributes(e)
	if len(e.trimmedText()) > 0 {
		c.fail("the list in <%.40s> has text beside its items; describe it as an object", e.name)
	}
	// Specs get the items' name wrong, so any name is accepted. But the names must all be the same,
	// or a <count> beside the items would be read as one of them.
	if a.List.Kind == schema.Slice && a.List.Elem.Content().Kind != schema.Union {
		if i := slices.IndexFunc(items, func(item *element) bool { return item.name != items[0].name }); i >= 0 {
			c.fail("the list in <%.40s> has both <%.40s> and <%.40s>; describe it as an object", e.name, items[0].name, items[i].name)
		}
	}
	return items
}

func (c *converter) list(items []*element, a *schema.Accepts) {
	c.write('[')
	depth := len(c.parent.indexes)
	for i, item := range items {
		c.parent.indexes = append(c.parent.indexes[:depth], i)
		c.value(item, a.Item(i))
	}
	c.parent.indexes = c.parent.indexes[:depth]
	c.json = append(c.json, ']')
}

// field writes a field from all the elements that have its name. Unless a list is wrapped, each of
// these elements is one of its items.
func (c *converter) field(name string, elements []*element, a *schema.Accepts, wrapped bool) {
	c.writeKey(name)
	if len(elements) != 1 {
		c.list(elements, a)
		return
	}
	switch e, item := elements[0], a.Item(0).Type; {
	case wrapped && a.List != nil && !e.isNull && len(e.trimmedText()) == 0:
		c.list(c.itemsOf(e, a), a)
	case wrapped, !a.OnlyList(), e.isNull && item == item.Content() && item.Kind != schema.Value: // the item cannot be null
		c.value(e, a)
	case e.isAttribute:
		var items []*element
		for text := range bytes.FieldsSeq(e.text) {
			items = append(items, &element{text: text})
		}
		c.list(items, a)
	case !c.xml && (e.hasIndexedChildren() || bytes.HasPrefix(e.text, []byte("[")) && !a.Item(0).Text):
		c.value(e, a)
	default:
		c.list(elements, a)
	}
}

func (c *converter) object(e *element, a *schema.Accepts) {
	children := e.children
	if len(e.trimmedText()) > 0 {
		children = append(slices.Clip(children), &element{namespace: e.namespace, name: httpformat.TextKey, text: e.text})
	}
	match := func(i int, f *schema.Field) ([]byte, bool) {
		return children[i].trimmedText(), c.hasName(children[i], f)
	}
	m := unionrule.TextObject{Len: len(children), Match: match}.ChooseModel(a)
	outer := c.parent
	c.parent = enclosingObject{canKeepAttributes: m.ExtraHoldsAnyValue()}
	c.write('{')
	declared, undeclared := c.assign(m, children, e.namespace)
	for i, elements := range declared {
		f := &m.Fields[i]
		wrapped := c.xml && f.XMLWrapper != ""
		if len(elements) == 0 && f.XMLName == httpformat.TextKey && !f.Optional {
			elements = []*element{{}}
		}
		// An empty list without a wrapper has no elements at all.
		if len(elements) > 0 || f.Required && !wrapped && f.Type.Accepts().OnlyList() {
			c.field(f.Name, elements, f.Type.Accepts(), wrapped)
		}
	}
	c.extra(m, undeclared, e.namespace)
	for _, attribute := range c.parent.attributes {
		c.writeKey(attribute.name)
		c.writeString(string(attribute.text))
	}
	c.json, c.parent = append(c.json, '}'), outer
}

// hasName reports whether e has the name of the field f, in any namespace.
func (c *converter) hasName(e *element, f *schema.Field) bool {
	if !c.xml {
		return e.name == f.Name
	}
	name := cmp.Or(f.XMLWrapper, f.XMLName)
	return e.isAttribute == f.XMLAttribute && e.name == name[strings.IndexByte(name, ':')+1:]
}

// assign returns the children that belong to each field of m, and the rest. Specs often leave out
// namespaces, so a field that finds nothing in its own namespace takes its name from any.
func (c *converter) assign(m *schema.Model, children []*element, parentNamespace string) (declared [][]*element, rest []*element) {
	if len(m.Fields) == 0 {
		return nil, children
	}
	declared = make([][]*element, len(m.Fields))
	if !c.xml {
		for group := range groupBy(children, func(e *element) string { return e.name }) {
			if i, ok := schema.FieldIndex(m, group[0].name); ok {
				declared[i] = group
			} else {
				rest = append(rest, group...)
			}
		}
		return declared, rest
	}
	rest = slices.Clone(children)
	for _, anyNamespace := range [...]bool{false, true} {
		for i := range m.Fields {
			if declared[i] != nil {
				continue
			}
			f, namespace := &m.Fields[i], m.Fields[i].XMLNamespace
			if namespace == "" && !f.XMLAttribute {
				namespace = parentNamespace
			}
			rest = slices.DeleteFunc(rest, func(e *element) bool {
				matches := c.hasName(e, f) && (anyNamespace || e.namespace == namespace)
				if matches {
					declared[i] = append(declared[i], e)
				}
				return matches
			})
		}
	}
	return declared, rest
}

// extra writes the undeclared elements. Those with the same key form a list.
func (c *converter) extra(m *schema.Model, elements []*element, parentNamespace string) {
	key := func(e *element) string { return extraKey(m, e, parentNamespace) }
	for group := range groupBy(elements, key) {
		c.field(key(group[0]), group, m.Extra.Type.Elem.Accepts(), false)
	}
}

// extraKey includes the namespace, as {uri}name, if the bare name would lose the namespace or would
// be mistaken for a declared field.
func extraKey(m *schema.Model, e *element, parentNamespace string) string {
	prefix, key, implied := "", e.name, parentNamespace
	if e.isAttribute {
		prefix, key, implied = httpformat.AttributePrefix, httpformat.AttributePrefix+e.name, ""
	}
	if e.namespace != implied || len(m.Fields) > 0 && m.Field(key) != nil {
		return prefix + "{" + e.namespace + "}" + e.name
	}
	return key
}

// scalar writes text as a JSON number or boolean if it is one and the type accepts that kind, so
// that a union can tell it from a string. The codec reads other notations, such as +7, from a string.
func (c *converter) scalar(text []byte, a *schema.Accepts) {
	switch trimmed := bytes.TrimSpace(text); {
	case a.Number && jsonscan.IsFinite(trimmed), a.Boolean && (string(trimmed) == "true" || string(trimmed) == "false"):
		c.write(trimmed...)
	case a.Text || a.Anything:
		c.writeString(string(text))
	case a.Boolean && (string(trimmed) == "1" || string(trimmed) == "0"):
		c.write(strconv.AppendBool(nil, trimmed[0] == '1')...)
	case a.Base64:
		c.writeString(string(bytes.Join(bytes.Fields(text), nil)))
	case len(trimmed) == 0:
		c.write([]byte("null")...)
	case a.Number:
		c.writeString(string(leadingPoint().ReplaceAll(trailingPoint().ReplaceAll(trimmed, []byte("$1$2")), []byte("${1}0$2"))))
	case a.Custom != nil && isJSON(trimmed) && codec.Options{}.Unmarshal(trimmed, reflect.New(a.Custom).Interface()) == nil:
		c.write(trimmed...)
	default:
		c.writeString(string(trimmed))
	}
}

// XML Schema allows the numbers 1. and .5, which JSON does not.
var (
	trailingPoint = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([-+]?\d+)\.([eE]|$)`) })
	leadingPoint  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([-+]?)(\.\d)`) })
)
