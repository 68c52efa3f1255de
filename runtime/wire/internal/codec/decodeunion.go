package codec

import (
	"slices"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
	"github.com/sturdy/sturdy/runtime/wire/internal/timetext"
	"github.com/sturdy/sturdy/runtime/wire/internal/unionrule"
)

// unionState is the part of a decoder that reads unions.
type unionState struct {
	unionrule.Ranking
	children    []jsonscan.Child // a stack of the children of the values that are being scored
	scoreDeeply bool             // an object's unionrule.Score includes the arrays and objects in its fields

	scores map[scoreKey]knownScore // see isRemembered

	hintFailed bool // see tryHint
	hintDepth  int  // how many calls of tryHint are in progress
	// readLoosely is set when the decoder accepts something that scoring might rule out: a value
	// of another kind than its type, a tuple, or an object that contradicts a const.
	readLoosely bool
}

type scoreKey struct {
	valueKey
	deep, quoted bool
}

type knownScore struct {
	unionrule.Score
	ok bool
}

// stackSizes records the length of each stack, for truncate to return to.
type stackSizes struct{ candidates, entered, children int }

func (u *unionState) stackSizes() stackSizes {
	return stackSizes{len(u.Candidates), len(u.Entered), len(u.children)}
}

func (u *unionState) truncate(to stackSizes) {
	u.Candidates, u.Entered, u.children = u.Candidates[:to.candidates], u.Entered[:to.entered], u.children[:to.children]
}

func (u *unionState) reset() {
	u.scores, u.hintFailed = nil, false
	if cap(u.children) > 64 {
		u.children = nil
	}
	clear(u.children[:cap(u.children)]) // the keys point into the input
}

// put stores a value in a map that may be nil.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}

func (d *decoder) union(t *schema.Type, dst unsafe.Pointer) *pathError {
	readLoosely := d.readLoosely
	done, failure := d.tryHint(t, dst)
	if !done {
		sizes := d.stackSizes()
		failure = d.chosenVariant(t, dst, sizes.entered)
		d.truncate(sizes)
	}
	d.readLoosely = readLoosely // scoring never rules out a union, whatever it holds
	return failure
}

// chosenVariant reads the variant that package unionrule chooses. If a discriminator selects
// exactly one variant, nothing needs a score, and an error in that variant is final.
func (d *decoder) chosenVariant(union *schema.Type, dst unsafe.Pointer, firstEntered int) *pathError {
	selected, failure := d.readDiscriminator(union.Model())
	if failure != nil {
		return failure
	}
	if len(selected.Variants) == 1 {
		variant := selected.Variants[0]
		inner := variant.Type.Content()
		if inner.Kind != schema.Union {
			return d.value(variant.Type, unsafe.Add(dst, variant.Offset))
		}
		if d.Entered = append(d.Entered, union); !slices.Contains(d.Entered[firstEntered:], inner) {
			return d.chosenVariant(inner, allocateUnion(variant, dst), firstEntered)
		}
	}
	return d.bestVariant(union, dst, selected, firstEntered)
}

// readDiscriminator looks ahead for the union's discriminator. It does not move.
func (d *decoder) readDiscriminator(union *schema.Model) (unionrule.Selection, *pathError) {
	if union.Discriminator == "" || d.Peek() != '{' {
		return unionrule.Selection{}, nil
	}
	start := d.here()
	found, err := d.Find(union.Discriminator)
	if failure := d.check(err); failure.isSyntax() {
		return unionrule.Selection{}, failure
	}
	var listed []*schema.Field
	first := d.Peek()
	if found = found && first != 'n'; found {
		if value, failure := d.scalarText(first); failure == nil {
			listed = union.ByValue[string(value)]
		}
	}
	d.seek(start)
	return unionrule.Select(union, found, listed), nil
}

// bestVariant tries the candidates from the best score down, and reads the value into Unknown if
// all fail. A time that lacks only its zone is an error, so that a missing TimeZone is noticed.
func (d *decoder) bestVariant(union *schema.Type, dst unsafe.Pointer, selected unionrule.Selection, firstEntered int) *pathError {
	first, firstChild := len(d.Candidates), len(d.children)
	v, err := d.scan()
	if err == nil {
		unionrule.Collect(&d.Ranking, v, union, selected, unionrule.NoParent, firstEntered)
		d.breakTie(v, first)
	} else if failure := d.check(err); failure.isSyntax() {
		return failure
	}
	d.children = d.children[:firstChild]

	for {
		d.seek(v.start)
		best := d.Best(first)
		if best < 0 {
			return d.raw((**RawValue)(unsafe.Add(dst, union.Model().Extra.Offset)))
		}
		d.Candidates[best].Viable = false
		variant := d.Candidates[best].Variant
		failure := d.tryVariant(variant.Type, unsafe.Add(d.unionOf(best, dst), variant.Offset))
		if failure == nil || failure.isSyntax() || timetext.IsZoneError(failure.cause) && d.isTrial() {
			return failure
		}
		if layout.ValueAt(union, dst).SetZero(); timetext.IsZoneError(failure.cause) {
			d.seek(v.start) // read the variant again, this time to record its mismatches
			return d.value(variant.Type, unsafe.Add(d.unionOf(best, dst), variant.Offset))
		}
	}
}

// breakTie scores the contents of v's fields if several candidates share the best score. That
// reads all of v once for each of them, so it is done only for a tie.
func (d *decoder) breakTie(v jsonValue, first int) {
	best := d.Best(first)
	if best < 0 || len(v.children) == 0 {
		return
	}
	ties := func(c unionrule.Candidate) bool { return c.Viable && c.Score == d.Candidates[best].Score }
	if !slices.ContainsFunc(d.Candidates[best+1:], ties) {
		return
	}
	d.scoreDeeply = true
	for i := best; i < len(d.Candidates); i++ {
		if c := d.Candidates[i]; ties(c) {
			deep, _ := v.Score(c.Variant.Type.Content(), c.Variant.Quoted) // c is known to be viable
			d.Candidates[i].TieBreak = deep
		}
	}
	d.scoreDeeply = false
}

// unionOf returns the union that a candidate is a field of, allocating any unions in between.
func (d *decoder) unionOf(index int, outermost unsafe.Pointer) unsafe.Pointer {
	parent := d.Candidates[index].Parent
	if parent == unionrule.NoParent {
		return outermost
	}
	return allocateUnion(d.Candidates[parent].Variant, d.unionOf(parent, outermost))
}

// allocateUnion sets a variant that is itself a union to a new zero value, and returns that value.
func allocateUnion(variant *schema.Field, outer unsafe.Pointer) unsafe.Pointer {
	dst := unsafe.Add(outer, variant.Offset)
	for t := variant.Type; t.Kind != schema.Union; t = t.Elem {
		pointer := (*unsafe.Pointer)(dst)
		*pointer = layout.New(t.Elem)
		dst = *pointer
	}
	return dst
}
