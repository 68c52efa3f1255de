package csdl

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/tree"
)

// addOperation adds an operation at a resource's path followed by suffix. A fragment in the suffix
// only tells two operations on one path apart.
func (c *converter) addOperation(r resource, id, method, suffix string, parameters list, operation fields) {
	if len(c.paths) > maxPaths {
		if !c.report.Failed() {
			c.report.Errorf(r.at.Position(), "the service has over %d paths, which is the limit", maxPaths)
		}
		return
	}
	path := r.path + suffix
	if c.paths[path] == nil {
		c.paths[path] = fields{}
	}
	key := strings.ToLower(method)
	if method == "MERGE" {
		key = "additionalOperations"
	}
	if c.paths[path][key] != nil {
		c.report.Warnf(r.at.Position(), "%s %s is declared twice; the first one is used", method, path)
		return
	}
	if c.ids[id]++; c.ids[id] > 1 {
		id += "." + strconv.Itoa(c.ids[id])
	}
	for _, p := range slices.Backward(r.parameters) {
		parameters = slices.Insert(parameters, 0, any(p))
	}
	operation["operationId"], operation["tags"], operation["parameters"] = id, list{r.tag}, parameters
	if operation["summary"] == nil {
		operation["summary"] = c.describe(r.at)
		if operation["summary"] == "" && r.entity != nil {
			operation["summary"] = c.describe(r.entity)
		}
	}
	if method != http.MethodGet {
		operation["x-sturdy-paging"] = false // reading a further page would repeat the write
	}
	if c.paths[path][key] = node(r.at, operation); method == "MERGE" {
		c.paths[path][key] = node(r.at, fields{method: operation})
	}
}

// sharedParameters returns the parameters that many operations have, by name without a "$".
func (c *converter) sharedParameters() fields {
	parameters := fields{}
	add := func(in, name, description string, schema fields) {
		parameters[strings.TrimPrefix(name, "$")] = fields{"in": in, "name": name, "description": description, "schema": schema}
	}
	text := func(goType string) fields { return fields{"type": "string", "x-go-type": goType} }
	add("query", "$filter", "", text("odata.Filter"))
	add("query", "$select", "", text("odata.Selection"))
	add("query", "$expand", "", text("odata.Expansion"))
	add("query", "$orderby", "", text("odata.Ordering"))
	add("query", "$top", "The most items to return, from all pages together.", fields{"type": "integer"})
	add("query", "$skip", "", fields{"type": "integer"})
	add("header", "If-Match", "", text("odata.ETag"))
	add("header", "Slug", "Usually the name of the file.", text(""))
	parameters["orderby"].(fields)["x-go-name"] = "OrderBy"
	if c.v2 {
		add("query", "$inlinecount", `"allpages" asks for the Count of the page.`, text(""))
		add("query", "search", "", text(""))
		parameters["inlinecount"].(fields)["x-go-name"] = "InlineCount"
	} else {
		add("query", "$count", "", fields{"type": "boolean"})
		add("query", "$search", "", text(""))
	}
	return parameters
}

// shared returns references to those of the named parameters that a resource takes.
func (c *converter) shared(r resource, names ...string) (refs list) {
	for _, name := range names {
		takes := true
		switch name {
		case "$top":
			takes = c.allows(r, toppable) && (!c.v2 || c.allows(r, skippable))
		case "$skip":
			takes = c.allows(r, skippable)
		case "$count", "$inlinecount":
			takes = c.v2 == (name == "$inlinecount") && c.allows(r, countable)
		case "$search":
			takes = !c.v2 && c.allows(r, searchable)
		case "search":
			takes = c.v2 && isTrue(c.stated(r.set, searchable))
		}
		if takes {
			refs = append(refs, fields{"$ref": "#/components/parameters/" + strings.TrimPrefix(name, "$")})
		}
	}
	return refs
}

// literalParameter returns a parameter that is sent as a literal of the type of a property or a
// function's parameter. A type without literals is sent as JSON, or in a path as the caller writes it.
func (c *converter) literalParameter(e *element, name, in string, required bool) *tree.Node {
	t := c.typeOf(e, e.Attr("Type"))
	p := fields{"in": in, "name": name, "required": required, "description": c.describe(e)}
	switch {
	case t.hasLiteral():
		p["schema"], p["x-edm-type"] = c.schema(t, false), t.edm
	case in == "path":
		p["schema"], p["description"] = fields{"type": "string"}, paragraphs(c.describe(e), "An OData literal, which is sent as it is written.")
	default:
		p["content"] = fields{"application/json": fields{"schema": c.schema(t, false)}}
	}
	return node(e, p)
}

func success(status string, schema fields) fields {
	return fields{status: fields{"content": fields{"application/json": fields{"schema": schema}}}}
}

func noContent() fields { return fields{"2XX": fields{}} }

func jsonBody(schema fields) fields {
	return fields{"required": true, "content": fields{"application/json": fields{"schema": schema}}}
}

func mediaBody() fields {
	return fields{"required": true, "content": fields{"*/*": fields{"schema": fields{"type": "string", "format": "binary"}}}}
}
