package lower

import (
	"cmp"

	"github.com/sturdy/sturdy/generator/internal/spec"
	"github.com/sturdy/sturdy/internal/spelling"
)

// requiredKeys returns the names that an object requires but no property declares. They stay in
// Extra, because a generated field would change its type once the spec declared the property.
func (l *lowerer) requiredKeys(at *spec.Place, m *merged, required map[string]bool, properties map[string][]*schema) []string {
	var keys []string
	var spellings map[string]string
	var inBranches map[string]bool
	for _, name := range sortedKeys(required) {
		if properties[name] != nil {
			continue
		}
		if spellings == nil {
			spellings, inBranches = propertySpellings(properties, required), l.declaredByBranches(m)
		}
		if inBranches[name] {
			continue
		}
		meant := ""
		for _, spelling := range misspellings(name) {
			meant = cmp.Or(meant, spellings[spelling])
		}
		switch {
		case meant != "":
			l.report.Warnf(at.Position(), "required name %q looks like a misspelling of the property %q; it is ignored", name, meant)
		case m.has(forbidsOtherFields) && !m.has(hasMapValues):
			l.report.Warnf(at.Position(), "required name %q is not a property, and the object allows no other fields; it is ignored", name)
		default:
			keys = append(keys, name)
		}
	}
	return keys
}

// declaredByBranches returns the names that are required next to a oneOf or anyOf and are declared
// by one of its branches. Specs list there what any branch requires, not what all branches require.
func (l *lowerer) declaredByBranches(m *merged) map[string]bool {
	names := map[string]bool{}
	for _, s := range m.parts {
		if len(m.selected) == 0 || !hasRequired(s) {
			continue
		}
		for _, c := range l.compositionOf(s).choices {
			for _, branch := range c.branches {
				declared := l.merge(branch).properties()
				for _, name := range s.Required {
					names[name] = names[name] || declared[name] != nil
				}
			}
		}
	}
	return names
}

// requiresUndeclaredKey reports whether the schema around a choice requires a name that nothing
// declares. It ignores a "required" list that mixes the properties of different branches.
func (l *lowerer) requiresUndeclaredKey(outer *merged, common map[string][]*schema, branches []*merged) bool {
	if !outer.has(hasRequired) {
		return false
	}
	declarers := map[string]int{}
	for _, b := range branches {
		if len(b.choices) > 0 {
			return false
		}
		for name := range b.properties() {
			declarers[name]++
		}
	}
	found := false
	for _, s := range outer.parts {
		for _, name := range s.Required {
			switch {
			case common[name] != nil || declarers[name] == len(branches) || l.discriminatesBy(outer, name):
			case declarers[name] > 0:
				return false
			default:
				found = true
			}
		}
	}
	return found
}

func forbidsOtherFields(s *schema) bool {
	return s.AdditionalProperties.Has != nil && !*s.AdditionalProperties.Has
}

// propertySpellings maps the possible misspellings of each property to its name. A property that is
// itself required is already listed correctly, so only its case and punctuation may differ.
func propertySpellings(properties map[string][]*schema, required map[string]bool) map[string]string {
	spellings := map[string]string{}
	for _, name := range sortedKeys(properties) {
		spellings[spelling.Fold(name)] = name
		if !required[name] {
			for _, spelling := range misspellings(name) {
				spellings[spelling] = name
			}
		}
	}
	return spellings
}

// misspellings returns a name without case and punctuation and, if it is long, each form of it with
// one letter removed. Two names that differ by one letter or one swap then have a form in common.
// Short names are exempt, because they often differ by one letter on purpose.
func misspellings(name string) []string {
	const shortest, longest = 9, 64
	folded := spelling.Fold(name)
	all := []string{folded}
	if len(folded) >= shortest && len(folded) <= longest {
		for i := range len(folded) {
			if folded[i] >= 'a' && folded[i] <= 'z' {
				all = append(all, folded[:i]+folded[i+1:])
			}
		}
	}
	return all
}
