package changes

import "github.com/sturdy/sturdy/generator/internal/naming"

// unmatchedField is a field of a request or a response that only one of the clients has.
type unmatchedField struct {
	pair
	use *use
}

// findLikelyRenames looks for a new field that takes the place of a removed one: a field of the same
// name elsewhere in the operation, or the only new field of the same Go type in the same struct.
// A spec does not say that a field was renamed, so this is a guess. It only adds to the report of
// the removal, which is breaking in any case.
func (c *comparison) findLikelyRenames() {
	type byName struct {
		operation pair
		direction direction
		name      string
	}
	type byType struct {
		use    *use
		goType string
	}
	moved, renamed := map[byName]*symbol{}, map[byType][]*symbol{}
	keys := func(field *symbol, u *use) (byName, byType) {
		return byName{u.operation, u.direction, field.shortName()}, byType{u, unwrap(field.Type)}
	}
	for _, f := range c.unmatched {
		if f.now != nil {
			name, goType := keys(f.now, f.use)
			moved[name], renamed[goType] = f.now, append(renamed[goType], f.now)
		}
	}
	for _, f := range c.unmatched {
		if f.old == nil || hasVariants(f.old.owner) || f.use.direction == inRequest && f.old.has(naming.FactReadOnly) {
			continue
		}
		name, goType := keys(f.old, f.use)
		successor := moved[name]
		if successor == nil && len(renamed[goType]) == 1 {
			successor = renamed[goType][0]
		}
		if successor != nil && !f.use.isReplacement() {
			f.use.breaks(c.reportType(f.pair), breaksOlderServers, "if "+successor.Name+" replaces it, an older server knows only the old one")
		}
	}
}
