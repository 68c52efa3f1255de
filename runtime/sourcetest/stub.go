package sourcetest

import (
	"maps"
	"net/http"
	"reflect"
	"sync"
	"time"

	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/wire"
)

// Stub fakes one operation, with the params P and the result R. A response stays in force until
// another is set. The functions given to a Stub may be called concurrently.
type Stub[P, R any] struct {
	fake *Fake
	*stub
}

// stub is guarded by the fake's mutex.
type stub struct {
	op       *source.Operation
	respond  func(Call[any]) (response, error)
	script   []Fault
	received []Call[any]
}

// Request is one attempt of a call, as the fake received it.
type Request struct {
	// Operation is the name of the client's method.
	Operation string
	// Attempt numbers the requests of one call, starting at 1.
	Attempt int
	Time    time.Time
	// HTTP has the URL, the headers, and a context that ends when the client hangs up.
	HTTP *http.Request
	// Body is the complete request body, including any upload.
	Body []byte
}

// Call is a request with its params.
type Call[P any] struct {
	// Params is a shallow copy of the caller's params, and is never nil. For a later page it holds
	// that page's cursor or offset, unless the page was reached by a link.
	Params P
	Request
}

// Reply holds the status and headers of a successful response.
type Reply struct {
	// Status defaults to the status that the spec declares for the result.
	Status int
	// Header is never nil.
	Header http.Header
	// Headers, if set, points to the operation's generated Headers struct.
	Headers any
}

// On returns the stub for the operation with the given descriptor, such as &abbkm.OpListSamples. All
// stubs for one operation of a fake share their state.
func On[P, R any](f *Fake, op *source.Op[P, R]) *Stub[P, R] {
	f.mu.Lock()
	defer f.mu.Unlock()
	return &Stub[P, R]{f, f.stubOf((*source.Operation)(op))}
}

func (f *Fake) stubOf(op *source.Operation) *stub {
	if f.stubs[op] == nil {
		f.stubs[op] = &stub{op: op}
	}
	return f.stubs[op]
}

// Return responds to every call with the same result. For an operation that returns only an error,
// pass source.NoContent{}.
func (s *Stub[P, R]) Return(result R) *Stub[P, R] {
	// Encode only once, because a download can be read only once.
	encode := sync.OnceValues(func() (response, error) { return successResponse(s.op, reflect.ValueOf(&result).Elem(), Reply{}) })
	return s.set(func(Call[any]) (response, error) { return encode() })
}

// Answer responds to each call with the result of a function of its params. If the function returns
// an error, it must be a [Fault]. Any other error fails the test.
func (s *Stub[P, R]) Answer(respond func(P) (R, error)) *Stub[P, R] {
	return s.Respond(func(c Call[P], _ *Reply) (R, error) { return respond(c.Params) })
}

// Respond is like [Stub.Answer], but the function can also inspect the request and set the
// response's status and headers.
func (s *Stub[P, R]) Respond(respond func(Call[P], *Reply) (R, error)) *Stub[P, R] {
	return s.set(func(c Call[any]) (response, error) {
		reply := Reply{Header: http.Header{}}
		result, err := respond(typed[P](c), &reply)
		if err != nil {
			return response{}, err
		}
		return successResponse(s.op, reflect.ValueOf(&result).Elem(), reply)
	})
}

func (s *Stub[P, R]) set(respond func(Call[any]) (response, error)) *Stub[P, R] {
	s.fake.mu.Lock()
	defer s.fake.mu.Unlock()
	s.respond = respond
	return s
}

// Script gives the operation's next requests one fault each, in order.
func (s *Stub[P, R]) Script(faults ...Fault) *Stub[P, R] {
	s.fake.mu.Lock()
	defer s.fake.mu.Unlock()
	s.script = append(s.script, faults...)
	return s
}

// Calls returns the operation's requests in the order of their arrival. A call that
// was retried is there once for each attempt.
func (s *Stub[P, R]) Calls() []Call[P] {
	s.fake.mu.Lock()
	defer s.fake.mu.Unlock()
	calls := make([]Call[P], len(s.received))
	for i, c := range s.received {
		calls[i] = typed[P](c)
	}
	return calls
}

func typed[P any](c Call[any]) Call[P] { return Call[P]{c.Params.(P), c.Request} }

// header merges Header and Headers. A generated Headers struct has the same tags as a params struct,
// so it is encoded as if it were a request.
func (r Reply) header() (http.Header, error) {
	header := http.Header{}
	if r.Headers != nil {
		plan, err := wire.PlanRequest("/", reflect.Indirect(reflect.ValueOf(r.Headers)).Type())
		if err != nil {
			return nil, err
		}
		encoded, err := plan.Encode(r.Headers, wire.Options{})
		if err != nil {
			return nil, err
		}
		header = encoded.Header
	}
	maps.Copy(header, r.Header)
	return header, nil
}
