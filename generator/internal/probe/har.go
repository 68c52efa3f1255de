package probe

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/internal/har"
	"github.com/sturdy/sturdy/internal/mediatype"
)

// A route matches the paths of one operation, below any base path.
type route struct {
	op       *model.Operation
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

func newRoute(op *model.Operation) route {
	path, query, _ := strings.Cut(op.Path, "?")
	r := route{op: op, literals: len(placeholder.ReplaceAllString(op.Path, ""))}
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

// A candidate is a route that matches an exchange if the base URL is base.
type candidate struct {
	*route
	base string
}

// ReadHAR adds the responses in a HAR file. A browser's file also has requests for other things, so
// the probe keeps those under the one base URL that explains the most of them, or under the
// connection's if the file has that.
func (p *Probe) ReadHAR(file string) error {
	exchanges, err := har.Read(file)
	if err != nil {
		return err
	}
	routes, byName := map[string][]route{}, map[string]*model.Operation{}
	for _, op := range p.client.Operations {
		byName[op.Name] = op
		routes[op.Method] = append(routes[op.Method], newRoute(op))
	}
	candidates, scores := make([][]candidate, len(exchanges)), map[string]int{}
	for i, x := range exchanges {
		candidates[i] = p.candidatesFor(x, routes[strings.ToUpper(x.Method)])
		counted := map[string]bool{}
		for _, c := range candidates[i] {
			if !counted[c.base] {
				scores[c.base] += c.literals
				counted[c.base] = true
			}
		}
	}
	base, unmatched := p.bestBase(scores), 0
	for i, x := range exchanges {
		// Our own recordings name the operation. One on another server has a base URL of its own.
		j := slices.IndexFunc(candidates[i], func(c candidate) bool { return c.op.Name == x.Operation })
		if j < 0 {
			j = slices.IndexFunc(candidates[i], func(c candidate) bool { return c.base == base || c.op.Server != "" || c.op.Root != "" })
		}
		switch op := byName[x.Operation]; {
		case j >= 0:
			p.addExchange(candidates[i][j].op, x)
		case op != nil: // a next page's link, or the target of a redirect
			p.addExchange(op, x)
		default:
			unmatched++
		}
	}
	if unmatched > 0 {
		note(&p.report.Unchecked, filepath.Base(file), "%d of its %d requests match no operation", unmatched, len(exchanges))
	}
	return nil
}

// baseKey is the form in which base URLs are compared.
func baseKey(host string, segments []string) string {
	return strings.ToLower(host + "/" + strings.Join(segments, "/"))
}

// candidatesFor returns the best match first. Of the methods that ask one operation for different
// media types, the best is the one for the response's type.
func (p *Probe) candidatesFor(x har.Exchange, routes []route) (found []candidate) {
	path, query := splitPath(x.URL.EscapedPath()), x.URL.Query()
	for i := range routes {
		if base, ok := routes[i].match(path, query); ok {
			found = append(found, candidate{&routes[i], baseKey(x.URL.Host, base)})
		}
	}
	media := mediatype.Base(x.Header.Get("Content-Type"))
	rank := func(c candidate) int {
		declares := slices.ContainsFunc(c.op.Responses, func(r model.Response) bool { return r.Success && mediatype.Base(r.Media) == media })
		switch {
		case declares:
			return 4*c.literals + 2
		case c.op.Base == nil:
			return 4*c.literals + 1
		}
		return 4 * c.literals
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(rank(b), rank(a)) })
	return found
}

func (p *Probe) bestBase(scores map[string]int) (best string) {
	if u, err := url.Parse(p.config.BaseURL); err == nil {
		if base := baseKey(u.Host, splitPath(u.EscapedPath())); scores[base] > 0 {
			return base
		}
	}
	// Between equal scores, the spec's own base path wins, and then the shorter one.
	root := baseKey("", splitPath(p.client.Root))
	score := func(base string) int {
		if _, path, _ := strings.Cut(base, "/"); "/"+path == root {
			return 2*scores[base] + 1
		}
		return 2 * scores[base]
	}
	for _, base := range slices.Sorted(maps.Keys(scores)) {
		if score(base) > score(best) {
			best = base
		}
	}
	return best
}

func (p *Probe) addExchange(op *model.Operation, x har.Exchange) {
	switch {
	case x.Status < http.StatusOK || x.Status/100 == 3: // no response, or the next entry has the real one
	case x.Incomplete:
		note(&p.report.Unchecked, op.Name, "the file lacks the body of a response, or has only its start")
	default:
		p.responses = append(p.responses, &response{op: op, status: x.Status, header: x.Header, body: x.Body})
	}
}
