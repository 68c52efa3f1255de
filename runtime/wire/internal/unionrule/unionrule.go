// Package unionrule holds the rule that chooses a union's variant, for JSON and for the other formats:
//
//  1. If the union has a discriminator, its value limits which variants are allowed.
//  2. Each allowed variant gets a score. A variant that is a union is replaced by its variants.
//  3. The highest score wins, and among equal scores the variant that is declared first.
package unionrule

import (
	"slices"

	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// subject is a value for which a variant is being chosen: JSON in the codec, or a TextObject.
type subject interface {
	// Discriminate returns the variants of the union that the value's discriminator selects.
	Discriminate(union *schema.Model) Selection
	// Score scores the value as t, which is not a pointer or a union. It reports false if the value
	// cannot be a t. Quoted is the tag option "string".
	Score(t *schema.Type, quoted bool) (Score, bool)
}

// Selection is what the value of a discriminator says. The zero selection allows every variant.
type Selection struct {
	Decides  bool
	Variants []*schema.Field // if empty, the variants that list no values are allowed
}

// Select takes the variants that list the discriminator's value, and applies the fallback.
func Select(union *schema.Model, present bool, listed []*schema.Field) Selection {
	switch {
	case listed != nil || union.Fallbacks == nil:
		return Selection{present, listed}
	case present:
		return Selection{true, union.Fallbacks}
	}
	return Selection{true, union.Fallbacks[:1]}
}

// Allows reports whether the value may be that variant.
func (s Selection) Allows(variant *schema.Field) bool {
	return !s.Decides || slices.Contains(s.Variants, variant) || len(s.Variants) == 0 && variant.When == nil
}

// Score says how well a value matches a type. It is a list of counts, and each count outweighs
// all the later ones.
type Score [scoreCounts]int

// These are the indexes of the counts.
const (
	Valid     = iota // minus one for each missing required field and contradicted const
	Allowed          // minus one for a closed object that has an undeclared field
	Constants        // fields that equal their const, or that name the variant
	Declared         // declared fields with a value of the right kind
	Required         // required fields with a value of the right kind
	Known            // enum fields with a Known value
	Coerced          // declared fields with a value of another kind
	Rank             // the sum of the ranks below
	scoreCounts
)

// A rank says how specifically a type matches a value of the right kind.
const (
	RankAnything = iota // the type accepts any value
	RankLoose           // for example an unknown enum value, or a date where a time is declared
	RankPlain
	RankNarrow // an integer, a time or a date, which a float or a string would also accept
	RankKnown  // a Known enum value
)

func (s *Score) beats(other *Score) bool { return slices.Compare(s[:], other[:]) > 0 }

// Add adds each count of other.
func (s *Score) Add(other Score) {
	for i := range s {
		s[i] += other[i]
	}
}

// AddField counts a declared field that has a value of the right kind.
func (s *Score) AddField(f *schema.Field, rank int) {
	s[Declared]++
	if f.Required {
		s[Required]++
	}
	if rank == RankKnown {
		s[Known]++
	}
	s[Rank] += rank
}

// Ranking holds the candidates for a value. Values nest, so both slices are stacks, and a caller
// removes what it has added.
type Ranking struct {
	Candidates []Candidate
	Entered    []*schema.Type // the unions entered for this value; a union may be its own variant
}

// Candidate is a variant that may hold the value. A variant that is a union is never viable. It
// is listed only as the parent of its own variants.
type Candidate struct {
	Variant  *schema.Field
	Parent   int // an index into Candidates, or NoParent
	Score    Score
	TieBreak Score // set only if Score ties with another candidate's
	Viable   bool  // the value can be this variant, and no attempt to read it has been made
}

// NoParent marks a variant of the outermost union.
const NoParent = -1

// Collect adds the allowed variants of a union, and of the unions among them, with their scores.
// It enters no union that r.Entered[firstEntered:] lists, which ends cycles and loses no candidate.
func Collect[S subject](r *Ranking, value S, union *schema.Type, selected Selection, parent, firstEntered int) {
	r.Entered = append(r.Entered, union)
	variants := union.Model().Fields
	for i := range variants {
		c, t := Candidate{Variant: &variants[i], Parent: parent}, variants[i].Type.Content()
		switch {
		case !selected.Allows(c.Variant):
		case t.Kind != schema.Union:
			if c.Score, c.Viable = value.Score(t, c.Variant.Quoted); c.Viable {
				if len(selected.Variants) > 0 {
					c.Score[Constants]++
				}
				r.Candidates = append(r.Candidates, c)
			}
		case !slices.Contains(r.Entered[firstEntered:], t):
			r.Candidates = append(r.Candidates, c)
			Collect(r, value, t, value.Discriminate(t.Model()), len(r.Candidates)-1, firstEntered)
		}
	}
}

// Best returns the index of the best viable candidate from index first on, or -1.
func (r *Ranking) Best(first int) int {
	best := -1
	for i := first; i < len(r.Candidates); i++ {
		if c := &r.Candidates[i]; c.Viable && (best < 0 || c.beats(&r.Candidates[best])) {
			best = i
		}
	}
	return best
}

func (c *Candidate) beats(other *Candidate) bool {
	return c.Score.beats(&other.Score) || c.Score == other.Score && c.TieBreak.beats(&other.TieBreak)
}
