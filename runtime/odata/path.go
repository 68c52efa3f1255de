package odata

import (
	"slices"
	"strings"

	"github.com/sturdy/sturdy/runtime/internal/edm"
)

// Version is a version of OData. Only generated code uses it.
type Version = edm.Version

// The versions.
const (
	V2 = edm.V2
	V4 = edm.V4
)

// navigationType is what generated code gives as the type of a navigation property.
const navigationType = "Entity"

// Path leads from an entity to one of its properties. Generated Properties types embed it. It has
// no exported methods, because those would compete with the names of properties.
type Path struct{ last *segment }

// A segment is a property, or the variable of a lambda.
type segment struct {
	parent  *segment
	name    string
	version Version
	edmType string
}

// Member is a property of any kind: primitive, complex, navigation or collection.
type Member interface{ memberPath() Path }

func (p Path) memberPath() Path { return p }

func (p *Path) setPath(to Path) { *p = to }

// Child returns a property of the value at parent, as the type M. Only generated code calls it.
//
//go:noinline
func Child[M Member](parent Path, version Version, name, edmType string) M {
	return memberAt[M](&segment{parent.last, name, version, edmType})
}

func memberAt[M Member](last *segment) (member M) {
	any(&member).(interface{ setPath(Path) }).setPath(Path{last})
	return member
}

// segments returns the path from its start.
func (p Path) segments() (all []*segment) {
	for s := p.last; s != nil; s = s.parent {
		all = append(all, s)
	}
	slices.Reverse(all)
	return all
}

func (p Path) text() string {
	if p.last == nil {
		return invalid("a property is needed here; call a method of the Properties type")
	}
	var names []string
	for _, s := range p.segments() {
		names = append(names, s.name)
	}
	return strings.Join(names, "/")
}

func (p Path) version() Version {
	if p.last == nil {
		return V4
	}
	return p.last.version
}

func (s *segment) isNavigation() bool { return s.edmType == navigationType }
