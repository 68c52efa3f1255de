package sourcetest

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/sturdy/sturdy/internal/har"
	"github.com/sturdy/sturdy/internal/mediatype"
	"github.com/sturdy/sturdy/internal/redact"
)

// A recording holds the exchanges that a fake replays. The fake's mutex guards it.
type recording struct {
	exchanges []*recordedExchange
	// bases holds the base path under which each server's operations were last found.
	bases map[server]string
}

// A server is a group of a client's operations that share a base URL.
type server struct{ client, root, url string }

type recordedExchange struct {
	har.Exchange
	path        []string
	query, body []input
	used        bool
}

func (r *recording) add(exchanges []har.Exchange) {
	for _, x := range exchanges {
		// A proxy also records the challenges of a handshake, which the client in a test need not repeat.
		challenge := strings.ToLower(strings.Join(x.Header["Www-Authenticate"], " "))
		isChallenge := x.Status == http.StatusUnauthorized && x.Operation == "" && (strings.Contains(challenge, "ntlm") || strings.Contains(challenge, "negotiate"))
		if !isChallenge && x.Status/100 != 1 {
			r.exchanges = append(r.exchanges, &recordedExchange{
				Exchange: x, path: segments(x.URL.EscapedPath()), query: queryInputs(x.URL.RawQuery), body: bodyInputs(x.RequestHeader, x.RequestBody),
			})
		}
	}
}

// segments splits an escaped path, and unescapes each part.
func segments(path string) []string {
	parts := strings.FieldsFunc(path, func(r rune) bool { return r == '/' })
	for i, part := range parts {
		if plain, err := url.PathUnescape(part); err == nil {
			parts[i] = plain
		}
	}
	return parts
}

// take returns the exchange that best matches a request, and marks it as used.
func (r *recording) take(x *exchange) (*recordedExchange, error) {
	query, body := queryInputs(x.HTTP.URL.RawQuery), bodyInputs(x.HTTP.Header, x.Body)
	var best *recordedExchange
	lowest := math.MaxInt
	samePath := r.withSamePath(x)
	for _, recorded := range samePath {
		cost, ok := recorded.cost(query, body)
		if ok && (cost < lowest || cost == lowest && best.used) {
			best, lowest = recorded, cost
		}
	}
	switch {
	case best == nil:
		return nil, r.notRecorded(x, samePath, query, body)
	case best.Failure == har.Canceled:
		return nil, errors.New("the recorded request was canceled before its response arrived")
	}
	best.used = true
	return best, nil
}

// cost says how loosely a request matches, where 0 is exactly.
func (recorded *recordedExchange) cost(query, body []input) (cost int, ok bool) {
	const otherBody, noResponse = 1 << 20, 1 << 24
	cost, differing := compareInputs(recorded.query, query)
	if differing != "" {
		return 0, false
	}
	// The body of a search says what to return. That of a PUT or a PATCH only decides between repeats.
	if bodyCost, differing := compareInputs(recorded.body, body); differing == "" {
		cost += bodyCost
	} else if cost += otherBody; recorded.matchesByBody() {
		return 0, false
	}
	// Such a request says nothing about the server, and was most often made again.
	if recorded.Failure == har.Canceled || recorded.Failure == har.NotSent {
		cost += noResponse
	}
	return cost, true
}

func (recorded *recordedExchange) matchesByBody() bool {
	// The parts of a multipart body are separated by a random boundary.
	isComparable := !recorded.RequestIncomplete && !strings.HasPrefix(mediatype.Base(recorded.RequestHeader.Get("Content-Type")), "multipart/")
	return isComparable && (recorded.Method == http.MethodPost || recorded.Method == "QUERY")
}

// withSamePath returns the exchanges whose path ends with what follows the client's base path.
//
// A recording does not say where its own base path ends, so /tags could also be the end of
// /api/assets/7/tags. The shortest base wins, and none may be below one that has matched before.
func (r *recording) withSamePath(x *exchange) (found []*recordedExchange) {
	path, ownBase := segments(x.HTTP.URL.EscapedPath()), segments(x.call.basePath)
	shared := 0
	for shared < min(len(path), len(ownBase)) && path[shared] == ownBase[shared] {
		shared++
	}
	from := server{x.call.client, x.call.op.Root, x.call.op.Server}
	knownBase, isBaseKnown := r.bases[from]
	lowest, foundBase := math.MaxInt, ""
	for _, recorded := range r.exchanges {
		baseLength := len(recorded.path) - len(path[shared:])
		if baseLength < 0 || recorded.Method != x.HTTP.Method {
			continue
		}
		rank, ok := compareSegments(recorded.path[baseLength:], path[shared:])
		if !ok || recorded.isWebPage(x.HTTP) {
			continue
		}
		base := strings.Join(append(slices.Clip(recorded.path[:baseLength]), ""), "/")
		if !slices.Equal(recorded.path[:baseLength], path[:shared]) {
			isBelowKnown := isBaseKnown && recorded.Operation == "" && base != knownBase && strings.HasPrefix(base, knownBase)
			if rank += (1 + baseLength) << 16; isBelowKnown || recorded.Operation != "" && recorded.Operation != x.Operation {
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

// isWebPage recognizes a page that a browser has loaded. A web application often shows /api/tags at /tags.
func (recorded *recordedExchange) isWebPage(req *http.Request) bool {
	const html = "text/html"
	return recorded.Operation == "" && mediatype.Base(recorded.Header.Get("Content-Type")) == html &&
		strings.HasPrefix(recorded.RequestHeader.Get("Accept"), html) && !strings.Contains(req.Header.Get("Accept"), html)
}

// notRecorded returns an error that shows the recorded requests that are most like x.
func (r *recording) notRecorded(x *exchange, samePath []*recordedExchange, query, body []input) error {
	const shown = 3
	candidates := samePath
	if samePath == nil {
		candidates = r.exchanges
	}
	type neighbor struct {
		line     string
		distance int
	}
	var neighbors []neighbor
	wanted := requestLine(x.HTTP.Method, x.HTTP.URL)
	for _, recorded := range candidates {
		n := neighbor{line: requestLine(recorded.Method, recorded.URL)}
		n.distance = levenshtein.ComputeDistance(n.line, wanted)
		if _, differing := compareInputs(recorded.query, query); samePath != nil && differing != "" {
			n.line += fmt.Sprintf(" (the query differs in %.100q)", differing)
		} else if _, differing := compareInputs(recorded.body, body); samePath != nil {
			n.line += fmt.Sprintf(" (the body differs in %.100q)", differing)
		}
		neighbors = append(neighbors, n)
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
