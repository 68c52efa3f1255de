package sourcetest

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"strconv"
	"strings"
	"time"

	"github.com/sturdy/sturdy/runtime/internal/wait"
)

func (f *Fake) serve(w http.ResponseWriter, req *http.Request) {
	if !f.beginRequest() {
		reset(w)
		return
	}
	defer f.serving.Done()
	x := f.receive(w, req)
	if x == nil {
		return
	}
	if err := x.run(); err != nil {
		f.rejectMisuse(w, x.describe(err))
	}
}

// describe adds to a misuse which request it is about.
func (x *exchange) describe(misuse error) error {
	return fmt.Errorf("%s.%s (%s %s): %w", x.call.client, x.Operation, x.HTTP.Method, x.HTTP.URL.EscapedPath(), misuse)
}

func (f *Fake) beginRequest() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.closed {
		f.serving.Add(1)
	}
	return !f.closed
}

// rejectMisuse responds with a status that is not retried, so that the misuse is reported once.
func (f *Fake) rejectMisuse(w http.ResponseWriter, misuse error) {
	f.report(misuse)
	http.Error(w, "sourcetest: "+misuse.Error(), http.StatusNotImplemented)
}

// An exchange is one request for an operation, with a snapshot of the stub taken when it arrived.
type exchange struct {
	Call[any]
	w           http.ResponseWriter
	fake        *Fake
	call        *call
	stub        stub
	chooseFault func(Request) Fault
}

// receive records a request. It returns nil if it has already handled the request itself.
func (f *Fake) receive(w http.ResponseWriter, req *http.Request) *exchange {
	c := f.callOf(req)
	if c == nil {
		if _, pattern := f.otherHandlers.Handler(req); pattern != "" {
			f.otherHandlers.ServeHTTP(w, req)
		} else if strings.EqualFold(req.Header.Get("X-Csrf-Token"), "Fetch") {
			w.Header().Set("X-Csrf-Token", "sourcetest-csrf-token")
		} else if !f.replaySignIn(w, req) {
			f.rejectMisuse(w, fmt.Errorf("%s %s belongs to no operation; give the client the fake's Option, or serve it with Handle",
				req.Method, req.URL.EscapedPath()))
		}
		return nil
	}
	body, err := io.ReadAll(req.Body)
	if err != nil {
		reset(w) // the client gave up in mid-upload
		return nil
	}
	req.Header.Del(callHeader)

	f.mu.Lock()
	defer f.mu.Unlock()
	c.attempts++
	s := f.stubOf(c.op)
	x := &exchange{w: w, fake: f, call: c, stub: *s, chooseFault: f.inject}
	x.Call = Call[any]{c.params, Request{Operation: c.op.Name, Attempt: c.attempts, Time: time.Now(), HTTP: req, Body: body}}
	if c.op.IsBatch() {
		x.stub.respond = func(Call[any]) (response, error) { return x.serveBatch() }
	} else if x.stub.respond == nil && f.recording != nil {
		x.stub.respond = func(Call[any]) (response, error) { return x.replay() }
	}
	s.received = append(s.received, x.Call)
	if len(s.script) > 0 {
		x.chooseFault = func(Request) Fault { return x.stub.script[0] }
		s.script = s.script[1:]
	}
	return x
}

func (f *Fake) callOf(req *http.Request) *call {
	i, err := strconv.Atoi(req.Header.Get(callHeader))
	f.mu.Lock()
	defer f.mu.Unlock()
	if err != nil || i < 0 || i >= len(f.calls) {
		return nil
	}
	return f.calls[i]
}

// run responds to the request. An error means that the test has misused the fake.
func (x *exchange) run() (misuse error) {
	defer func() {
		if p := recover(); p != nil {
			misuse = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	var fault Fault
	if x.chooseFault != nil {
		fault = x.chooseFault(x.Request)
	}
	return x.applyFault(fault, x.respond)
}

// applyFault calls respond as far as the fault allows. respond may itself return another Fault.
func (x *exchange) applyFault(fault Fault, respond func() (response, error)) error {
	if !wait.For(x.HTTP.Context(), fault.Delay) || fault.Reset {
		reset(x.w)
		return nil
	}
	fault.addHeaders(x.w.Header())
	if fault.Status != 0 {
		respond = func() (response, error) { return fault.response(x.stub.op) }
	} else if fault.Body != nil {
		return errors.New("a fault with a Body needs a Status")
	}
	r, err := respond()
	if next, ok := errors.AsType[Fault](err); ok {
		if next.Status == 0 && !next.Reset {
			return errors.New("a fault that takes the place of a result needs Status or Reset; give the others to Script or Inject")
		}
		next.Reset, next.CutBody = next.Reset || fault.LoseAnswer, next.CutBody || fault.CutBody
		return x.applyFault(next, nil)
	}
	switch {
	case err != nil && x.HTTP.Context().Err() == nil:
		return err
	case err != nil, fault.LoseAnswer:
		reset(x.w)
		return nil
	}
	return r.write(x.w, fault.CutBody)
}

func (x *exchange) respond() (response, error) {
	if x.stub.respond == nil {
		return response{}, fmt.Errorf("no response is set; set one with sourcetest.On(fake, &%s.Op%s).Return or Answer",
			x.call.client, x.Operation)
	}
	return x.stub.respond(x.Call)
}
