// Package edm writes values of OData's primitive types in the forms that each version of OData
// gives them: as literals in a URL, and in JSON where that differs from ordinary JSON. It imports
// only the standard library.
package edm

import (
	"strconv"
	"strings"
)

// Version is a version of OData.
type Version int

// The versions. Version 3 is spoken as version 2.
const (
	V2 Version = 2
	V4 Version = 4
)

// Type is a type of the Entity Data Model, with the facets that affect how its values are written.
type Type struct {
	// Name is a primitive type without its namespace, such as Guid, or the qualified name of an enum.
	Name string
	// Precision is the number of decimal places in the seconds of a time, or -1 if it is not declared.
	Precision int
	// DateOnly marks an Edm.DateTime of which SAP keeps only the date.
	DateOnly bool
}

// ParseType reads a type as generated code spells it: Guid, DateTimeOffset:7 or DateTime:date.
func ParseType(text string) Type {
	name, facet, _ := strings.Cut(text, ":")
	t := Type{Name: name, Precision: -1, DateOnly: facet == "date"}
	if digits, err := strconv.Atoi(facet); err == nil && digits >= 0 {
		t.Precision = digits
	}
	return t
}

// IsEnum reports whether t is an enum.
func (t Type) IsEnum() bool { return strings.Contains(t.Name, ".") }

// IsTime reports whether the values of t are instants.
func (t Type) IsTime() bool { return t.Name == "DateTime" || t.Name == "DateTimeOffset" }
