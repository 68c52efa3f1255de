package spec

import (
	"strings"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// placeKey is the extension that holds the ID of an object's Place, so that the Place can be found
// again after kin-openapi has decoded the object.
const placeKey = "x-sturdy-place"

// Role is the relation of an object to its parent.
type Role string

// The roles. Their values appear in Place.Key, which lock files store, so they must not change.
const (
	RoleSchema          Role = "schemas" // these five roles are components, which have no parent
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

// Place identifies an object by its logical location in the spec, such as "the property unit of the
// schema Tag". Two objects with the same Place are the same object.
type Place struct {
	Parent *Place
	Role   Role
	Name   string
	// Node is the object as it was written, after repairs. Extensions, enums and constants are read
	// from Node, because kin-openapi loses their positions and some digits of large numbers.
	Node *tree.Node
	// source is Node before any repair. References point at source.
	source *tree.Node
	// Part marks an object that has its own Place but its owner's Role, Name and Parent: an item of
	// allOf, or the schema of a parameter or media type.
	Part bool
	// Reference marks a schema that was written as a $ref, and is read as an allOf.
	Reference bool
	// ID is unique, and follows the order in which the objects were read.
	ID int
}

// Position returns where the object starts.
func (p *Place) Position() diag.Position { return p.Node.Position() }

func (p *Place) part() Place {
	return Place{Parent: p.Parent, Role: p.Role, Name: p.Name, Part: true}
}

// Child returns a place under p for something that has no node of its own.
func (p *Place) Child(role Role, name string) *Place {
	return &Place{Parent: p, Role: role, Name: name, Node: p.Node}
}

// Key returns the place as text, such as "schemas/Tag.unit" or "GET /tags query:sort[]". The text
// stays the same when the spec is reordered or converted from Swagger 2.0 to OpenAPI 3.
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
