package sourcetest

import (
	"fmt"
	"net/http"
	"reflect"
	"strconv"
	"time"

	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/wire"
)

// Fault describes what goes wrong with one request. Its fields can be combined, and the zero Fault
// changes nothing. It is an error, so that a function given to [Stub.Answer] can return it.
type Fault struct {
	// Delay is how long the fake waits before it does anything else.
	Delay time.Duration

	// Status replaces the operation's response. The stub's function is not called.
	Status int
	// Body is sent with Status. It is a model of the type that the spec declares for that status, or a
	// string that is sent unchanged.
	Body any
	// RetryAfter is sent in whole seconds, rounded up.
	RetryAfter time.Duration
	// Header is added to the response.
	Header http.Header

	// Reset breaks the connection without calling the stub's function.
	Reset bool
	// LoseAnswer breaks the connection after calling the function, so a write has taken effect.
	LoseAnswer bool
	// CutBody breaks the connection halfway through the body, or after a stream's first item.
	CutBody bool
}

func (f Fault) Error() string { return fmt.Sprintf("sourcetest.Fault with status %d", f.Status) }

func (f Fault) addHeaders(h http.Header) {
	if f.RetryAfter > 0 {
		h.Set("Retry-After", strconv.Itoa(int((f.RetryAfter+time.Second-1)/time.Second)))
	}
	for name, values := range f.Header {
		h[http.CanonicalHeaderKey(name)] = values
	}
}

// response builds the response for a fault that has a Status.
func (f Fault) response(op *source.Operation) (r response, err error) {
	r = response{status: f.Status, header: http.Header{}}
	switch body := f.Body.(type) {
	case nil:
	case string:
		r.body = []byte(body)
	default:
		given := reflect.TypeOf(body)
		if declared := op.Declared(f.Status); declared != nil && declared.Body != nil {
			if pointer := reflect.TypeOf(declared.Body); given != pointer && given != pointer.Elem() {
				return r, fmt.Errorf("the body of a %d is declared as %s, and the fault's is %s", f.Status, pointer.Elem(), given)
			}
		}
		r.header.Set("Content-Type", jsonMedia)
		r.body, err = wire.Marshal(body)
	}
	return r, err
}
