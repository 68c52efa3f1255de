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

// Fault is what goes wrong with one request. Its fields combine, and the zero Fault
// lets the request be. It is an error, so that an answering function can return it.
type Fault struct {
	// Delay passes before anything else happens.
	Delay time.Duration

	// Status takes the place of the operation's answer, whose function is not called.
	Status int
	// Body goes with Status: a model of the type that the description declares for
	// it, or a string that is sent as it is.
	Body any
	// RetryAfter is sent in whole seconds, rounded up.
	RetryAfter time.Duration
	// Header is added to the answer.
	Header http.Header

	// Reset breaks the connection without calling the answering function.
	Reset bool
	// LoseAnswer breaks it after calling the function: a write has taken effect.
	LoseAnswer bool
	// CutBody breaks it halfway through the body, or after a stream's first item.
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

// response needs a fault with a status.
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
