package wire

import (
	"bytes"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-faster/jx"
)

// maxElementDepth bounds the nesting of XML and of brackets in a form.
const maxElementDepth = 1000

var errElementDepth = fmt.Errorf("the nesting is deeper than %d", maxElementDepth)

// element is a named value as XML, a form or a header gives it, all text and with
// no types. Elements are written out as JSON for the codec to read, so that every
// format is exactly as strict and as tolerant as JSON is.
type element struct {
	space, name string
	attr        bool // an XML attribute
	null        bool
	text        []byte
	children    []*element
}

// The keys under which XML that no member claims is kept in Extra.
const (
	attrPrefix = "@"
	textKey    = "#text"
)

// transcriber writes elements as the JSON that a type expects.
type transcriber struct {
	out jx.Encoder
	xml bool
}

// decodeElement reads e into what into points to.
func (o Options) decodeElement(e *element, xml bool, into any) error {
	t := transcriber{xml: xml}
	t.value(e, outlineOf(reflect.TypeOf(into)))
	return o.Unmarshal(t.out.Bytes(), into)
}

// value writes what does not fit the type as it stands, for the codec to refuse
// with its path.
func (t *transcriber) value(e *element, o *outline) {
	nested := slices.ContainsFunc(e.children, func(child *element) bool { return !child.attr })
	trimmed := bytes.TrimSpace(e.text)
	switch {
	case e.null:
		t.out.Null()
	case !t.xml && !o.open && !o.text && o.structured() && isJSONStructure(trimmed):
		t.out.Raw(trimmed)
	case o.onlyList() && (nested || len(trimmed) == 0), o.list != nil && !t.xml && e.indexed():
		t.list(t.itemsOf(e), o)
	case nested, len(e.children) > 0 && (o.open || len(o.objects) > 0), t.xml && len(o.objects) > 0 && !o.scalar():
		t.object(e, o)
	default:
		t.scalar(e.text, o)
	}
}

func isJSONStructure(text []byte) bool {
	return len(text) > 0 && (text[0] == '{' || text[0] == '[') && jx.Valid(text)
}

// indexed reports whether e has children, and they came as a[0] or a[].
func (e *element) indexed() bool {
	return len(e.children) > 0 && !slices.ContainsFunc(e.children, func(child *element) bool {
		return strings.Trim(child.name, "0123456789") != ""
	})
}

// itemsOf returns the items of the list that e wraps.
func (t *transcriber) itemsOf(e *element) []*element {
	items := slices.DeleteFunc(slices.Clone(e.children), func(child *element) bool { return child.attr })
	if !t.xml {
		slices.SortStableFunc(items, func(a, b *element) int {
			i, _ := strconv.Atoi(a.name)
			j, _ := strconv.Atoi(b.name)
			return i - j
		})
	}
	return items
}

func (t *transcriber) list(items []*element, o *outline) {
	t.out.ArrStart()
	for i, item := range items {
		t.value(item, outlineOf(o.itemType(i)))
	}
	t.out.ArrEnd()
}

// group writes the elements of one name: a list is its items side by side, unless
// it is wrapped.
func (t *transcriber) group(elements []*element, o *outline, wrapped bool) {
	if len(elements) != 1 {
		t.list(elements, o)
		return
	}
	e := elements[0]
	switch {
	case wrapped && o.list != nil && !e.null && len(bytes.TrimSpace(e.text)) == 0:
		t.list(t.itemsOf(e), o)
	case wrapped, !o.onlyList(), e.null && !takesNull(o.itemType(0)):
		t.value(e, o)
	case e.attr:
		t.list(leaves(strings.Fields(string(e.text))), o)
	case !t.xml && (e.indexed() || bytes.HasPrefix(e.text, []byte("[")) && !outlineOf(o.itemType(0)).text):
		t.value(e, o)
	default:
		t.list(elements, o)
	}
}

func takesNull(t reflect.Type) bool { return t != contentType(t) || t == openType }

func leaves(texts []string) []*element {
	elements := make([]*element, len(texts))
	for i, text := range texts {
		elements[i] = &element{text: []byte(text)}
	}
	return elements
}

