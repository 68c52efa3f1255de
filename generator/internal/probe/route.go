package probe

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
)

// A route matches the paths of one operation, below any base path.
type route struct {
	op       *model.Operation
	number   int // of the operation, which decides between equal matches
	segments []segment
	query    url.Values // that the path template itself has
	// literals counts the characters outside placeholders. The route with the most is the best match.
	literals int
}

// A segment of a path template is literal text, or a pattern if it has placeholders.
type segment struct {
	text    string
	pattern *regexp.Regexp
}

var placeholder = regexp.MustCompile(`\{[^{}]*\}`)

func newRoute(op *model.Operation, number int) *route {
	path, query, _ := strings.Cut(op.Path, "?")
	r := &route{op: op, number: number, literals: len(placeholder.ReplaceAllString(op.Path, ""))}
	r.query, _ = url.ParseQuery(query) // the pairs that it can read are enough
	for _, text := range splitPath(path) {
		s := segment{text: text}
		if literals := placeholder.Split(text, -1); len(literals) > 1 {
			for i := range literals {
				literals[i] = regexp.QuoteMeta(literals[i])
			}
			s.pattern = regexp.MustCompile("(?is)^" + strings.Join(literals, ".+") + "$")
		}
		r.segments = append(r.segments, s)
	}
	return r
}

// splitPath returns the unescaped segments of a path, without empty ones.
func splitPath(path string) []string {
	segments := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	for i, s := range segments {
		if plain, err := url.PathUnescape(s); err == nil {
			segments[i] = strings.ToValidUTF8(plain, "?")
		}
	}
	return segments
}

// match compares the route with the end of a path, and returns the segments before that.
func (r *route) match(path []string, query url.Values) (base []string, ok bool) {
	start := len(path) - len(r.segments)
	if start < 0 {
		return nil, false
	}
	for i, s := range r.segments {
		if s.pattern == nil && !strings.EqualFold(s.text, path[start+i]) {
			return nil, false
		}
	}
	for i, s := range r.segments {
		if s.pattern != nil && !s.pattern.MatchString(path[start+i]) {
			return nil, false
		}
	}
	for name, values := range r.query {
		if !query.Has(name) || !strings.Contains(values[0], "{") && query.Get(name) != values[0] {
			return nil, false
		}
	}
	return path[:start], true
}

// A routeTree holds routes by their segments from the last to the first, so that a path is compared only
// with the routes that have its literal segments.
type routeTree struct {
	routes   []*route              // that have no further segment
	children map[string]*routeTree // by the folded text of the segment before, or "" for any pattern
}

func (t *routeTree) add(r *route) {
	for _, s := range slices.Backward(r.segments) {
		key := ""
		if s.pattern == nil {
			key = foldCase(s.text)
		}
		if t.children == nil {
			t.children = map[string]*routeTree{}
		}
		if t.children[key] == nil {
			t.children[key] = &routeTree{}
		}
		t = t.children[key]
	}
	t.routes = append(t.routes, r)
}

// appendFor appends the routes that may match the end of a path.
func (t *routeTree) appendFor(routes []*route, path []string) []*route {
	if t == nil {
		return routes
	}
	routes = append(routes, t.routes...)
	if last := len(path) - 1; last >= 0 {
		routes = t.children[foldCase(path[last])].appendFor(routes, path[:last])
		routes = t.children[""].appendFor(routes, path[:last])
	}
	return routes
}

func foldCase(text string) string { return strings.ToLower(strings.ToUpper(text)) }
