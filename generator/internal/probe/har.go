package probe

import (
	"cmp"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/internal/har"
	"github.com/sturdy/sturdy/internal/mediatype"
)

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
	routes, byName := &routeTree{}, map[string]*model.Operation{}
	for i, op := range p.client.Operations {
		byName[op.Name] = op
		routes.add(newRoute(op, i))
	}
	candidates, scores := make([][]candidate, len(exchanges)), map[string]int{}
	for i, x := range exchanges {
		candidates[i] = p.candidatesFor(x, routes)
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
func (p *Probe) candidatesFor(x har.Exchange, routes *routeTree) (found []candidate) {
	path, query := splitPath(x.URL.EscapedPath()), x.URL.Query()
	for _, r := range routes.appendFor(nil, path) {
		if r.op.Method != x.Method {
			continue
		}
		if base, ok := r.match(path, query); ok {
			found = append(found, candidate{r, baseKey(x.URL.Host, base)})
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
	slices.SortFunc(found, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(rank(b), rank(a)), cmp.Compare(a.number, b.number))
	})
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
