package sourcetest

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/internal/har"
	"github.com/sturdy/sturdy/internal/mediatype"
	"github.com/sturdy/sturdy/internal/redact"
)

// A recording holds the exchanges that a fake replays, by endpoint and then by request. The fake's
// mutex guards it.
type recording struct {
	exchanges     int
	endpoints     index[*endpoint] // by the segments of their paths
	endpointByKey map[endpointKey]*endpoint
	// bases holds the base path under which each server's operations were last found.
	bases map[server]string
}

// A server is a group of a client's operations that share a base URL.
type server struct{ client, root, url string }

// An endpoint holds the recorded requests that differ only in their query and body.
type endpoint struct {
	endpointKey
	path         []string
	requests     index[*recordedRequest] // by their query and body
	requestByKey map[string]*recordedRequest
}

type endpointKey struct {
	method, escapedPath, operation string
	// isWebPage marks a page that a browser has loaded. A web application often shows /api/tags at /tags.
	isWebPage bool
}

// A recordedRequest holds the exchanges that matching cannot tell apart. They are used in order.
type recordedRequest struct {
	query, body []input
	// matchesByBody says that a request with another body is no match.
	matchesByBody bool
	// unanswered marks a request that says nothing about the server, and was most often made again.
	unanswered bool

	exchanges []recordedExchange
	used      int
}

type recordedExchange struct {
	*har.Exchange
	number int // in the whole recording
}

const html = "text/html"

func newRecording() *recording {
	return &recording{endpointByKey: map[endpointKey]*endpoint{}, bases: map[server]string{}}
}

func (r *recording) add(x *har.Exchange) {
	// A proxy also records the challenges of a handshake, which the client in a test need not repeat.
	challenge := strings.ToLower(strings.Join(x.Header["Www-Authenticate"], " "))
	isChallenge := x.Status == http.StatusUnauthorized && x.Operation == "" && (strings.Contains(challenge, "ntlm") || strings.Contains(challenge, "negotiate"))
	if !isChallenge && x.Status/100 != 1 {
		request := r.endpointOf(x).requestOf(x)
		request.exchanges = append(request.exchanges, recordedExchange{x, r.exchanges})
		r.exchanges++
	}
}

// endpointOf adds the exchange's endpoint if it is new.
func (r *recording) endpointOf(x *har.Exchange) *endpoint {
	isWebPage := x.Operation == "" && mediatype.Base(x.Header.Get("Content-Type")) == html && strings.HasPrefix(x.RequestHeader.Get("Accept"), html)
	key := endpointKey{x.Method, x.URL.EscapedPath(), x.Operation, isWebPage}
	e := r.endpointByKey[key]
	if e == nil {
		e = &endpoint{endpointKey: key, path: segments(key.escapedPath), requestByKey: map[string]*recordedRequest{}}
		r.endpointByKey[key] = e
		r.endpoints.add(e, pathInputs(e.path))
	}
	return e
}

// requestOf adds the exchange's request if it is new.
func (e *endpoint) requestOf(x *har.Exchange) *recordedRequest {
	// The parts of a multipart body are separated by a random boundary.
	isComparable := !x.RequestIncomplete && !strings.HasPrefix(mediatype.Base(x.RequestHeader.Get("Content-Type")), "multipart/")
	request := &recordedRequest{
		query: queryInputs(x.URL.RawQuery), body: bodyInputs(x.RequestHeader, x.RequestBody),
		matchesByBody: isComparable && (x.Method == http.MethodPost || x.Method == "QUERY"),
		unanswered:    x.Failure == har.Canceled || x.Failure == har.NotSent,
	}
	key := fmt.Sprintf("%#v", *request)
	if e.requestByKey[key] == nil {
		e.requestByKey[key] = request
		e.requests.add(request, slices.Concat(request.query, request.body))
	}
	return e.requestByKey[key]
}

// next returns the first exchange that has not been used, or else the last one.
func (r *recordedRequest) next() recordedExchange {
	return r.exchanges[min(r.used, len(r.exchanges)-1)]
}

// comesBefore decides between two equally good matches in the same way.
func (r *recordedRequest) comesBefore(other *recordedRequest) bool {
	unused, otherUnused := r.used < len(r.exchanges), other.used < len(other.exchanges)
	if unused && otherUnused {
		return r.next().number < other.next().number
	}
	return unused || !otherUnused && r.next().number > other.next().number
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

// pathInputs names the segments by their distance from the end, since base paths may differ.
func pathInputs(path []string) []input {
	inputs := make([]input, len(path))
	for i, segment := range path {
		inputs[i] = input{name: strconv.Itoa(len(path) - i), value: segment, isRedacted: redact.IsPlaceholder(segment)}
	}
	return inputs
}
