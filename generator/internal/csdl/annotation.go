package csdl

import (
	"cmp"
	"slices"
	"strings"
)

// The vocabularies whose terms are read, by the last word of their namespace before its version.
const (
	core         = "Core"
	capabilities = "Capabilities"
	common       = "Common"
)

// annotation returns the annotation of an element with a term that has no qualifier, or nil. It may
// be inside the element, or in an Annotations element that targets it.
func (x *index) annotation(e *element, vocabulary, term string) *element {
	if e == nil {
		return nil
	}
	for _, holder := range append([]*element{e}, x.annotations[x.targetPath(e)]...) {
		for _, a := range holder.Children {
			if a.Name == "Annotation" && simpleName(a.Attr("Term")) == term && a.Attr("Qualifier") == "" && holder.Attr("Qualifier") == "" &&
				slices.Contains(strings.Split(x.resolveAliases(a.Attr("Term")), "."), vocabulary) {
				return a
			}
		}
	}
	return nil
}

// targetPath returns the path by which annotations name an element.
func (x *index) targetPath(e *element) string {
	if parent := x.parent[e]; parent != nil {
		return x.qualifiedName(parent) + "/" + e.Attr("Name")
	}
	return x.qualifiedName(e)
}

// constant returns the value of an annotation or of a record's property, in either notation.
func constant(e *element, kind string) string {
	if child := e.Child(kind); child != nil {
		return child.Text
	}
	return e.Attr(kind)
}

// property returns a property of the record that is the value of e, or of e if it is a record.
func property(e *element, name string) *element {
	for _, p := range cmp.Or(e.Child("Record"), e).All("PropertyValue") {
		if p.Attr("Property") == name {
			return p
		}
	}
	return nil
}

// A capability is something that a service may deny for an entity set.
type capability struct {
	attribute   string // in SAP's annotations of version 2
	term, field string // in the Capabilities vocabulary
}

var (
	readable   = capability{"addressable", "ReadRestrictions", "Readable"}
	countable  = capability{"countable", "CountRestrictions", "Countable"}
	creatable  = capability{"creatable", "InsertRestrictions", "Insertable"}
	updatable  = capability{"updatable", "UpdateRestrictions", "Updatable"}
	deletable  = capability{"deletable", "DeleteRestrictions", "Deletable"}
	indexable  = capability{"", "IndexableByKey", ""}
	skippable  = capability{"pageable", "SkipSupported", ""}
	toppable   = capability{"topable", "TopSupported", ""}
	sortable   = capability{"", "SortRestrictions", "Sortable"}
	searchable = capability{"searchable", "SearchRestrictions", "Searchable"}
)

// stated returns what an entity set or a navigation property says about a capability: "true", "false"
// or "". A value that depends on the entity counts as no statement.
func (x *index) stated(e *element, c capability) string {
	if value := e.Attr(c.attribute); value != "" {
		return value
	}
	return c.valueIn(x.annotation(e, capabilities, c.term))
}

func (c capability) valueIn(restriction *element) string {
	if c.field != "" {
		restriction = property(restriction, c.field)
	}
	return constant(restriction, "Bool")
}

// allows reports whether a resource has a capability. What its entity set says about the navigation
// property comes first, and what the related entity set says last.
func (x *index) allows(r resource, c capability) bool {
	return !isFalse(cmp.Or(c.valueIn(property(r.restrictions, c.term)), x.stated(r.navigation, c), x.stated(r.set, c)))
}

// navigationRestrictions returns the record in which an entity set restricts a navigation property.
func (x *index) navigationRestrictions(set, navigation *element) *element {
	restrictions := x.annotation(set, capabilities, "NavigationRestrictions")
	for _, record := range property(restrictions, "RestrictedProperties").Child("Collection").All("Record") {
		if constant(property(record, "NavigationProperty"), "NavigationPropertyPath") == navigation.Attr("Name") {
			return record
		}
	}
	return nil
}

// canSortBy reports whether a resource can be sorted by a property.
func (x *index) canSortBy(r resource, p *element) bool {
	unsortable := property(x.annotation(r.set, capabilities, sortable.term), "NonSortableProperties").Child("Collection").All("PropertyPath")
	return x.allows(r, sortable) && !isFalse(p.Attr("sortable")) &&
		!slices.ContainsFunc(unsortable, func(path *element) bool { return path.Text == p.Attr("Name") })
}

// describe returns the labels and descriptions of an element, each once.
func (x *index) describe(e *element) string {
	text := func(vocabulary, term string) string { return constant(x.annotation(e, vocabulary, term), "String") }
	var texts []string
	for _, t := range []string{
		e.Attr("label"), text(common, "Label"), e.Attr("quickinfo"), text(common, "QuickInfo"), text(core, "Description"), text(core, "LongDescription"),
		constant(e.Child("Documentation"), "Summary"), constant(e.Child("Documentation"), "LongDescription"),
	} {
		// A key of a translation, such as {i18n>Price}, says nothing to a reader.
		if t = strings.TrimSpace(t); !strings.Contains(t, "i18n>") && !slices.Contains(texts, t) {
			texts = append(texts, t)
		}
	}
	return paragraphs(texts...)
}
