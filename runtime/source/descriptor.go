package source

import (
	"context"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/resilience"
	"github.com/sturdy/sturdy/runtime/wire"
)

// Each generated client names one of these constants, so that a client which is newer
// than its runtime fails to compile, with the remedy in the message. A runtime keeps
// one for each version of generated code that it runs.
const (
	UpgradeSturdyToRunThisClientV1 = true
	UpgradeSturdyToRunThisClientV2 = true
	UpgradeSturdyToRunThisClientV3 = true
)

// API describes a generated client. Only generated code fills it in.
type API struct {
	// Name is that of the client's package.
	Name string
	// Root is the path of the spec's first server.
	Root     string
	Defaults resilience.Settings
	// Rules classify the responses that no rule of their operation has matched.
	Rules []Rule
	// ErrorField applies to the operations that have none of their own.
	ErrorField []string
	// RequestedWith sends X-Requested-With with each write, which the PI Web API requires.
	RequestedWith bool
	// ODataDates sends times in bodies as /Date(milliseconds)/.
	ODataDates bool
	// ODataV4 marks the JSON bodies that quote a number as IEEE754Compatible.
	ODataV4 bool
	// ODataMetadata marks a client that was generated from $metadata.
	ODataMetadata bool
	// Schemes are the IDs of the auth schemes that the spec declares.
	Schemes  []string
	Security Security
	// HealthCheck, if set, comes from [HealthCheck].
	HealthCheck func(context.Context, *Conn) error
	// Inspect makes decoding errors keep the values that sturdy probe needs.
	Inspect bool
}

// Security lists alternatives, each of which lists the IDs of auth schemes that are sent
// together. Nil means that the spec does not say. Empty means that no credentials are sent.
type Security [][]string

// Op is an [Operation] that takes the params P and returns R.
type Op[P, R any] Operation

// NoContent is the result of an operation that returns only an error.
type NoContent struct{}

// Operation describes one method of a client. Only generated code fills it in.
type Operation struct {
	Name, Method string
	// Path is a template, whose placeholders the params fill in.
	Path string
	// Root, if set, replaces [API.Root] at the end of the base URL.
	Root string
	// Server, if set, is the URL of the operation's own server on another host.
	Server string
	// HealthCheck bypasses the breaker, the queue and any pause.
	HealthCheck bool
	// Idempotent allows a POST or PATCH to be repeated.
	Idempotent bool
	Rules      []Rule
	// ErrorField is shorthand for a final rule: a 2xx in which this field is set is a failure.
	ErrorField []string
	Paging     *paging.Rule
	// Security, if nil, defaults to the API's.
	Security  Security
	Responses []Response

	plan atomic.Pointer[plan]
}

// Response describes the response for one status.
type Response struct {
	// Status is a code, a range such as "4XX", or "default".
	Status string
	// Media is the media type of a success, or empty if it has no content.
	Media  string
	Format wire.Format
	// Nullable allows the content of a success to be null.
	Nullable bool
	// Optional allows a success to have no content.
	Optional bool
	// Envelope says that the content may come inside the {"d": ...} of OData version 2.
	Envelope bool
	// Wrapper names the field in which an OData function may put its result.
	Wrapper string
	// Field names the field of a result struct that takes the content.
	Field string
	// Body is a nil pointer to the type of an error's content.
	Body any
}

// A plan holds what is derived from an Operation and its params type, on first use.
type plan struct {
	request     *wire.RequestPlan
	accept      []string
	stream      bool
	credentials credentialInputs
}

func (op *Operation) planFor(params any) (*plan, error) {
	if p := op.plan.Load(); p != nil {
		return p, nil
	}
	request, err := wire.PlanRequest(op.Path, reflect.TypeOf(params).Elem())
	if err != nil {
		return nil, err
	}
	p := &plan{request: request, credentials: credentialInputsOf(reflect.TypeOf(params).Elem())}
	var media []string
	for _, r := range op.Responses {
		if r.Media != "" && !slices.Contains(media, r.Media) {
			media = append(media, r.Media)
		}
		p.stream = p.stream || r.streams()
	}
	// Without an Accept header, an OData service sends its errors as XML.
	if media == nil && slices.ContainsFunc(op.Responses, func(r Response) bool { return r.Body != nil && r.Format == wire.FormatJSON }) {
		media = []string{"application/json", "*/*;q=0.8"}
	}
	if media != nil {
		p.accept = []string{strings.Join(media, ", ")}
	}
	op.plan.Store(p)
	return p, nil
}

func (r *Response) streams() bool {
	return r.Media != "" && (r.Format == wire.FormatBinary || r.Format == wire.FormatLines || r.Format == wire.FormatEvents)
}

// isAllText reports whether the format has fields whose values are all text.
func (r *Response) isAllText() bool { return r.Format == wire.FormatXML || r.Format == wire.FormatForm }

// response returns what is declared for a status: an exact code before a range,
// and for an error a range before the default.
func (op *Operation) response(status int) *Response {
	var found *Response
	for i := range op.Responses {
		switch r := &op.Responses[i]; {
		case r.Status == "default" && found == nil && !isSuccess(status), strings.HasSuffix(r.Status, "XX") && statusMatches(r.Status, status):
			found = r
		case statusMatches(r.Status, status):
			return r
		}
	}
	return found
}

// declared returns what describes the content of a response. A success with an undeclared
// status, such as 201 for 200, is read as the declared success that has content.
func (op *Operation) declared(status int) *Response {
	if r := op.response(status); r != nil || !isSuccess(status) {
		return r
	}
	if i := slices.IndexFunc(op.Responses, func(r Response) bool { return r.Media != "" && r.Field == "" }); i >= 0 {
		return &op.Responses[i]
	}
	return nil
}

// endsInRedirect reports whether the spec declares a 302 as the normal response to a write.
// Such an operation declares no 2xx, except the "*/*" that the generator adds for the target.
func (op *Operation) endsInRedirect() bool {
	return !isRead(op.Method) && slices.ContainsFunc(op.Responses, func(r Response) bool { return r.Status == "302" }) &&
		!slices.ContainsFunc(op.Responses, func(r Response) bool { return strings.HasPrefix(r.Status, "2") && r.Media != "*/*" })
}

// isRead reports whether HTTP says that a method changes nothing.
func isRead(method string) bool {
	return method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions || method == "QUERY"
}

func isSuccess(status int) bool { return status/100 == 2 }
