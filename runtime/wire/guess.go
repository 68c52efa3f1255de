package wire

import (
	"reflect"
	"slices"
	"unsafe"
)

// telltale is a member that points to one variant of a union of objects.
type telltale struct {
	name    string
	variant *fieldPlan
	// rivals has, for each other variant that takes an object, a member that it
	// requires and this variant does not declare.
	rivals []string
}

// maxGuessed bounds the variants among which telltales are sought, pair by pair.
const maxGuessed = 8

// telltales lists the members that make it worth reading a variant unrated.
func telltales(union *shape, variants []fieldPlan) (list []telltale) {
	var objects []*fieldPlan
	for i := range variants {
		switch v := &variants[i]; {
		case v.plan.op == opPointer && v.plan.elem.op == opObject:
			objects = append(objects, v)
		case v.plan.content().hasKind(KindObject, v.quoted):
			return nil
		}
	}
	if union.by != "" || len(objects) > maxGuessed {
		return nil
	}
	shapeOfVariant := func(v *fieldPlan) *shape { return shapeOf(v.plan.elem.typ) }
	for _, v := range objects {
		own := shapeOfVariant(v)
		// Only the rating checks a const, and only an Extra of Values is looked into.
		usable := own.extra.typ == reflect.TypeFor[Extra]() && !slices.ContainsFunc(own.members, func(m member) bool { return m.constant != "" })
		var rivals []string
		for _, other := range objects {
			if other != v {
				name, found := requiredOnlyBy(shapeOfVariant(other), own)
				rivals, usable = append(rivals, name), usable && found
			}
		}
		for _, m := range own.members {
			shared := func(other *fieldPlan) bool { return other != v && shapeOfVariant(other).member(m.name) != nil }
			if usable && m.required() && !slices.ContainsFunc(objects, shared) {
				list = append(list, telltale{m.name, v, rivals})
			}
		}
	}
	return list
}

// requiredOnlyBy returns a member that s requires and other does not declare.
func requiredOnlyBy(s, other *shape) (name string, found bool) {
	for _, m := range s.members {
		if m.required() && other.member(m.name) == nil {
			return m.name, true
		}
	}
	return "", false
}

// guess reads an object as the variant that its first telltale points to, and keeps
// that if every rival lacks a required member, so that rating would choose the same.
// One wrong guess ends guessing for the document, or each level could double the time.
func (d *decoder) guess(p *plan, dst unsafe.Pointer) bool {
	start := d.here()
	t := d.firstTelltale(p.model().telltales)
	d.seek(start)
	if t == nil {
		return false
	}
	at := unsafe.Add(dst, t.variant.offset)
	if d.peeked('{', t.variant.plan, at) == nil {
		extra := *(*Extra)(unsafe.Add(*(*unsafe.Pointer)(at), t.variant.plan.elem.model().other.offset))
		if extra == nil || !slices.ContainsFunc(t.rivals, func(name string) bool { _, held := extra[name]; return held }) {
			return true
		}
	}
	d.misguessed = true
	p.at(dst).SetZero()
	d.seek(start)
	return false
}

// firstTelltale leaves errors of syntax to the reading that follows.
func (d *decoder) firstTelltale(list []telltale) *telltale {
	for more, _ := d.Open(); more; more, _ = d.Next('}') {
		key, err := d.Key()
		if err != nil {
			return nil
		}
		for i := range list {
			if list[i].name == string(key) {
				return &list[i]
			}
		}
		if d.Skip() != nil {
			return nil
		}
	}
	return nil
}
