package codec

import (
	"slices"

	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// This file holds the rule that chooses a union's variant, for JSON and for the other formats:
//
//  1. If the union has a discriminator, its value limits which variants are allowed.
//  2. Each allowed variant gets a score. A variant that is a union is replaced by its variants.
//  3. The highest score wins, and among equal scores the variant that is declared first.

// subject is a value for which a variant is being chosen: a jsonValue or a TextObject.
type subject interface {
	// discriminate returns the variants of the union that the value's discriminator selects.
	discriminate(union *schema.Model) selection
	// score scores the value as t, which is not a pointer or a union. It reports false if the value
	// cannot be a t. Quoted is the tag option "string".
	score(t *schema.Type, quoted bool) (score, bool)
}

// selection is what the value of a discriminator says. The zero selection allows every variant.
type selection struct {
	decides  bool
	variants []*schema.Field // if empty, the variants that list no values are allowed
}

// selectVariants takes the variants that list the discriminator's value, and applies the fallback.
func selectVariants(union *schema.Model, present bool, listed []*schema.Field) selection {
	switch {
	case listed != nil || union.Fallbacks == nil:
		return selection{present, listed}
	case present:
		return selection{true, union.Fallbacks}
	}
	return selection{true, union.Fallbacks[:1]}
}

func (s selection) allows(variant *schema.Field) bool {
	return !s.decides || slices.Contains(s.variants, variant) || len(s.variants) == 0 && variant.When == nil
}

// score says how well a value matches a type. It is a list of counts, and each count outweighs
// all the later ones.
type score [scoreCounts]int

const (
	scoreValid     = iota // minus one for each missing required field and contradicted const
	scoreAllowed          // minus one for a closed object that has an undeclared field
	scoreConstants        // fields that equal their const, or that name the variant
	scoreDeclared         // declared fields with a value of the right kind
	scoreRequired         // required fields with a value of the right kind
	scoreKnown            // enum fields with a Known value
	scoreCoerced          // declared fields with a value of another kind
	scoreRank             // the sum of the ranks below
	scoreCounts
)

// A rank says how specifically a type matches a value of the right kind.
const (
	rankAnything = iota // the type accepts any value
	rankLoose           // for example an unknown enum value, or a date where a time is declared
	rankPlain
	rankNarrow // an integer, a time or a date, which a float or a string would also accept
	rankKnown  // a Known enum value
)

func (s *score) beats(other *score) bool { return slices.Compare(s[:], other[:]) > 0 }

func (s *score) add(other score) {
	for i := range s {
		s[i] += other[i]
	}
}

// addField counts a declared field that has a value of the right kind.
func (s *score) addField(f *schema.Field, rank int) {
	s[scoreDeclared]++
	if f.Required {
		s[scoreRequired]++
	}
	if rank == rankKnown {
		s[scoreKnown]++
	}
	s[scoreRank] += rank
}

// ranking holds the candidates for a value. Values nest, so both slices are stacks, and a caller
// removes what it has added.
type ranking struct {
	candidates []candidate
	entered    []*schema.Type // the unions entered for this value; a union may be its own variant
}

// candidate is a variant that may hold the value. A variant that is a union is never viable. It
// is listed only as the parent of its own variants.
type candidate struct {
	variant  *schema.Field
	parent   int // an index into candidates, or noParent
	score    score
	tieBreak score // set only if score ties with another candidate's
	viable   bool  // the value can be this variant, and no attempt to read it has been made
}

const noParent = -1

// collect adds the allowed variants of a union, and of the unions among them, with their scores.
// It enters no union that r.entered[firstEntered:] lists, which ends cycles and loses no candidate.
func collect[S subject](r *ranking, value S, union *schema.Type, selected selection, parent, firstEntered int) {
	r.entered = append(r.entered, union)
	variants := union.Model().Fields
	for i := range variants {
		c, t := candidate{variant: &variants[i], parent: parent}, variants[i].Type.Content()
		switch {
		case !selected.allows(c.variant):
		case t.Kind != schema.Union:
			if c.score, c.viable = value.score(t, c.variant.Quoted); c.viable {
				if len(selected.variants) > 0 {
					c.score[scoreConstants]++
				}
				r.candidates = append(r.candidates, c)
			}
		case !slices.Contains(r.entered[firstEntered:], t):
			r.candidates = append(r.candidates, c)
			collect(r, value, t, value.discriminate(t.Model()), len(r.candidates)-1, firstEntered)
		}
	}
}

// best returns the index of the best viable candidate from index first on, or -1.
func (r *ranking) best(first int) int {
	best := -1
	for i := first; i < len(r.candidates); i++ {
		if c := &r.candidates[i]; c.viable && (best < 0 || c.beats(&r.candidates[best])) {
			best = i
		}
	}
	return best
}

func (c *candidate) beats(other *candidate) bool {
	return c.score.beats(&other.score) || c.score == other.score && c.tieBreak.beats(&other.tieBreak)
}
