package naming

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/internal/spelling"
)

// Rename gives symbols the names that the configuration chooses. Each key is an operationId or a
// place. Where a field and its type share a place, the key may start with a kind: "type Tag.unit".
func Rename(c *model.Client, names []tree.Field, report *diag.List) {
	if names == nil {
		return
	}
	byKey := map[string]*model.Symbol{}
	for s := range symbols(c) {
		place := model.ShortPlace(s.place)
		byKey[string(s.kind)+" "+place] = s.Symbol
		if byKey[place] == nil || s.kind == Field {
			byKey[place] = s.Symbol
		}
		if s.kind == Method && s.op.ID != "" && s.Symbol == &s.op.Symbol {
			byKey[s.op.ID], byKey["method "+s.op.ID] = s.Symbol, s.Symbol
		}
	}
	for _, m := range names {
		key := strings.Replace(model.ShortPlace(m.Key), " schemas/", " ", 1)
		switch s := byKey[key]; {
		case s == nil:
			hint := cmp.Or(spelling.Suggest(key, slices.Sorted(maps.Keys(byKey))),
				`; write an operationId, or a place as in the first column of `+LockFile)
			report.Errorf(m.Position(), "%q does not match any symbol of the client%s", m.Key, hint)
		case !isExportedName(m.Value.Text):
			valid := exported(join("", words(m.Value.Text, false)))
			report.Errorf(m.Value.Position(), "%q is not an exported Go name; try %q", m.Value.Text, valid)
		default:
			s.Name = m.Value.Text
		}
	}
}

type lockKey struct {
	kind Kind
	// owner is the Go name of a field's type.
	place, owner string
}

// Restore gives each symbol that has no name yet the name that it has in the lock.
func Restore(c *model.Client, lock *Lock) {
	locked := map[lockKey]string{}
	for _, e := range lock.Entries {
		key, name := lockKey{kind: e.Kind, place: e.Place}, e.Name
		if e.Kind == Field {
			key.owner, name, _ = strings.Cut(name, ".")
		}
		locked[key] = name
	}
	moves := findMoves(c, lock)

	// If the configuration renames a symbol, the names derived from it are not restored, so that
	// they change too.
	renamed := map[*model.Symbol]bool{}
	names := map[*model.Symbol]string{}
	for s := range symbols(c) {
		key := lockKey{kind: s.kind, place: moves.lockedPlace(s)}
		if s.kind == Field {
			key.owner = names[&s.decl.Symbol]
		}
		if s.kind == Field && s.decl.PatchOf != nil && s.decl.Form == model.Union {
			continue // a patch type's variant is named after the original variant
		}
		names[s.Symbol] = locked[key]
		renamed[s.Symbol] = s.Name != "" && s.Name != locked[key]
		delete(locked, key) // if two symbols match this entry, the second gets a new name
	}
	for s, name := range names {
		follows := false
		for base := s.Base; base != nil; base = base.Base {
			follows = follows || renamed[base]
		}
		if s.Name == "" && !follows {
			s.Name = name
		}
	}
}
