package corpus

import (
	"fmt"
	"net/url"
	"regexp"
	"strings"

	"github.com/go-openapi/jsonpointer"
)

// These patterns match names that have been lower-cased and stripped of punctuation.
var (
	positionName = regexp.MustCompile(`^(page|page(number|num|no|index|token|offset)|currentpage|offset|skip|skiptoken|` +
		`start(index|at|row)|startingafter|marker|(after|since|max)id|.*cursor|(next|continuation)token|continue)$`)
	nextName    = regexp.MustCompile(`^(odata)?next(page)?(link|url|uri|token|cursor|marker|offset)?$`)
	readName    = regexp.MustCompile(`list|search|query|find|filter`)
	punctuation = regexp.MustCompile(`[^a-z0-9]`)
)

// LookPaged returns the operations that look paged, each as "METHOD path". Such an
// operation is a GET, or a POST with a word such as "search" in its path or ID. It has a
// list in a success, and either an input named like a position, a field named like a next
// page, or a Link header. The rule shares no code or word list with the generator's.
func (s Spec) LookPaged() (map[string]bool, error) {
	root, err := s.read()
	if err != nil {
		return nil, err
	}
	raw, paged := rawSpec{root}, map[string]bool{}
	for path, item := range raw.object(root["paths"]) {
		for _, method := range []string{"get", "post"} {
			op := raw.object(raw.object(item)[method])
			if method == "post" && !readName.MatchString(strings.ToLower(fmt.Sprint(path, op["operationId"]))) {
				continue
			}
			if hasList, hasNext := raw.success(op); hasList && (hasNext || raw.hasPosition(raw.object(item), op)) {
				paged[strings.ToUpper(method)+" "+path] = true
			}
		}
	}
	return paged, nil
}

type rawSpec struct{ root map[string]any }

// object returns a mapping, following references within the file.
func (s rawSpec) object(value any) map[string]any {
	const longestChain = 10
	for range longestChain {
		m, _ := value.(map[string]any)
		if loose, ok := value.(map[any]any); ok { // YAML with a status that is not quoted
			m = map[string]any{}
			for key, each := range loose {
				m[fmt.Sprint(key)] = each
			}
		}
		ref, ok := m["$ref"].(string)
		if !ok {
			return m
		}
		ref, _ = url.PathUnescape(strings.TrimPrefix(ref, "#"))
		pointer, err := jsonpointer.New(ref)
		if err != nil {
			return nil
		}
		value, _, _ = pointer.Get(s.root) // nil for a dangling $ref
	}
	return nil
}

// visit calls found for a schema and its properties. It descends through at most depth levels of
// properties and combinations levels of allOf, oneOf and anyOf.
func (s rawSpec) visit(name string, value any, depth, combinations int, found func(name string, schema map[string]any)) {
	schema := s.object(value)
	found(punctuation.ReplaceAllString(strings.ToLower(name), ""), schema)
	for _, keyword := range []string{"allOf", "oneOf", "anyOf"} {
		if branches, _ := schema[keyword].([]any); combinations > 0 {
			for _, branch := range branches {
				s.visit(name, branch, depth, combinations-1, found)
			}
		}
	}
	if depth > 0 {
		for name, property := range s.object(schema["properties"]) {
			s.visit(name, property, depth-1, combinations, found)
		}
	}
}

// visitContent visits the schemas of a parameter, a request body or a response.
func (s rawSpec) visitContent(name string, owner map[string]any, found func(name string, schema map[string]any)) {
	const depth, combinations = 2, 3
	s.visit(name, owner["schema"], depth, combinations, found)
	for _, media := range s.object(owner["content"]) {
		s.visit(name, s.object(media)["schema"], depth, combinations, found)
	}
}

func (s rawSpec) success(op map[string]any) (hasList, hasNext bool) {
	for status, value := range s.object(op["responses"]) {
		if !strings.HasPrefix(status, "2") {
			continue
		}
		response := s.object(value)
		for name := range s.object(response["headers"]) {
			hasNext = hasNext || strings.EqualFold(name, "Link")
		}
		s.visitContent("", response, func(name string, schema map[string]any) {
			hasList = hasList || schema["items"] != nil && name != "errors" && name != "warnings" && name != "links"
			hasNext = hasNext || nextName.MatchString(name)
		})
	}
	return hasList, hasNext
}

func (s rawSpec) hasPosition(item, op map[string]any) (has bool) {
	found := func(name string, _ map[string]any) { has = has || positionName.MatchString(name) }
	for _, owner := range []map[string]any{item, op} {
		parameters, _ := owner["parameters"].([]any)
		for _, value := range parameters {
			if p := s.object(value); p["in"] != "path" {
				s.visitContent(fmt.Sprint(p["name"]), p, found)
			}
		}
	}
	s.visitContent("", s.object(op["requestBody"]), found)
	return has
}
