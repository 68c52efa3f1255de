package csdl

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/tree"
)

const (
	// maxNesting is how many navigation properties a path may have.
	maxNesting = 3
	// maxNestedPaths stops nesting in a service whose paths multiply at each level.
	maxNestedPaths = 20_000
	// maxPaths limits the paths of a service in all.
	maxPaths = 200_000
)

// A resource is a collection of entities, or one entity, at a path.
type resource struct {
	at   *element // gives the operations their position
	path string
	// name holds the words for the IDs of operations, such as Orders.Items. tag is the first of them.
	name, tag  string
	parameters []*tree.Node // of the path

	entity *element // the type
	// set is the entity set or singleton that the entities belong to, if that is known.
	set *element
	// navigation is the property that leads here, and restrictions is what its owner says about it.
	navigation, restrictions *element
	// visited lists the navigation properties on the path.
	visited []*element
	// isOneEntity is set for an operation that is bound to one entity.
	isOneEntity bool
}

func (c *converter) container(container *element, qualified bool) {
	prefix := "/"
	if qualified {
		prefix += segment(container.Attr("Name")) + "."
	}
	for _, e := range container.Children {
		r := resource{at: e, path: prefix + segment(e.Attr("Name")), name: e.Attr("Name"), tag: e.Attr("Name"), set: e}
		switch e.Name {
		case "EntitySet":
			r.entity = c.entityType(e, e.Attr("EntityType"))
			c.entitySet(r)
		case "Singleton":
			r.entity = c.entityType(e, e.Attr("Type"))
			c.entity(r, true)
		case "FunctionImport", "ActionImport":
			c.operationImport(r)
		}
	}
}

func (c *converter) entitySet(r resource) {
	before := len(c.paths)
	c.collection(r)
	c.derivedTypes(r)
	if len(c.paths) == before { // its annotations deny everything, which is more often a mistake than meant
		c.list(r, "list."+r.name)
	}
}

func (c *converter) entityType(at *element, name string) *element {
	if t := c.typeOf(at, name); t.isStructured() {
		return t.declared
	}
	return nil
}

func (r resource) typeRef() typeRef {
	if r.entity == nil {
		return typeRef{edm: untyped}
	}
	return typeRef{edm: entityType, declared: r.entity}
}

// collection adds the operations of an entity set, or of a collection that exists only inside an entity.
func (c *converter) collection(r resource) {
	c.listing(r)
	c.boundOperations(r, true)
	if one, ok := c.byKey(r); ok && c.allows(r, indexable) {
		c.entity(one, false)
	}
}

// listing adds the operations on a collection as a whole.
func (c *converter) listing(r resource) {
	// An entity set that is not addressable can be listed only through a navigation property.
	direct := r.navigation != nil || !isFalse(r.set.Attr(readable.attribute))
	if direct && (c.v2 && r.navigation != nil || c.allows(r, readable)) {
		c.list(r, "list."+r.name)
		if c.allows(r, countable) {
			count := fields{"type": "integer", "format": "int64"}
			c.addOperation(r, "count."+r.name, http.MethodGet, "/$count", c.shared(r, "$filter", "$search", "search"), fields{
				"responses": fields{"200": fields{"content": fields{"text/plain": fields{"schema": count}}}},
			})
		}
	}
	if direct && c.allows(r, creatable) {
		c.create(r, "create."+r.name, "")
	}
}

func (c *converter) list(r resource, id string) {
	var keys, order []string
	for _, ref := range c.keyRefs(r.entity) {
		p := c.member(r.entity, "Property", ref.Attr("Name"))
		if p == nil {
			keys, order = nil, nil
			break
		}
		// The key of an analytical result stands for its grouping, so sorting by it changes the result.
		if keys = append(keys, p.Attr("Name")); c.canSortBy(r, p) && r.entity.Attr("semantics") != "aggregate" && isIdentifier(p.Attr("Name")) {
			order = append(order, p.Attr("Name"))
		}
	}
	options := c.shared(r, "$filter", "$select", "$expand", "$orderby", "$top", "$skip", "$count", "$inlinecount", "$search", "search")
	operation := fields{"responses": success("200", c.page(r.at, r.typeRef())), "x-edm-key": keys, "x-edm-order": order}
	if isTrue(r.set.Attr("requires-filter")) {
		operation["description"] = "The service wants a filter."
	}
	c.addOperation(r, id, http.MethodGet, "", options, operation)
}

