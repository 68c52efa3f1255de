package csdl

import (
	"cmp"
	"net/http"
	"slices"
	"strings"
)

// A binding is the type that a function or an action is bound to.
type binding struct {
	entity *element
	many   bool
}

// indexOperations must run after indexSets.
func (c *converter) indexOperations() {
	for _, op := range c.operations {
		name := c.qualifiedName(op)
		if c.overloads[name] = append(c.overloads[name], op); isBound(op) {
			first := op.Child("Parameter")
			typeName, many := itemType(first.Attr("Type"))
			t := c.find(typeName)
			if set := c.setsByName[simpleName(typeName)]; t == nil && set != nil {
				t = c.find(set.Attr("EntityType")) // the document names the entity set for its type
			}
			if t != nil {
				c.bound[binding{t, many}] = append(c.bound[binding{t, many}], op)
			}
		}
	}
}

func isBound(op *element) bool { return isTrue(op.Attr("IsBound")) && op.Child("Parameter") != nil }

// operationImport adds the operations of a FunctionImport or an ActionImport.
func (c *converter) operationImport(r resource) {
	e := r.at
	r.set, r.tag = c.setsByName[e.Attr("EntitySet")], "Operations"
	name := cmp.Or(e.Attr("Function"), e.Attr("Action"))
	if name == "" {
		if isTrue(e.Attr("IsBindable")) {
			c.report.Warnf(e.Position(), "%s is left out, because it is a bound operation of OData 3", e.Attr("Name"))
		} else {
			c.functionImport(r)
		}
		return
	}
	overloads := slices.DeleteFunc(slices.Clone(c.overloads[c.resolveAliases(name)]), isBound)
	if len(overloads) == 0 {
		c.report.Warnf(e.Position(), "%s is not declared as an unbound function or action; it is assumed to take no parameters", name)
		overloads = []*element{{Name: strings.TrimSuffix(e.Name, "Import")}}
	}
	for _, op := range overloads {
		c.call(r, op, op.All("Parameter"), len(overloads) > 1)
	}
}

// functionImport adds a function of version 2, whose parameters are literals in the query.
func (c *converter) functionImport(r resource) {
	e := r.at
	var parameters list
	for _, p := range e.All("Parameter") {
		if p.Attr("Mode") != "Out" {
			parameters = append(parameters, c.literalParameter(p, p.Attr("Name"), "query", !isTrue(p.Attr("Nullable"))))
		}
	}
	method := strings.ToUpper(cmp.Or(e.Attr("HttpMethod"), http.MethodGet))
	if e.Attr("HttpMethod") == "" && isTrue(e.Attr("IsSideEffecting")) {
		method = http.MethodPost
	}
	if !slices.Contains([]string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete, "MERGE"}, method) {
		c.report.Errorf(e.Position(), "the HttpMethod %q is not one that OData has", method)
		return
	}
	if method != http.MethodGet && e.Attr("action-for") != "" {
		parameters = append(parameters, c.shared(r, "If-Match")...)
	}
	c.addCall(r, method, "", parameters, fields{}, e, e.Attr("ReturnType"))
}

// boundOperations adds the functions and actions of a resource's type, of its base types and, after
// a cast, of its derived types.
func (c *converter) boundOperations(r resource, many bool) {
	seen := map[string]bool{}
	for _, t := range slices.Concat(c.lineage(r.entity), c.derived[r.entity]) {
		bound, cast, words := c.bound[binding{t, many}], "", ""
		if bound != nil && !slices.Contains(c.lineage(r.entity), t) {
			cast, words = "/"+segment(c.qualifiedName(t)), ".As."+t.Attr("Name")
		}
		for _, op := range bound {
			parameters := op.All("Parameter")[1:]
			signature := cast + "/" + c.qualifiedName(op) + parameterNames(op, parameters)
			if seen[signature] { // a derived type has overridden it
				continue
			}
			seen[signature] = true
			call := r
			call.at, call.path, call.name = op, r.path+cast+"/"+segment(c.qualifiedName(op)), r.name+words+"."+op.Attr("Name")
			if many && slices.ContainsFunc(c.bound[binding{t, false}], func(other *element) bool { return other.Attr("Name") == op.Attr("Name") }) {
				call.name += ".OnAll"
			}
			call.isOneEntity = !many
			c.call(call, op, parameters, slices.ContainsFunc(bound, func(other *element) bool { return other != op && other.Attr("Name") == op.Attr("Name") }))
		}
	}
}

