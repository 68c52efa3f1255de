package sourcetest

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/sturdy/sturdy/internal/har"
	"github.com/sturdy/sturdy/runtime/wire"
)

// Replay makes the fake respond from HAR files, such as those that the connection setting Record or a
// browser writes. An operation whose [Stub] has a response keeps that response, and faults apply as usual.
//
// A request gets the recorded response with the same method, path and query, and for a POST the same
// body. The host and the base path may differ. Repeated requests get their responses in the recorded
// order, and then the last one again. A request that was not recorded fails the test.
//
// If a file cannot be read, Replay ends the test. Outside a test, [Fake.Close] returns the error.
func (f *Fake) Replay(paths ...string) *Fake {
	for _, path := range paths {
		exchanges, err := har.Read(path)
		if err != nil && f.t != nil {
			f.t.Helper()
			f.t.Fatalf("sourcetest: %v", err)
		} else if err != nil {
			f.report(err)
		}
		f.mu.Lock()
		if f.recording == nil {
			f.recording = newRecording()
		}
		for i := range exchanges {
			f.recording.add(&exchanges[i])
		}
		f.mu.Unlock()
	}
	return f
}

// A missedPrefetch is a request for a page that was read ahead, and that the recording cannot serve.
// How far a client reads ahead depends on timing, so this is a misuse only if the page is then used.
type missedPrefetch struct {
	*exchange
	err error
}

// replay returns the recorded response to the request.
func (x *exchange) replay() (response, error) {
	if x.HTTP.Method == http.MethodHead && x.call.op.Method != http.MethodHead {
		return response{status: http.StatusOK}, nil // it opens an NTLM handshake
	}
	f := x.fake
	f.mu.Lock()
	defer f.mu.Unlock()
	r, err := f.recording.respond(x)
	if err != nil && x.call.needed != nil {
		f.missedPrefetches = append(f.missedPrefetches, missedPrefetch{x, err})
		// Paging does not take this status for the end of the list, and the breaker does not count it.
		return response{status: http.StatusGone, body: []byte("sourcetest: " + err.Error())}, nil
	}
	return r, explain(err)
}

// reportMissedPrefetches must be called after the last request has been served.
func (f *Fake) reportMissedPrefetches() {
	f.mu.Lock()
	var misuses []error
	for _, m := range f.missedPrefetches {
		if m.call.needed.Load() {
			misuses = append(misuses, m.describe(explain(m.err)))
		}
	}
	f.missedPrefetches = nil
	f.mu.Unlock()
	for _, misuse := range misuses {
		f.report(misuse)
	}
}

func (r *recording) respond(x *exchange) (response, error) {
	recorded, err := r.take(x)
	if err != nil {
		return response{}, err
	}
	result := response{status: recorded.Status, header: replayedHeader(recorded), body: recorded.Body}
	// A browser shows a 304 together with the body from its cache.
	if h := x.HTTP.Header; result.status == http.StatusNotModified && h["If-None-Match"] == nil && h["If-Modified-Since"] == nil && len(result.body) > 0 {
		result.status = http.StatusOK
	}
	declared := x.call.op.Declared(result.status)
	isStream := declared != nil && (declared.Format == wire.FormatBinary || declared.Format == wire.FormatLines || declared.Format == wire.FormatEvents)
	switch {
	case recorded.Status == 0:
		return response{}, Fault{Reset: true}
	case x.HTTP.Method == http.MethodHead:
		result.items = func(func([]byte, error) bool) {} // this keeps the recorded Content-Length
	case !recorded.Incomplete, result.status >= http.StatusMultipleChoices:
	case recorded.Failure == har.Broken, isStream && len(result.body) > 0:
		// Ending the body normally would pass a part off as the whole.
		result.header.Del("Content-Length")
		result.items = func(yield func([]byte, error) bool) { _ = yield(recorded.Body, nil) && yield(nil, errBrokenStream) }
	case declared == nil || declared.Media != "":
		return response{}, fmt.Errorf("the recording lacks all or part of the response's body, as it does for a login or a very large response; "+
			"set a response with sourcetest.On(fake, &%s.Op%s), or record with a higher Record.MaxBytes", x.call.client, x.Operation)
	}
	return result, nil
}

func replayedHeader(recorded *har.Exchange) http.Header {
	header := recorded.Header.Clone()
	if header["Content-Type"] == nil {
		header["Content-Type"] = nil // or net/http would guess one
	}
	// A redirect must lead back to the fake, and never to the recorded host.
	if target, err := url.Parse(header.Get("Location")); err == nil && target.Host != "" && recorded.Status/100 == 3 {
		header.Set("Location", "/"+strings.TrimLeft(target.RequestURI(), "/"))
	}
	return header
}

// replaySignIn responds to a request for an OAuth token, which no recording can do, so that a
// client can keep its auth schemes in a replay. It reports whether the request was one of those.
func (f *Fake) replaySignIn(w http.ResponseWriter, req *http.Request) bool {
	f.mu.Lock()
	replaying := f.recording != nil
	f.mu.Unlock()
	if !replaying {
		return false
	}
	if req.PostFormValue("grant_type") == "" {
		return false
	}
	w.Header().Set("Content-Type", jsonMedia)
	send(w, []byte(`{"access_token": "sourcetest-access-token", "token_type": "Bearer"}`))
	return true
}
