package spec

import (
	"strings"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// placeKey is the extension through which an object of the clean tree finds its
// Place again after kin-openapi has read it.
const placeKey = "x-sturdy-place"

// Role is what an object is to its parent.
type Role string

// The roles. Their values appear in keys, which lock files store.
const (
	RoleSchema          Role = "schemas" // the five kinds of component have no parent
	RoleSharedParameter Role = "parameters"
	RoleSharedBody      Role = "requestBodies"
	RoleSharedResponse  Role = "responses"
	RoleSharedHeader    Role = "headers"

	RolePath      Role = "paths"
	RoleOperation Role = "method"
	RoleParameter Role = "in"
	RoleBody      Role = "body"
	RoleResponse  Role = "status"
	RoleMedia     Role = "media"
	RoleHeader    Role = "header"
	RoleProperty  Role = "property"
	RoleItems     Role = "items"
	RoleValues    Role = "values"
	RoleVariant   Role = "variant"
	RoleContent   Role = "content"
	RoleScheme    Role = "securitySchemes"
)

// Place is where an object stands in the description. Two objects with the same
// Place are the same object. A member of allOf, and the schema of a parameter or
// media type, has a Place of its own with the Role, Name and Parent of its owner.
type Place struct {
	Parent *Place
	Role   Role
	Name   string
	// Node is the object as it was written. Extensions, enums and constants are read
	// from it, since kin-openapi keeps neither their positions nor all their digits.
	Node *tree.Node
	// source is Node before any repair, which is what references lead to.
	source *tree.Node
	// Part marks an object that has its owner's Role, Name and Parent.
	Part bool
	// Reference marks a schema that was written as a $ref, and is read as an allOf.
	Reference bool
	// ID orders places, and is unique.
	ID int
}

// Position is where the object starts.
func (p *Place) Position() diag.Position { return p.Node.Position() }

func (p *Place) part() Place {
	return Place{Parent: p.Parent, Role: p.Role, Name: p.Name, Part: true}
}

// Child returns the place of a part of the object that has no node of its own.
func (p *Place) Child(role Role, name string) *Place {
	return &Place{Parent: p, Role: role, Name: name, Node: p.Node}
}

// Key spells the place in a way that survives reordering of the description and
// a change from Swagger 2.0 to OpenAPI 3: schemas/Tag.unit, or
// "GET /tags query:sort[]".
func (p *Place) Key() string {
	if p.Parent == nil {
		if p.Role == RolePath {
			return p.Name
		}
		return string(p.Role) + "/" + p.Name
	}
	parent := p.Parent.Key()
	switch p.Role {
	case RoleOperation:
		return strings.ToUpper(p.Name) + " " + parent
	case RoleProperty:
		return parent + "." + p.Name
	case RoleItems:
		return parent + "[" + p.Name + "]"
	case RoleValues:
		return parent + "{" + p.Name + "}"
	case RoleVariant:
		return parent + "|" + p.Name
	case RoleBody, RoleContent:
		return parent + " " + string(p.Role)
	case RoleHeader:
		return parent + " header:" + p.Name
	case RoleMedia:
		if p.Name == "application/json" {
			return parent
		}
	}
	return parent + " " + p.Name
}
