package wire

import (
	"encoding/base64"
	"reflect"
	"slices"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
)

// fit is how well a value suits a type: counts, of which the earlier outweigh the
// later. It only orders the variants of a union; decoding has the last word.
type fit [fitCounts]int

const (
	fitAllowed   = iota // less one for a closed object that is given a further member
	fitConstants        // members that have their const, or name the variant
	fitDeclared         // declared members of the right kind
	fitRequired         // required members of the right kind
	fitKnown            // enum members that are Known
	fitCoerced          // declared members of another kind
	fitRank
	fitCounts
)

// The ranks of a value that has the kind of the type.
const (
	rankAnything = iota // the type takes any value
	rankLoose           // an enum value that is not Known, a date for a time
	rankPlain
	rankNarrow // an integer, a time or a date, which a plainer type would also take
	rankKnown
)

func (f *fit) beats(other *fit) bool { return slices.Compare(f[:], other[:]) > 0 }

func (f *fit) add(other fit) {
	for i := range f {
		f[i] += other[i]
	}
}

// surveyed is a value of valid syntax.
type surveyed struct {
	start    bookmark
	kind     Kind
	children []jsonscan.Child
}

// survey pushes the children of the next value. The caller pops them.
func (d *decoder) survey() (v surveyed, err error) {
	v.kind = kindOf(d.Peek())
	v.start = d.here()
	if v.kind != KindArray && v.kind != KindObject {
		return v, d.Skip()
	}
	base := len(d.children)
	d.indexed = true
	d.children, err = d.AppendChildren(d.children)
	v.children = d.children[base:]
	return v, err
}

// child returns a child of v without its own children.
func (d *decoder) child(v surveyed, c jsonscan.Child) surveyed {
	return surveyed{start: bookmark{c.Start, v.start.depth + 1}, kind: kindOf(d.Data[c.Start])}
}

// fitOf rates v as a p, which is no pointer and no union. It moves the decoder.
func (d *decoder) fitOf(p *plan, v surveyed, quoted bool) (f fit, ok bool) {
	if !p.structured() || !p.hasKind(v.kind, quoted) {
		f[fitRank], ok = d.rankOf(p, v, quoted)
		return f, ok
	}
	switch p.op {
	case opObject:
		f, ok = d.fitOfObject(p.model(), v)
	case opTuple:
		f, ok = d.fitOfTuple(p.model(), v)
	case opSlice:
		f, ok = d.fitOfElements(p.elem, v, v.children, quoted)
	default:
		// What a map's values declare must not outweigh an object's own members.
		var values fit
		values, ok = d.fitOfElements(p.elem, v, v.children, quoted)
		for _, count := range values {
			f[fitRank] += count
		}
	}
	f[fitRank] += rankPlain
	return f, ok
}

// hasKind reports whether the type is written as that kind of JSON.
func (p *plan) hasKind(kind Kind, quoted bool) bool {
	switch p.op {
	case opBool:
		return kind == KindBool
	case opInt, opUint, opFloat, opDecimal:
		return kind == KindNumber && !quoted || kind == KindString && quoted
	case opString, opTime, opDate, opBytes:
		return kind == KindString
	case opSlice, opTuple:
		return kind == KindArray
	case opMap, opObject:
		return kind == KindObject
	}
	return true
}

// rankOf rates v without looking inside an array or an object.
func (d *decoder) rankOf(p *plan, v surveyed, quoted bool) (rank int, ok bool) {
	switch {
	case !p.hasKind(v.kind, quoted):
		return 0, false
	case p.op == opValue || p.op == opUnion:
		return rankAnything, true
	case p.op == opForeign:
		return rankLoose, true
	case p.structured(), !p.enum && (p.op == opString || p.op == opBool || p.op == opFloat && !quoted):
		return rankPlain, true
	}
	d.seek(v.start)
	trial := d.borrow(p)
	value := p.at(trial)
	failure := d.value(p, trial)
	if ok = failure == nil || failure.needsZone(); failure == nil {
		rank = rankOfScalar(p, value, d.Data[v.start.pos:d.Pos], quoted)
	}
	value.SetZero()
	d.state(p).temporary = trial
	return rank, ok
}

func rankOfScalar(p *plan, value reflect.Value, text []byte, quoted bool) int {
	const dateLength = len(`"2006-01-02"`)
	switch {
	case p.enum && value.Addr().Interface().(enumerated).Known():
		return rankKnown
	case p.enum,
		p.op == opTime && len(text) == dateLength,
		p.op == opDate && len(text) != dateLength,
		p.op == opBytes && base64.StdEncoding.EncodeToString(value.Bytes()) != string(text[1:len(text)-1]):
		return rankLoose
	case p.op == opBytes, (p.op == opFloat || p.op == opDecimal) && !quoted:
		return rankPlain
	}
	return rankNarrow
}