// parameterNames returns what tells the overloads of a function apart. Actions have none.
func parameterNames(op *element, parameters []*element) (words string) {
	if op.Name == "Function" {
		for _, p := range parameters {
			words += "." + p.Attr("Name")
		}
	}
	return words
}

// call adds a function or an action of version 4.
func (c *converter) call(r resource, op *element, parameters []*element, isOverloaded bool) {
	c.called[op] = true
	if words := parameterNames(op, parameters); isOverloaded && words != "" {
		r.name += ".By" + words
	}
	returns := op.Child("ReturnType")
	operation := fields{"summary": cmp.Or(c.describe(r.at), c.describe(op))}
	if op.Name == "Action" {
		properties := fields{}
		for _, p := range parameters {
			t := c.typeOf(p, p.Attr("Type"))
			properties[p.Attr("Name")] = c.property(p, t, !isFalse(p.Attr("Nullable")) && !t.many)
		}
		// Some services refuse an action without a JSON body, even if it has no parameters.
		operation["requestBody"] = jsonBody(fields{"type": "object", "properties": properties, "additionalProperties": len(properties) > 0})
		var options list
		if r.isOneEntity {
			options = c.shared(r, "If-Match")
		}
		c.addCall(r, http.MethodPost, "", options, operation, returns, returns.Attr("Type"))
		return
	}
	var pairs []string
	var aliases list
	r.parameters = slices.Clone(r.parameters)
	for _, p := range parameters {
		name := p.Attr("Name")
		required := isFalse(p.Attr("Nullable")) && c.annotation(p, core, "OptionalParameter") == nil
		if required && c.typeOf(p, p.Attr("Type")).hasLiteral() {
			free := r.freeName(name)
			pairs, r.parameters = append(pairs, segment(name)+"={"+free+"}"), append(r.parameters, c.literalParameter(p, free, "path", true))
			continue
		}
		// An alias that is not given a value stands for null.
		pairs, aliases = append(pairs, segment(name)+"=@"+segment(identifier(name))), append(aliases, c.literalParameter(p, "@"+identifier(name), "query", required))
	}
	c.addCall(r, http.MethodGet, "("+strings.Join(pairs, ",")+")", aliases, operation, returns, returns.Attr("Type"))
}

// addCall adds an operation that returns the named type, which may be "". The element has its facets.
func (c *converter) addCall(r resource, method, suffix string, parameters list, operation fields, returns *element, typeName string) {
	operation["responses"] = noContent()
	if typeName != "" {
		t := c.typeOf(returns, typeName)
		responses := success("2XX", c.schema(t, true))
		switch {
		case t.edm == "Stream":
			responses = fields{"2XX": fields{"content": mediaBody()["content"]}}
		case t.many:
			responses = success("2XX", c.page(r.at, t))
		case c.v2 && t.edm != entityType:
			operation["x-edm-wrapper"] = r.at.Attr("Name")
		case !c.v2 && !t.isStructured():
			operation["x-edm-wrapper"] = "value"
		}
		operation["responses"] = with(responses, "204", fields{})
		if t.edm == entityType && method == http.MethodGet && !c.v2 {
			parameters = append(parameters, c.shared(r, "$select", "$expand")...)
			if t.many {
				parameters = append(parameters, c.shared(resource{}, "$filter", "$orderby", "$top", "$skip", "$count")...)
			}
		}
	}
	r.entity = nil
	c.addOperation(r, r.name, method, suffix, parameters, operation)
}

// reportUnreachableOperations warns of the bound operations that no path leads to. An unbound one
// without an import exists only for expressions.
func (c *converter) reportUnreachableOperations() {
	for _, op := range c.operations {
		if isBound(op) && !c.called[op] {
			c.report.Warnf(op.Position(), "%s is left out, because no entity set or navigation property leads to the type that it is bound to", op.Attr("Name"))
		}
	}
}
