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

// Stub is one operation of a fake, with the params P and the result R. An answer
// holds until another is given. Its functions may be called concurrently.
type Stub[P, R any] struct {
	fake *Fake
	*stub
}

// stub is guarded by the fake's mutex.
type stub struct {
	op       *source.Operation
	answer   func(Call[any]) (response, error)
	script   []Fault
	received []Call[any]
}

// Request is one attempt of a call, as the fake received it.
type Request struct {
	// Operation is the name of the client's method.
	Operation string
	// Attempt counts the requests of the call from 1.
	Attempt int
	Time    time.Time
	// HTTP has the URL, the headers, and a context that ends when the client hangs up.
	HTTP *http.Request
	// Body is all that was sent, an upload too.
	Body []byte
}

// Call is a request with its params.
type Call[P any] struct {
	// Params is never nil. It is a shallow copy of the caller's, with the position
	// of a later page filled in, unless a link leads to that page.
	Params P
	Request
}

// Reply is what a success holds besides the result.
type Reply struct {
	// Status, if zero, is the one that the description declares for the result.
	Status int
	// Header is never nil.
	Header http.Header
	// Headers, if set, points to the operation's generated Headers struct.
	Headers any
}

// On returns the stub of the operation that a descriptor such as
// &abbkm.OpListSamples describes. Each call for it returns the same state.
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

// Return answers every call with one result. For an operation that returns only an
// error, that is source.NoContent{}.
func (s *Stub[P, R]) Return(result R) *Stub[P, R] {
	// Once, as a download can be read only once.
	encode := sync.OnceValues(func() (response, error) { return success(s.op, reflect.ValueOf(&result).Elem(), Reply{}) })
	return s.set(func(Call[any]) (response, error) { return encode() })
}

// Answer answers each call with what a function makes of its params. An error must
// be a [Fault]; any other fails the test.
func (s *Stub[P, R]) Answer(answer func(P) (R, error)) *Stub[P, R] {
	return s.Respond(func(c Call[P], _ *Reply) (R, error) { return answer(c.Params) })
}

// Respond is [Stub.Answer] for a function that looks at the request, or sets the
// status or the headers of a success.
func (s *Stub[P, R]) Respond(respond func(Call[P], *Reply) (R, error)) *Stub[P, R] {
	return s.set(func(c Call[any]) (response, error) {
		reply := Reply{Header: http.Header{}}
		result, err := respond(typed[P](c), &reply)
		if err != nil {
			return response{}, err
		}
		return success(s.op, reflect.ValueOf(&result).Elem(), reply)
	})
}

func (s *Stub[P, R]) set(answer func(Call[any]) (response, error)) *Stub[P, R] {
	s.fake.mu.Lock()
	defer s.fake.mu.Unlock()
	s.answer = answer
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

// header returns the reply's headers of both kinds. A Headers struct has the tags
// of a params struct, and so is written as one.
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
