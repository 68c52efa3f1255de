package codec

import (
	"encoding/base64"
	"reflect"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
	"github.com/sturdy/sturdy/runtime/wire/internal/timetext"
	"github.com/sturdy/sturdy/runtime/wire/internal/unionrule"
)

// jsonValue is a value in the decoder's input whose syntax has been checked. Its methods move
// the decoder. A score only orders the variants; decoding the winner may still fail.
type jsonValue struct {
	d        *decoder
	start    position
	kind     jsonscan.Kind
	children []jsonscan.Child
}

// scan checks the next value and adds its children to d.children. The caller removes them.
func (d *decoder) scan() (v jsonValue, err error) {
	kind := jsonscan.KindOf(d.Peek())
	v = jsonValue{d: d, start: d.here(), kind: kind}
	if !kind.IsNested() {
		return v, d.Skip()
	}
	first := len(d.children)
	d.children, err = d.AppendChildren(d.children)
	v.children = d.children[first:]
	return v, err
}

// child returns a child of v. The child's own children are not listed.
func (v jsonValue) child(c jsonscan.Child) jsonValue {
	return jsonValue{d: v.d, start: position{c.Start, v.start.depth + 1}, kind: jsonscan.KindOf(v.d.Data[c.Start])}
}

func (v jsonValue) Discriminate(union *schema.Model) unionrule.Selection {
	v.d.seek(v.start)
	selected, _ := v.d.readDiscriminator(union) // the syntax has been checked
	return selected
}

func (v jsonValue) Score(t *schema.Type, quoted bool) (s unionrule.Score, ok bool) {
	if !t.IsNested() || !t.IsWrittenAs(v.kind, quoted) {
		s[unionrule.Rank], ok = v.rank(t, quoted)
		return s, ok
	}
	switch t.Kind {
	case schema.Object:
		s, ok = v.scoreObject(t.Model())
	case schema.Tuple:
		s, ok = v.scoreTuple(t.Model())
	case schema.Slice:
		s, ok = v.scoreChildren(v.children, t.Elem, quoted)
	default:
		// A map's values count only toward the rank, so that they never outweigh an object's fields.
		var values unionrule.Score
		values, ok = v.scoreChildren(v.children, t.Elem, quoted)
		for _, count := range values {
			s[unionrule.Rank] += count
		}
	}
	s[unionrule.Rank] += unionrule.RankPlain
	return s, ok
}

// rank returns the rank of v as a t, without looking inside an array or an object.
func (v jsonValue) rank(t *schema.Type, quoted bool) (rank int, ok bool) {
	switch {
	case !t.IsWrittenAs(v.kind, quoted):
		return 0, false
	case t.Kind == schema.Value || t.Kind == schema.Union:
		return unionrule.RankAnything, true
	case t.Kind == schema.Custom:
		return unionrule.RankLoose, true
	case t.IsNested(), t.Known == nil && (t.Kind == schema.String || t.Kind == schema.Bool || t.Kind == schema.Float && !quoted):
		return unionrule.RankPlain, true
	}
	d := v.d
	d.seek(v.start)
	trial := d.cache(t).borrow(t)
	decoded := layout.ValueAt(t, trial)
	failure := d.value(t, trial)
	if ok = failure == nil || timetext.IsZoneError(failure.cause); failure == nil {
		rank = rankScalar(t, decoded, d.Data[v.start.offset:d.Pos], quoted)
	}
	decoded.SetZero()
	d.cache(t).spareValue = trial
	return rank, ok
}

func rankScalar(t *schema.Type, decoded reflect.Value, text []byte, quoted bool) int {
	const dateLength = len(`"2006-01-02"`)
	switch {
	case t.Known != nil && t.Known(decoded):
		return unionrule.RankKnown
	case t.Known != nil,
		t.Kind == schema.Time && len(text) == dateLength,
		t.Kind == schema.Date && len(text) != dateLength,
		t.Kind == schema.Bytes && base64.StdEncoding.EncodeToString(decoded.Bytes()) != string(text[1:len(text)-1]):
		return unionrule.RankLoose
	case t.Kind == schema.Bytes, (t.Kind == schema.Float || t.Kind == schema.Decimal) && !quoted:
		return unionrule.RankPlain
	}
	return unionrule.RankNarrow
}

