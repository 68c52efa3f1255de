package lower

import (
	"strings"
	"unicode"

	"github.com/sturdy/sturdy/generator/internal/spec"
)

// requiredKeys returns the names that an object requires and no property declares.
// They stay in Extra and are checked there. A field would have to change its type
// once the spec declared the property.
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
			if meant = spellings[spelling]; meant != "" {
				break
			}
		}
		switch {
		case meant != "":
			l.report.Warnf(at.Position(), "required name %q looks like a misspelling of the property %q; it is ignored", name, meant)
		case m.has(forbidsOtherFields) && !m.has(hasValues):
			l.report.Warnf(at.Position(), "required name %q is no property, and the object allows no other fields; it is ignored", name)
		default:
			keys = append(keys, name)
		}
	}
	return keys
}

// declaredByBranches returns the names that are required beside a choice and that one
// of its branches declares. Specs list there what any branch needs, and not what all do.
func (l *lowerer) declaredByBranches(m *merged) map[string]bool {
	names := map[string]bool{}
	for _, s := range m.parts {
		if len(m.chosen) == 0 || !hasRequired(s) {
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

// requiresKeysOfAll reports whether the schema around a choice requires a name that
// nothing declares. A list that mixes the names of several branches is not believed.
func (l *lowerer) requiresKeysOfAll(outer *merged, common map[string][]*schema, branches []*merged) bool {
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

// propertySpellings maps the ways to misspell each property to its name. A property
// that is itself required was not meant by another entry with other letters.
func propertySpellings(properties map[string][]*schema, required map[string]bool) map[string]string {
	spellings := map[string]string{}
	for _, name := range sortedKeys(properties) {
		spellings[foldName(name)] = name
		if !required[name] {
			for _, spelling := range misspellings(name) {
				spellings[spelling] = name
			}
		}
	}
	return spellings
}

// misspellings returns a name without its case and punctuation and, if it is long,
// also without each one of its letters. Two names that differ by one letter, or by a
// swap of two, then have a spelling in common. Short names often differ so on purpose.
func misspellings(name string) []string {
	const shortest, longest = 9, 64
	folded := foldName(name)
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

// foldName gives task_id, taskId and Task-ID one spelling.
func foldName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}