func (t *transcriber) object(e *element, o *outline) {
	children := e.children
	if len(bytes.TrimSpace(e.text)) > 0 {
		children = append(slices.Clip(children), &element{space: e.space, name: textKey, text: e.text})
	}
	s := o.object(func(m *member) (string, bool) {
		i := slices.IndexFunc(children, func(child *element) bool { return t.names(m, child) })
		if i < 0 {
			return "", false
		}
		return string(bytes.TrimSpace(children[i].text)), true
	})
	t.out.ObjStart()
	claimed, unclaimed := t.claim(s, children, e.space)
	for i, elements := range claimed {
		m := &s.members[i]
		o := outlineOf(m.typ)
		wrapped := t.xml && m.xmlWrap != ""
		if len(elements) == 0 && m.xmlName == textKey && !m.optional {
			elements = []*element{{}}
		}
		// An empty list that is not wrapped leaves no trace.
		if len(elements) > 0 || !m.optional && !m.writeonly && !wrapped && o.onlyList() {
			t.out.FieldStart(m.name)
			t.group(elements, o, wrapped)
		}
	}
	t.extra(s, unclaimed, e.space)
	t.out.ObjEnd()
}

// names reports whether e has the name of m, in whatever namespace.
func (t *transcriber) names(m *member, e *element) bool {
	if !t.xml {
		return e.name == m.name
	}
	name := m.xmlName
	if m.xmlWrap != "" {
		name = m.xmlWrap
	}
	return e.attr == m.xmlAttr && e.name == name[strings.IndexByte(name, ':')+1:]
}

// claim shares the children among the members of s. Descriptions often leave
// namespaces out, so a member that finds nothing in its own takes its name from any.
func (t *transcriber) claim(s *shape, children []*element, inherited string) (claimed [][]*element, unclaimed []*element) {
	claimed, unclaimed = make([][]*element, len(s.members)), slices.Clone(children)
	for _, exact := range [...]bool{true, false} {
		for i := range s.members {
			m := &s.members[i]
			space := m.xmlNS
			if space == "" && !m.xmlAttr {
				space = inherited
			}
			if claimed[i] != nil {
				continue
			}
			unclaimed = slices.DeleteFunc(unclaimed, func(e *element) bool {
				taken := t.names(m, e) && (!exact || e.space == space)
				if taken {
					claimed[i] = append(claimed[i], e)
				}
				return taken
			})
		}
	}
	return claimed, unclaimed
}

// extra writes the elements that no member claimed. A key holds its namespace,
// as {uri}name, where the bare name would lose it or would pass for a member.
func (t *transcriber) extra(s *shape, elements []*element, inherited string) {
	var keys []string
	groups := map[string][]*element{}
	for _, e := range elements {
		prefix, usual := "", inherited
		if e.attr {
			prefix, usual = attrPrefix, ""
		}
		key := prefix + e.name
		if e.space != usual || s.member(key) != nil {
			key = prefix + "{" + e.space + "}" + e.name
		}
		if groups[key] == nil {
			keys = append(keys, key)
		}
		groups[key] = append(groups[key], e)
	}
	for _, key := range keys {
		t.out.FieldStart(key)
		t.group(groups[key], outlineOf(s.extra.typ.Elem()), false)
	}
}

func (t *transcriber) scalar(text []byte, o *outline) {
	trimmed := bytes.TrimSpace(text)
	// Beside a string variant, only JSON's own spellings make a number or a boolean.
	lenient := !o.text
	switch {
	case o.number && isDecimal(trimmed):
		t.out.Raw(trimmed)
	case o.boolean && (string(trimmed) == "true" || lenient && (string(trimmed) == "1" || bytes.EqualFold(trimmed, []byte("true")))):
		t.out.Bool(true)
	case o.boolean && (string(trimmed) == "false" || lenient && (string(trimmed) == "0" || bytes.EqualFold(trimmed, []byte("false")))):
		t.out.Bool(false)
	case o.text || o.open:
		t.out.ByteStr(text)
	case o.base64:
		t.out.ByteStr(bytes.Join(bytes.Fields(text), nil))
	case len(trimmed) == 0:
		t.out.Null()
	case o.number:
		t.schemaNumber(string(trimmed))
	case o.custom != nil && jx.Valid(trimmed) && Unmarshal(trimmed, reflect.New(o.custom).Interface()) == nil:
		t.out.Raw(trimmed)
	default:
		t.out.ByteStr(trimmed)
	}
}

var schemaNumberSyntax = regexp.MustCompile(`^(?:\+|(-))?0*(\d*)(?:(\.\d+)|\.)?([eE][-+]?\d+)?$`)

// schemaNumber writes the numbers that XML Schema spells and JSON does not, such
// as +1, 007, .5 and INF.
func (t *transcriber) schemaNumber(text string) {
	part := schemaNumberSyntax.FindStringSubmatch(text)
	switch {
	case part != nil && strings.ContainsAny(strings.TrimSuffix(text, part[4]), "0123456789"):
		if part[2] == "" {
			part[2] = "0"
		}
		t.out.RawStr(strings.Join(part[1:], ""))
	case text == "INF" || text == "-INF":
		t.out.Str(strings.Replace(text, "INF", "Infinity", 1))
	default:
		t.out.Str(text)
	}
}