func (c *converter) create(r resource, id, fragment string) {
	entity := c.schema(r.typeRef(), false)
	operation := fields{"requestBody": jsonBody(entity), "responses": with(success("201", entity), "204", fields{})}
	c.addOperation(r, id, http.MethodPost, fragment, nil, operation)
	// The standard creates a media entity from its content. Many services take its properties instead.
	if fragment == "" && isTrue(c.inherited(r.entity, "HasStream")) {
		c.addOperation(r, id+".FromMedia", http.MethodPost, "#media", c.shared(r, "Slug"), fields{
			"requestBody": mediaBody(), "responses": operation["responses"],
		})
	}
}

// derivedTypes adds the operations that take or return a type derived from that of an entity set.
func (c *converter) derivedTypes(r resource) {
	one, hasKey := c.byKey(r)
	for _, t := range c.derived[r.entity] {
		name, cast := r.name+".As."+t.Attr("Name"), segment(c.qualifiedName(t))
		r.entity, one.entity = t, t
		if !c.v2 && c.allows(r, readable) {
			of := r
			of.path += "/" + cast
			c.list(of, "list."+name)
		}
		if isTrue(t.Attr("Abstract")) {
			continue
		}
		if c.allows(r, creatable) {
			c.create(r, "create."+name, "#"+cast)
		}
		if hasKey && c.allows(r, updatable) {
			c.update(one, "update."+name, "#"+cast)
		}
	}
}

// byKey returns the resource for one entity of a collection. It returns false if there is no key.
func (c *converter) byKey(r resource) (resource, bool) {
	refs := c.keyRefs(r.entity)
	var pairs []string
	r.parameters = slices.Clone(r.parameters)
	for _, ref := range refs {
		p := c.propertyAt(r.entity, ref.Attr("Name"))
		if p == nil {
			c.report.Warnf(ref.Position(), "the key %q is not a property, so single entities of this type cannot be addressed", ref.Attr("Name"))
			return r, false
		}
		key := cmp.Or(ref.Attr("Alias"), p.Attr("Name"))
		name := r.freeName(key)
		pairs, r.parameters = append(pairs, segment(key)+"={"+name+"}"), append(r.parameters, c.literalParameter(p, name, "path", true))
		if len(refs) == 1 {
			pairs[0] = "{" + name + "}"
		}
	}
	r.path += "(" + strings.Join(pairs, ",") + ")"
	return r, refs != nil
}

// propertyAt returns the property at a path through complex properties, or nil.
func (c *converter) propertyAt(t *element, path string) (p *element) {
	for name := range strings.SplitSeq(path, "/") {
		if p = c.member(t, "Property", name); p == nil {
			return nil
		}
		t = c.typeOf(p, p.Attr("Type")).declared
	}
	return p
}

// freeName returns a name for a parameter that no earlier parameter of the path has, in any case.
func (r resource) freeName(name string) string {
	name = identifier(name)
	for slices.ContainsFunc(r.parameters, func(p *tree.Node) bool { return strings.EqualFold(p.Get("name").String(), name) }) {
		name = identifier(simpleName(r.name)) + "_" + name
	}
	return name
}

// identifier replaces what a placeholder cannot hold.
func identifier(name string) string {
	return strings.Map(func(r rune) rune {
		if isIdentifier(string(r)) {
			return r
		}
		return '_'
	}, name)
}

// entity adds the operations of one entity, and of what it leads to.
func (c *converter) entity(r resource, isSingleton bool) {
	byKey := property(c.annotation(r.set, capabilities, readable.term), "ReadByKeyRestrictions")
	if stated := readable.valueIn(byKey); isTrue(stated) || stated == "" && (c.v2 || c.allows(r, readable)) {
		c.get(r, false)
	}
	if c.allows(r, updatable) {
		c.update(r, "update."+r.name, "")
	}
	if !isSingleton && c.allows(r, deletable) {
		c.addOperation(r, "delete."+r.name, http.MethodDelete, "", c.shared(r, "If-Match"), fields{"responses": noContent()})
	}
	c.streams(r)
	c.boundOperations(r, false)
	if r.navigation == nil {
		c.navigations(r)
	} else if len(r.visited) < maxNesting {
		c.nested = append(c.nested, r)
	}
}

func (c *converter) get(r resource, mayBeMissing bool) {
	responses := success("200", c.schema(r.typeRef(), mayBeMissing))
	if mayBeMissing {
		responses["204"] = fields{}
	}
	c.addOperation(r, "get."+r.name, http.MethodGet, "", c.shared(r, "$select", "$expand"), fields{"responses": responses})
}

// update uses the method that changes only the properties in its body.
func (c *converter) update(r resource, id, fragment string) {
	entity := c.schema(r.typeRef(), false)
	method, responses := http.MethodPatch, with(success("200", entity), "204", fields{})
	if c.v2 {
		method, responses = "MERGE", noContent()
	}
	c.addOperation(r, id, method, fragment, c.shared(r, "If-Match"), fields{"requestBody": jsonBody(entity), "responses": responses})
}

