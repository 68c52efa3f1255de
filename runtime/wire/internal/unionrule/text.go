package unionrule

import (
	"cmp"

	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// TextObject is an object in XML, a form or a multipart body. The names and types of its fields
// depend on the variant, so a variant has to be chosen before it is converted to or from JSON.
type TextObject struct {
	Len int // how many fields it has
	// Match reports whether field i of the object is the declared field f, and returns its text.
	Match func(i int, f *schema.Field) (text []byte, ok bool)

	ignoreDiscriminators bool
}

// ChooseModel returns the object or map, of those that the target accepts, that o matches best.
// It returns one even if none matches, so that the decoder gets to report the mismatch.
func (o TextObject) ChooseModel(target *schema.Accepts) *schema.Model {
	switch len(target.Objects) {
	case 0:
		return schema.AnyObject
	case 1:
		return target.Objects[0]
	}
	var r Ranking
	union := target.Type.Content()
	Collect(&r, o, union, o.Discriminate(union.Model()), NoParent, 0)
	if best := r.Best(0); best >= 0 {
		return r.Candidates[best].Variant.Type.Content().Model()
	}
	o.ignoreDiscriminators = true // they allow no variant
	return o.ChooseModel(target)
}

// find returns how many of o's fields match f, and the text of the first.
func (o TextObject) find(f *schema.Field) (first []byte, count int) {
	for i := o.Len - 1; i >= 0; i-- {
		if text, ok := o.Match(i, f); ok {
			first, count = text, count+1
		}
	}
	return first, count
}

// Discriminate looks for the discriminator under the name that any of the variants gives it.
func (o TextObject) Discriminate(union *schema.Model) Selection {
	if union.Discriminator == "" || o.ignoreDiscriminators {
		return Selection{}
	}
	undeclared := &schema.Field{Name: union.Discriminator, XMLName: union.Discriminator}
	for _, m := range union.Type.Accepts().Objects {
		if text, count := o.find(cmp.Or(m.Field(union.Discriminator), undeclared)); count > 0 {
			return Select(union, true, union.ByValue[string(text)])
		}
	}
	return Select(union, false, nil)
}

// Score counts every field as being of the right kind, since text has no kinds.
func (o TextObject) Score(t *schema.Type, _ bool) (s Score, ok bool) {
	if t.Kind != schema.Object && t.Kind != schema.Map {
		return s, false
	}
	m, declared := t.Model(), 0
	for i := range m.Fields {
		f := &m.Fields[i]
		text, count := o.find(f)
		declared += count
		switch found := count > 0; {
		case found && f.Const == "":
			s.AddField(f, RankPlain)
		case found && (f.Const == string(text) || f.Const == `"`+string(text)+`"`):
			s.AddField(f, RankPlain)
			s[Constants]++
		// A request leaves out readonly fields, and an empty list leaves no trace in XML or a form.
		case found || f.Required && !f.ReadOnly && !f.Type.Accepts().OnlyList():
			s[Valid]--
		}
	}
	if m.Closed && declared < o.Len {
		s[Allowed]--
	}
	return s, true
}