// scoreObject rules out an object that lacks a required field or contradicts a const. A field of
// the wrong kind only scores less, because the decoder may still be able to convert it.
func (v jsonValue) scoreObject(m *schema.Model) (s unionrule.Score, ok bool) {
	missing, hasUndeclared := m.RequiredCount, false
	var storage [2]uint64
	seen := newFieldSet(m, storage[:])
	for _, c := range v.children {
		child := v.child(c)
		i, declared := schema.FieldIndex(m, c.Key)
		if !declared {
			hasUndeclared = true
			if !m.Extra.Type.Elem.Content().IsWrittenAs(child.kind, m.Extra.Quoted) {
				s[unionrule.Coerced]--
			}
			continue
		}
		if seen.add(i) {
			continue // decoding checks that a repeated key repeats its value
		}
		f := &m.Fields[i]
		if f.Required {
			missing--
		}
		rank, rightKind := unionrule.RankAnything, !f.Required || acceptsNull(f.Type)
		if child.kind != jsonscan.KindNull {
			rank, rightKind = child.rank(f.Type.Content(), f.Quoted)
		}
		if f.Const != "" && (child.kind != jsonscan.KindNull || !rightKind) {
			if !jsonscan.Equal([]byte(f.Const), v.d.Data[c.Start:c.End]) {
				return s, false
			}
			s[unionrule.Constants]++
		}
		if rightKind && v.d.scoreDeeply && child.kind.IsNested() {
			var inner unionrule.Score
			if inner, rightKind = child.scanAndScore(f.Type, f.Quoted); rightKind {
				s.Add(inner)
			}
		}
		if rightKind {
			s.AddField(f, rank)
		} else {
			s[unionrule.Coerced]++
		}
	}
	if hasUndeclared && m.Closed {
		s[unionrule.Allowed]--
	}
	if missing > 0 {
		s[unionrule.Valid] -= missing
		return s, v.d.toleratesAll(m, seen)
	}
	return s, true
}

// acceptsNull reports whether an item or a map value of type t can be null.
func acceptsNull(t *schema.Type) bool {
	return t.IsNilable || t.Kind == schema.Nullable || t.Kind == schema.Value || t.Kind == schema.Custom
}

// scoreTuple lets a tuple beat a list only if the tuple declares all the items of v.
func (v jsonValue) scoreTuple(m *schema.Model) (s unionrule.Score, ok bool) {
	if len(v.children) < m.RequiredCount {
		return s, false
	}
	declared := min(len(v.children), len(m.Fields))
	for i, c := range v.children[:declared] {
		item, ok := v.child(c).scanAndScore(m.Fields[i].Type, m.Fields[i].Quoted)
		if !ok {
			return s, false
		}
		s.Add(item)
	}
	if declared == len(v.children) {
		s[unionrule.Declared] += declared
	}
	rest, ok := v.scoreChildren(v.children[declared:], m.Extra.Type.Elem, m.Extra.Quoted)
	s.Add(rest)
	return s, ok
}

func (v jsonValue) scoreChildren(children []jsonscan.Child, t *schema.Type, quoted bool) (s unionrule.Score, ok bool) {
	for _, c := range children {
		child, ok := v.child(c).scanAndScore(t, quoted)
		if !ok {
			return s, false
		}
		s.Add(child)
	}
	return s, true
}

// scanAndScore is like score, for any type and for a value whose children are not listed yet.
// A union has the score of its best variant, and accepts any value, if only as Unknown.
func (v jsonValue) scanAndScore(t *schema.Type, quoted bool) (s unionrule.Score, ok bool) {
	if v.kind == jsonscan.KindNull {
		return s, acceptsNull(t)
	}
	if t = t.Content(); t.Kind != schema.Union && !t.IsNested() {
		return v.Score(t, quoted)
	}
	if !v.kind.IsNested() || !isRemembered(t, v.start.depth) {
		return v.scoreContent(t, quoted)
	}
	key := scoreKey{valueKey{t, v.start.offset}, v.d.scoreDeeply, quoted}
	known, found := v.d.scores[key]
	if !found {
		known.Score, known.ok = v.scoreContent(t, quoted)
		put(&v.d.scores, key, known)
	}
	return known.Score, known.ok
}

// scoreContent is scanAndScore for a union, an array or an object.
func (v jsonValue) scoreContent(t *schema.Type, quoted bool) (s unionrule.Score, ok bool) {
	d := v.d
	defer d.truncate(d.stackSizes())
	d.seek(v.start)
	v, err := d.scan()
	if err != nil {
		return s, false
	}
	if t.Kind != schema.Union {
		return v.Score(t, quoted)
	}
	first := len(d.Candidates)
	unionrule.Collect(&d.Ranking, v, t, v.Discriminate(t.Model()), unionrule.NoParent, len(d.Entered))
	if best := d.Best(first); best >= 0 {
		s = d.Candidates[best].Score
	}
	return s, true
}
