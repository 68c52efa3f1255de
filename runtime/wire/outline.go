package wire

import (
	"encoding"
	"encoding/json"
	"reflect"
	"slices"
	"sync"
)

// outline tells which kinds of JSON a type takes, through its pointers, Nullables
// and unions. Formats that are all text need it to know whether 1 is a number, and
// whether a single element is a list.
type outline struct {
	typ reflect.Type

	text, number, boolean bool
	time, base64          bool
	parsed                bool         // a string with a syntax, such as a date
	custom                reflect.Type // reads its own JSON, of whatever kind
	open                  bool         // takes anything

	list    reflect.Type // a slice or a tuple
	objects []objectChoice
}

// objectChoice is an object or a map, and what selects it in a union.
type objectChoice struct {
	*shape
	by   string
	when []string
}

var (
	outlines sync.Map // reflect.Type to *outline

	openType = reflect.TypeFor[Value]()
	// openObject stands in where a type says nothing of an object's members.
	openObject = mapShape(reflect.TypeFor[Extra]())
)

func mapShape(t reflect.Type) *shape {
	return &shape{kind: shapeObject, typ: t, extra: member{typ: t}}
}

func outlineOf(t reflect.Type) *outline {
	cached, ok := outlines.Load(t)
	if !ok {
		o := &outline{typ: t}
		o.add(t, objectChoice{}, nil)
		cached, _ = outlines.LoadOrStore(t, o)
	}
	return cached.(*outline)
}

// add takes in one type that a value may have, inside the given unions.
func (o *outline) add(t reflect.Type, choice objectChoice, unions []*shape) {
	p := planOf(t).content()
	switch p.op {
	case opString:
		o.text = true
	case opBool:
		o.boolean = true
	case opInt, opUint, opFloat, opDecimal:
		o.number = true
	case opTime, opDate:
		o.parsed, o.time = true, o.time || p.op == opTime
	case opBytes:
		o.base64 = true
	case opSlice, opTuple:
		o.list = p.typ
	case opMap:
		o.objects = append(o.objects, objectChoice{shape: mapShape(p.typ)})
	case opObject:
		choice.shape = shapeOf(p.typ)
		o.objects = append(o.objects, choice)
	case opUnion:
		o.addVariants(shapeOf(p.typ), choice, unions)
	case opForeign:
		o.addForeign(p.typ)
	default:
		o.open = true
	}
}

func (o *outline) addVariants(union *shape, choice objectChoice, unions []*shape) {
	if slices.Contains(unions, union) {
		return
	}
	for _, variant := range union.members {
		if union.by != "" {
			choice = objectChoice{by: union.by, when: variant.when}
		}
		o.add(variant.typ, choice, append(unions, union))
	}
}

func (o *outline) addForeign(t reflect.Type) {
	switch reflect.New(t).Interface().(type) {
	case json.Unmarshaler:
		o.custom = t
	case encoding.TextUnmarshaler:
		o.parsed = true
	default:
		o.open = true
	}
}

// scalar reports whether some value of the type is neither an object nor a list.
func (o *outline) scalar() bool {
	return o.text || o.number || o.boolean || o.base64 || o.parsed || o.open || o.custom != nil
}

// structured reports whether some value of the type is an object or a list.
func (o *outline) structured() bool { return o.open || o.list != nil || len(o.objects) > 0 }

// onlyList reports whether every value of the type is a list.
func (o *outline) onlyList() bool { return o.list != nil && !o.scalar() && len(o.objects) == 0 }

// itemType returns the type of a list's item i.
func (o *outline) itemType(i int) reflect.Type {
	if o.list == nil {
		return openType
	}
	tuple := shapeOf(o.list)
	switch {
	case tuple == nil:
		return o.list.Elem()
	case i < len(tuple.members):
		return tuple.members[i].typ
	}
	return tuple.extra.typ.Elem()
}

// memberType returns the type of an object's member, declared or not.
func (s *shape) memberType(name string) reflect.Type {
	if m := s.member(name); m != nil {
		return m.typ
	}
	return s.extra.typ.Elem()
}

// object returns the shape to go by for an object whose members find looks up:
// the one that a discriminator names, or else the one that fits best. This only
// settles names and spellings; the codec still chooses the variant.
func (o *outline) object(find func(*member) (text string, ok bool)) *shape {
	if len(o.objects) == 1 {
		return o.objects[0].shape
	}
	best, bestScore := openObject, 0
	for _, choice := range o.objects {
		if choice.by != "" {
			by := choice.member(choice.by)
			if by == nil {
				by = &member{name: choice.by, xmlName: choice.by}
			}
			if text, ok := find(by); ok && slices.Contains(choice.when, text) {
				return choice.shape
			}
		}
		if score := choice.fit(find); best == openObject || score > bestScore {
			best, bestScore = choice.shape, score
		}
	}
	return best
}

// fit counts the members that are there. One that is missing though required, or
// that has the wrong constant, outweighs them all.
func (c objectChoice) fit(find func(*member) (string, bool)) (score int) {
	for i := range c.members {
		m := &c.members[i]
		text, ok := find(m)
		switch {
		case ok && (m.constant == "" || m.constant == text || m.constant == `"`+text+`"`):
			score++
		case ok || m.required() && !m.readonly && !outlineOf(m.typ).onlyList():
			score -= 1 << 16
		}
	}
	return score
}

// objectForPieces is object for members that are about to be sent.
func (o *outline) objectForPieces(members []piece) *shape {
	return o.object(func(m *member) (string, bool) {
		i := slices.IndexFunc(members, func(p piece) bool { return p.name == m.name })
		if i < 0 {
			return "", false
		}
		return string(members[i].text), true
	})
}
