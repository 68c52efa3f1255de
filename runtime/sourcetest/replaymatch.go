package sourcetest

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/sturdy/sturdy/internal/har"
	"github.com/sturdy/sturdy/internal/redact"
)

// The costs of a loose match, beyond those of compareInputs.
const otherBody, noResponse = 1 << 20, 1 << 24

// take returns the exchange that best matches a request, and marks it as used.
func (r *recording) take(x *exchange) (*har.Exchange, error) {
	query, body := queryInputs(x.HTTP.URL.RawQuery), bodyInputs(x.HTTP.Header, x.Body)
	samePath := r.withSamePath(x)
	var best *recordedRequest
	lowest := math.MaxInt
	search := func(inputs []input) {
		for _, e := range samePath {
			for _, recorded := range e.requests.candidates(inputs) {
				if cost, ok := recorded.cost(query, body); ok && (cost < lowest || cost == lowest && recorded.comesBefore(best)) {
					best, lowest = recorded, cost
				}
			}
		}
	}
	if search(slices.Concat(query, body)); lowest >= otherBody && body != nil {
		search(query)
	}
	if best == nil {
		return nil, notRecorded(func() error { return r.describeMiss(x, samePath, query, body) })
	}
	found := best.next()
	if found.Failure == har.Canceled {
		return nil, errors.New("the recorded request was canceled before its response arrived")
	}
	best.used = min(best.used+1, len(best.exchanges))
	return found.Exchange, nil
}

// cost says how loosely a request matches, where 0 is exactly.
func (r *recordedRequest) cost(query, body []input) (cost int, ok bool) {
	cost, differing := compareInputs(r.query, query)
	if differing != "" {
		return 0, false
	}
	// The body of a search says what to return. That of a PUT or a PATCH only decides between repeats.
	if bodyCost, differing := compareInputs(r.body, body); differing == "" {
		cost += bodyCost
	} else if cost += otherBody; r.matchesByBody {
		return 0, false
	}
	if r.unanswered {
		cost += noResponse
	}
	return cost, true
}

// withSamePath returns the endpoints whose path ends with what follows the client's base path.
//
// A recording does not say where its own base path ends, so /tags could also be the end of
// /api/assets/7/tags. The shortest base wins, and none may be below one that has matched before.
func (r *recording) withSamePath(x *exchange) (found []*endpoint) {
	path, ownBase := segments(x.HTTP.URL.EscapedPath()), segments(x.call.basePath)
	shared := 0
	for shared < min(len(path), len(ownBase)) && path[shared] == ownBase[shared] {
		shared++
	}
	from := server{x.call.client, x.call.op.Root, x.call.op.Server}
	knownBase, isBaseKnown := r.bases[from]
	lowest, foundBase := math.MaxInt, ""
	for _, recorded := range r.endpoints.candidates(pathInputs(path[shared:])) {
		baseLength := len(recorded.path) - len(path[shared:])
		if baseLength < 0 || recorded.method != x.HTTP.Method {
			continue
		}
		rank, ok := compareSegments(recorded.path[baseLength:], path[shared:])
		if !ok || recorded.isWebPage && !strings.Contains(x.HTTP.Header.Get("Accept"), html) {
			continue
		}
		base := strings.Join(append(slices.Clip(recorded.path[:baseLength]), ""), "/")
		if !slices.Equal(recorded.path[:baseLength], path[:shared]) {
			isBelowKnown := isBaseKnown && recorded.operation == "" && base != knownBase && strings.HasPrefix(base, knownBase)
			if rank += (1 + baseLength) << 16; isBelowKnown || recorded.operation != "" && recorded.operation != x.Operation {
				continue
			}
		}
		if rank < lowest {
			found, lowest, foundBase = nil, rank, base
		}
		if rank == lowest {
			found = append(found, recorded)
		}
	}
	if found != nil && x.Attempt == 1 && !x.call.followsLink { // any other path may be outside the base
		r.bases[from] = foundBase
	}
	return found
}

// compareSegments counts the segments that match only because one of them is redacted.
func compareSegments(recorded, requested []string) (redacted int, ok bool) {
	for i := range slices.Backward(recorded) {
		if recorded[i] != requested[i] {
			if redacted++; !differOnlyInSecrets(recorded[i], requested[i]) {
				return 0, false
			}
		}
	}
	return redacted, true
}

// differOnlyInSecrets is false for two different placeholders, since they stand for different values.
func differOnlyInSecrets(a, b string) bool {
	return redact.MayStandFor(a, b) != redact.MayStandFor(b, a)
}

// notRecorded is the error for a request without a match. It returns a fuller error, which reads the
// whole recording, and so is not made for each page that is read ahead in vain.
type notRecorded func() error

func (notRecorded) Error() string { return "the request was not recorded" }

// explain returns the fuller error, if err has one. It needs the fake's mutex.
func explain(err error) error {
	if describe, ok := errors.AsType[notRecorded](err); ok {
		return describe()
	}
	return err
}

// describeMiss returns an error that shows the recorded requests that are most like x.
func (r *recording) describeMiss(x *exchange, samePath []*endpoint, query, body []input) error {
	const shown = 3
	candidates := samePath
	if samePath == nil {
		candidates = r.endpoints.items
	}
	type neighbor struct {
		line     string
		distance int
	}
	var neighbors []neighbor
	wanted := requestLine(x.HTTP.Method, x.HTTP.URL)
	for _, e := range candidates {
		for _, recorded := range e.requests.items {
			n := neighbor{line: requestLine(e.method, recorded.next().URL)}
			n.distance = levenshtein.ComputeDistance(n.line, wanted)
			if _, differing := compareInputs(recorded.query, query); samePath != nil && differing != "" {
				n.line += fmt.Sprintf(" (the query differs in %.100q)", differing)
			} else if _, differing := compareInputs(recorded.body, body); samePath != nil {
				n.line += fmt.Sprintf(" (the body differs in %.100q)", differing)
			}
			neighbors = append(neighbors, n)
		}
	}
	slices.SortFunc(neighbors, func(a, b neighbor) int { return cmp.Or(a.distance-b.distance, strings.Compare(a.line, b.line)) })
	neighbors = slices.Compact(neighbors)

	var message strings.Builder
	fmt.Fprintf(&message, "%s was not recorded; record it, or set a response with sourcetest.On(fake, &%s.Op%s). ", wanted, x.call.client, x.Operation)
	if neighbors == nil {
		return errors.New(message.String() + "The recording is empty")
	}
	message.WriteString("The nearest recorded requests are:")
	for _, n := range neighbors[:min(len(neighbors), shown)] {
		message.WriteString("\n\t" + n.line)
	}
	return errors.New(message.String())
}

// requestLine hides secrets, since a browser's recording has them and a test's output is often shared.
func requestLine(method string, u *url.URL) string {
	var s redact.Scrubber
	line := method + " " + s.Text(u.EscapedPath())
	if u.RawQuery != "" {
		line += "?" + s.Query(u.RawQuery)
	}
	return fmt.Sprintf("%.300s", line)
}
