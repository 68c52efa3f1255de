package sourcetest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"runtime/debug"
	"strconv"
	"time"
)

func (f *Fake) serve(w http.ResponseWriter, req *http.Request) {
	if !f.admit() {
		reset(w)
		return
	}
	defer f.serving.Done()
	x := f.receive(w, req)
	if x == nil {
		return
	}
	if err := x.run(); err != nil {
		f.refuse(w, fmt.Errorf("%s.%s (%s %s): %w", x.client, x.stub.op.Name, req.Method, req.URL.EscapedPath(), err))
	}
}

func (f *Fake) admit() bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	if !f.closed {
		f.serving.Add(1)
	}
	return !f.closed
}

// refuse answers with a status that is not retried, so a mistake is reported once.
func (f *Fake) refuse(w http.ResponseWriter, mistake error) {
	f.report(mistake)
	http.Error(w, "sourcetest: "+mistake.Error(), http.StatusNotImplemented)
}

// exchange is one request of an operation, with what held for it as it arrived.
type exchange struct {
	Call[any]
	w      http.ResponseWriter
	client string
	stub   stub
	choose func(Request) Fault
}

// receive records a request. It returns nil for one that it has dealt with.
func (f *Fake) receive(w http.ResponseWriter, req *http.Request) *exchange {
	c := f.callOf(req)
	if c == nil {
		if _, pattern := f.others.Handler(req); pattern != "" {
			f.others.ServeHTTP(w, req)
		} else {
			f.refuse(w, fmt.Errorf("%s %s belongs to no operation; give the client the fake's Option, or answer it with Handle", req.Method, req.URL.EscapedPath()))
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
	x := &exchange{w: w, client: c.client, stub: *s, choose: f.inject}
	x.Call = Call[any]{c.params, Request{Operation: c.op.Name, Attempt: c.attempts, Time: time.Now(), HTTP: req, Body: body}}
	s.received = append(s.received, x.Call)
	if len(s.script) > 0 {
		x.choose = func(Request) Fault { return x.stub.script[0] }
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

// run answers the request. Its error is a mistake in the test.
func (x *exchange) run() (mistake error) {
	defer func() {
		if p := recover(); p != nil {
			mistake = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	var fault Fault
	if x.choose != nil {
		fault = x.choose(x.Request)
	}
	return x.suffer(fault, x.answer)
}

// suffer applies a fault around an answer, which may itself end in a fault.
func (x *exchange) suffer(fault Fault, answer func() (response, error)) error {
	if !sleep(x.HTTP.Context(), fault.Delay) || fault.Reset {
		reset(x.w)
		return nil
	}
	fault.addHeaders(x.w.Header())
	if fault.Status != 0 {
		answer = func() (response, error) { return fault.response(x.stub.op) }
	} else if fault.Body != nil {
		return errors.New("a fault with a Body needs a Status")
	}
	r, err := answer()
	if next, ok := errors.AsType[Fault](err); ok {
		if next.Status == 0 && !next.Reset {
			return errors.New("a fault that takes the place of a result needs Status or Reset; give the others to Script or Inject")
		}
		next.Reset, next.CutBody = next.Reset || fault.LoseAnswer, next.CutBody || fault.CutBody
		return x.suffer(next, nil)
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

func (x *exchange) answer() (response, error) {
	if x.stub.answer == nil {
		return response{}, fmt.Errorf("no answer; give one with sourcetest.On(fake, &%s.Op%s).Return or Answer", x.client, x.Operation)
	}
	return x.stub.answer(x.Call)
}

// sleep reports whether the client is still there.
func sleep(ctx context.Context, d time.Duration) bool {
	if d <= 0 {
		return true
	}
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
