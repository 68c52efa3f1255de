package odata

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// Options narrow an expanded property in OData 4. Their expressions start from the related entity.
type Options struct {
	Select  Selection
	Filter  Filter
	OrderBy Ordering
	// Top is the most related entities to return, or zero for all.
	Top int
}

// Nested returns a navigation property with options, for [Expand]. It needs OData 4.
func Nested(property Member, options Options) Member { return nested{property.memberPath(), options} }

type nested struct {
	Path
	options Options
}

// Expand names the navigation properties whose entities a response should include. A path such as
// p.Items().Each().Product() expands each navigation property along it.
func Expand(properties ...Member) Expansion {
	var root expanded
	var paths []string
	version := V4
	for _, property := range properties {
		path := property.memberPath()
		if path.last == nil || !path.last.isNavigation() {
			return Expansion(path.text() + invalid(path.text()+" cannot be expanded, because it is not a navigation property"))
		}
		at := root.add(path)
		if n, ok := property.(nested); ok {
			if at.options = n.options; path.version() == V2 {
				return Expansion(invalid("OData 2 has no options inside $expand; select the paths of the related properties instead"))
			}
		}
		version, paths = path.version(), append(paths, path.text())
	}
	if version == V2 {
		return Expansion(strings.Join(paths, ","))
	}
	return Expansion(root.childrenText())
}

// expanded is a tree of navigation properties, because OData 4 nests them and allows each only once.
type expanded struct {
	name     string // including the complex properties that lead to it
	options  Options
	children []*expanded
}

// add returns the node at a path below e.
func (e *expanded) add(path Path) *expanded {
	prefix := ""
	for _, s := range path.segments() {
		if !s.isNavigation() {
			prefix += s.name + "/"
			continue
		}
		i := slices.IndexFunc(e.children, func(child *expanded) bool { return child.name == prefix+s.name })
		if i < 0 {
			i, e.children = len(e.children), append(e.children, &expanded{name: prefix + s.name})
		}
		e, prefix = e.children[i], ""
	}
	return e
}

func (e *expanded) childrenText() string {
	var texts []string
	for _, child := range e.children {
		texts = append(texts, child.text())
	}
	return strings.Join(texts, ",")
}

func (e *expanded) text() string {
	var options []string
	add := func(name, value string) {
		if value != "" {
			options = append(options, name+"="+value)
		}
	}
	add("$select", string(e.options.Select))
	add("$filter", string(e.options.Filter))
	add("$orderby", string(e.options.OrderBy))
	if e.options.Top != 0 {
		add("$top", strconv.Itoa(e.options.Top))
	}
	add("$expand", e.childrenText())
	if options == nil {
		return e.name
	}
	return e.name + "(" + strings.Join(options, ";") + ")"
}

// SelectExpanded returns an encoded query of OData 2 whose $select also has what its $expand names.
// That version leaves out an expanded property that is not selected. Only the runtime calls it.
func SelectExpanded(query string) string {
	if !strings.Contains(query, "$select=") || !strings.Contains(query, "$expand=") {
		return query
	}
	values, _ := url.ParseQuery(query) // the client has encoded it
	split := func(name string) []string {
		return strings.FieldsFunc(values.Get(name), func(r rune) bool { return r == ',' || r == ' ' })
	}
	selected, added := split("$select"), ""
	for _, path := range split("$expand") {
		// Selecting a navigation property selects all that is below it.
		if !slices.ContainsFunc(selected, func(s string) bool { return strings.HasPrefix(s+"/", path+"/") || strings.HasPrefix(path, s+"/") }) {
			added += url.QueryEscape("," + path)
		}
	}
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		if strings.HasPrefix(pair, "$select=") {
			pairs[i] += added
		}
	}
	return strings.Join(pairs, "&")
}