// fitOfObject rules out an object that lacks a required member or contradicts a
// const. A member of the wrong kind only counts for less, as it may yet be read.
func (d *decoder) fitOfObject(m *modelPlan, v surveyed) (f fit, ok bool) {
	missing, further := m.required, false
	var few [2]uint64
	seen := fieldSetFor(m, few[:])
	for _, c := range v.children {
		i, declared := indexOf(m, c.Key)
		if !declared {
			further = true
			if !m.other.plan.elem.content().hasKind(d.child(v, c).kind, m.other.quoted) {
				f[fitCoerced]--
			}
			continue
		}
		if seen.has(i) {
			continue // decoding checks that its value is the same
		}
		seen.add(i)
		field, value := &m.list[i], d.child(v, c)
		if field.needed {
			missing--
		}
		rank, exact := rankAnything, !field.needed || field.plan.takesNull()
		if value.kind != KindNull {
			rank, exact = d.rankOf(field.plan.content(), value, field.quoted)
		}
		if field.constant != "" && (value.kind != KindNull || !exact) {
			if !jsonscan.Equal([]byte(field.constant), d.Data[c.Start:c.End]) {
				return f, false
			}
			f[fitConstants]++
		}
		if exact && d.thorough && (value.kind == KindObject || value.kind == KindArray) {
			var inner fit
			if inner, exact = d.fitOfElement(field.plan, value, field.quoted); exact {
				f.add(inner)
			}
		}
		if !exact {
			f[fitCoerced]++
			continue
		}
		f[fitDeclared]++
		if field.needed {
			f[fitRequired]++
		}
		if rank == rankKnown {
			f[fitKnown]++
		}
		f[fitRank] += rank
	}
	if further && m.closed {
		f[fitAllowed]--
	}
	return f, missing <= 0
}

// takesNull reports whether null is a value of the type, as an element.
func (p *plan) takesNull() bool {
	return p.op == opPointer || p.op == opNullable || p.op == opValue || p.op == opForeign || p.nilable()
}

// fitOfTuple prefers a tuple to a list only for a value with no items to spare.
func (d *decoder) fitOfTuple(m *modelPlan, v surveyed) (f fit, ok bool) {
	if len(v.children) < m.required {
		return f, false
	}
	declared := min(len(v.children), len(m.list))
	for i, c := range v.children[:declared] {
		item, ok := d.fitOfElement(m.list[i].plan, d.child(v, c), m.list[i].quoted)
		if !ok {
			return f, false
		}
		f.add(item)
	}
	if declared == len(v.children) {
		f[fitDeclared] += declared
	}
	rest, ok := d.fitOfElements(m.other.plan.elem, v, v.children[declared:], m.other.quoted)
	f.add(rest)
	return f, ok
}

func (d *decoder) fitOfElements(p *plan, v surveyed, children []jsonscan.Child, quoted bool) (f fit, ok bool) {
	for _, c := range children {
		element, ok := d.fitOfElement(p, d.child(v, c), quoted)
		if !ok {
			return f, false
		}
		f.add(element)
	}
	return f, true
}

// fitOfElement rates a child, whose own children are not yet listed.
func (d *decoder) fitOfElement(p *plan, v surveyed, quoted bool) (f fit, ok bool) {
	if v.kind == KindNull {
		return f, p.takesNull()
	}
	if p = p.content(); p.op != opUnion && !p.structured() {
		return d.fitOf(p, v, quoted)
	}
	at := rating{unionAt{p, v.start.pos}, d.thorough}
	if known, ok := d.fits[at]; ok {
		return known, true
	}
	children := len(d.children)
	defer func() { d.children = d.children[:children] }()
	d.seek(v.start)
	v, err := d.survey()
	if err != nil {
		return f, false
	}
	if p.op != opUnion {
		return d.fitOf(p, v, quoted)
	}

	// A union takes any value, if only as Unknown.
	base, entered := len(d.candidates), len(d.entered)
	d.enter(p, v, noParent, entered)
	if best := d.bestCandidate(base); best >= 0 {
		f = d.candidates[best].fit
	}
	d.candidates, d.entered = d.candidates[:base], d.entered[:entered]
	if len(v.children) > 0 {
		if d.fits == nil {
			d.fits = map[rating]fit{}
		}
		d.fits[at] = f
	}
	return f, true
}
