package wire

import (
	"reflect"
	"slices"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
)

// A hint names the only variant of a union that can fit a value, so that the value can
// be read without rating it first.
type hint struct {
	variant *fieldPlan
	// unless has a member for each rival that the hint itself does not rule out. The
	// rival requires it, and variant does not declare it.
	unless []string
}

// A telltale is a member that gives a hint by being there, or by its value as JSON.
type telltale struct {
	hint
	byValue map[string]*hint
}

// soleVariants returns for each kind the variant that has no rival for it.
func soleVariants(union *shape, variants []fieldPlan) (sole [KindObject + 1]hint) {
	for kind := KindBool; kind <= KindObject; kind++ {
		rivals := 0
		for i := range variants {
			v := &variants[i]
			if p := v.plan.content(); p.hasKind(kind, v.quoted) {
				// Only a rating tells the numbers in a list from those in strings.
				if rivals++; p.op != opUnion && (kind < KindArray || !v.quoted) {
					sole[kind].variant = v
				}
			}
		}
		if rivals > 1 || kind == KindObject && union.by != "" {
			sole[kind].variant = nil
		}
	}
	return sole
}

// maxTold bounds the variants among which telltales are sought, pair by pair.
const maxTold = 128

// telltales returns those of a union, by name.
func telltales(union *shape, variants []fieldPlan) map[string]*telltale {
	var objects []*fieldPlan
	for i := range variants {
		switch v := &variants[i]; {
		case v.plan.op == opPointer && v.plan.elem.op == opObject:
			objects = append(objects, v)
		case v.plan.content().hasKind(KindObject, v.quoted):
			return nil
		}
	}
	if union.by != "" || len(objects) < 2 || len(objects) > maxTold {
		return nil
	}
	shapes, declarers := make([]*shape, len(objects)), map[string]int{}
	for i, v := range objects {
		shapes[i] = shapeOf(v.plan.elem.typ)
		for _, m := range shapes[i].members {
			declarers[m.name]++
		}
	}
	found := map[string]*telltale{}
	for i, own := range shapes {
		rivals := slices.Delete(slices.Clone(shapes), i, i+1)
		unless, apart := tellApart(own, rivals)
		for _, m := range own.members {
			if m.required() && declarers[m.name] == 1 && apart {
				found[m.name] = &telltale{hint: hint{objects[i], unless}}
			} else if m.constant == "" || m.constant == "null" {
				continue
			} else if unless, apart := tellApart(own, agreeing(rivals, m)); apart {
				if found[m.name] == nil {
					found[m.name] = &telltale{byValue: map[string]*hint{}}
				}
				found[m.name].byValue[m.constant] = &hint{objects[i], unless}
			}
		}
	}
	if len(found) == 0 {
		return nil
	}
	return found
}

// agreeing returns the rivals that do not give m another const.
func agreeing(rivals []*shape, m member) []*shape {
	return slices.DeleteFunc(slices.Clone(rivals), func(rival *shape) bool {
		theirs := rival.member(m.name)
		return theirs != nil && theirs.constant != "" && !jsonscan.Equal([]byte(theirs.constant), []byte(m.constant))
	})
}

// tellApart returns for each rival a member that it requires and own does not declare.
// Only an Extra of Values is looked into for them.
func tellApart(own *shape, rivals []*shape) (names []string, apart bool) {
	for _, rival := range rivals {
		i := slices.IndexFunc(rival.members, func(m member) bool { return m.required() && own.member(m.name) == nil })
		if i < 0 || own.extra.typ != reflect.TypeFor[Extra]() {
			return nil, false
		}
		names = append(names, rival.members[i].name)
	}
	return names, true
}
