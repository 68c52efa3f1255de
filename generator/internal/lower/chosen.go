package lower

import (
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/internal/spelling"
)

// chosenType is an entry under types in the configuration: x-go-type for a file
// that nobody may edit.
type chosenType struct {
	tree.Field
	typ  *model.Type
	used bool
}

func (l *lowerer) readChosenTypes() {
	for _, m := range l.doc.Options.Types {
		t := GoType(m.Value.Text)
		if t == nil {
			l.report.Errorf(m.Value.Position(), "%q is no type that can be used here; write a built-in one, wire.Value, wire.Decimal, or an import path and a name such as net/netip.Addr", m.Value.Text)
		}
		if l.chosen == nil {
			l.chosen, l.placeKeys = map[string]*chosenType{}, map[string]bool{}
		}
		l.chosen[model.ShortPlace(m.Key)] = &chosenType{Field: m, typ: t}
	}
}

// chosenType returns the type chosen for a place, or for the schema that stands there.
func (l *lowerer) chosenType(at *spec.Place, m *merged) *model.Type {
	if l.chosen == nil {
		return nil
	}
	places := []*spec.Place{at}
	for _, s := range slices.Backward(m.parts) {
		places = append(places, l.place(s))
		if l.hasShape(s) || l.isSubtype(s) { // a subtype does not take its base's type
			break
		}
	}
	for _, p := range places {
		key := model.ShortPlace(p.Key())
		if l.placeKeys[key] = true; l.chosen[key] != nil {
			l.chosen[key].used = true
			return l.chosen[key].typ
		}
	}
	return nil
}

func (l *lowerer) checkChosenTypes() {
	for key, c := range l.chosen {
		if !c.used {
			hint := spelling.Suggest(key, sortedKeys(l.placeKeys))
			if hint == "" && !strings.Contains(key, " ") {
				hint = `; write the description's names, such as "Tag" or "Tag.unit"`
			}
			l.report.Errorf(c.Position(), "%q is no place in the client's schemas%s", c.Key, hint)
		}
	}
}