// streams adds the operations on an entity's own content and on its stream properties.
func (c *converter) streams(r resource) {
	add := func(name, suffix string) {
		download := fields{"200": fields{"content": mediaBody()["content"]}, "204": fields{}}
		c.addOperation(r, "download."+name, http.MethodGet, suffix, nil, fields{"responses": download})
		if c.allows(r, updatable) {
			c.addOperation(r, "upload."+name, http.MethodPut, suffix, c.shared(r, "If-Match"), fields{"requestBody": mediaBody(), "responses": noContent()})
		}
	}
	if isTrue(c.inherited(r.entity, "HasStream")) {
		add(r.name, "/$value")
	}
	for _, p := range c.members(r.entity, "Property") {
		if c.typeOf(p, p.Attr("Type")).edm == "Stream" {
			add(r.name+"."+p.Attr("Name"), "/"+segment(p.Attr("Name")))
		}
	}
}

// visitNested adds the paths below nested entities, level by level so that a limit drops the deepest.
func (c *converter) visitNested() {
	for i := 0; i < len(c.nested); i++ {
		if len(c.paths) > maxNestedPaths {
			c.report.Warnf(c.nested[i].at.Position(), "the service has over %d paths, so deeper navigation gets no operations; use $expand", maxNestedPaths)
			return
		}
		c.navigations(c.nested[i])
	}
}

// navigations adds the operations on what an entity's navigation properties lead to. Entities that
// belong to an entity set are changed there. The others can be reached only on this path.
func (c *converter) navigations(from resource) {
	for _, navigation := range c.members(from.entity, "NavigationProperty") {
		to, name := c.targetOf(navigation), navigation.Attr("Name")
		r := resource{
			at: navigation, path: from.path + "/" + segment(name), name: from.name + "." + name, tag: from.tag, parameters: from.parameters,
			set: c.relatedSet(from, navigation, to.declared), navigation: navigation, visited: append(slices.Clip(from.visited), navigation),
		}
		if from.navigation == nil {
			r.restrictions = c.navigationRestrictions(from.set, navigation)
		}
		if to.isStructured() {
			r.entity = to.declared
		}
		if strings.HasSuffix(constant(property(r.restrictions, "Navigability"), "EnumMember"), "/None") || len(c.paths) > maxPaths {
			continue
		}
		contained := r.set == nil && !c.v2 && !slices.Contains(from.visited, navigation)
		switch {
		case to.many && contained:
			c.collection(r)
		case to.many:
			c.listing(r)
		case contained && isTrue(navigation.Attr("ContainsTarget")):
			c.entity(r, true)
		case contained:
			c.get(r, true)
			c.boundOperations(r, false)
		default:
			c.get(r, true)
		}
	}
}

// relatedSet returns the entity set of a navigation property's entities, or nil if they have none.
func (c *converter) relatedSet(from resource, navigation, to *element) *element {
	if isTrue(navigation.Attr("ContainsTarget")) {
		return nil
	}
	sets := c.setsOf(to)
	name := ""
	for _, binding := range from.set.All("NavigationPropertyBinding") {
		if binding.Attr("Path") == navigation.Attr("Name") {
			name = binding.Attr("Target")
		}
	}
	for _, association := range c.associationSets[c.resolveAliases(navigation.Attr("Relationship"))] {
		roles := map[string]string{}
		for _, end := range association.All("End") {
			roles[end.Attr("Role")] = end.Attr("EntitySet")
		}
		if roles[navigation.Attr("FromRole")] == from.set.Attr("Name") {
			name = roles[navigation.Attr("ToRole")]
		}
	}
	if len(sets) == 0 {
		return nil
	}
	return sets[max(slices.IndexFunc(sets, func(set *element) bool { return set.Attr("Name") == name[strings.LastIndexByte(name, '/')+1:] }), 0)]
}

// setsOf returns the entity sets that can hold a type.
func (c *converter) setsOf(t *element) (sets []*element) {
	for _, each := range c.lineage(t) {
		sets = append(sets, c.sets[each]...)
	}
	return sets
}

// indexSets must run before any container is converted.
func (c *converter) indexSets() {
	for _, container := range c.containers {
		for _, set := range container.All("EntitySet") {
			t := c.find(set.Attr("EntityType"))
			c.sets[t], c.setsByName[set.Attr("Name")] = append(c.sets[t], set), set
		}
		for _, set := range container.All("AssociationSet") {
			name := c.resolveAliases(set.Attr("Association"))
			c.associationSets[name] = append(c.associationSets[name], set)
		}
	}
}
