package stub

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/sturdy/sturdy/runtime/source"
)

// A HandlerFunc responds to a request whose body has been read. If it panics with
// [http.ErrAbortHandler], the response is lost.
type HandlerFunc func(w http.ResponseWriter, req *http.Request, body string)

// ConnectHandler returns a client with default settings, whose requests to
// https://source.test/service go to a function. A test that retries should run under synctest.
func ConnectHandler[C io.Closer](t *testing.T, newClient Constructor[C], handle HandlerFunc, opts ...source.Option) C {
	t.Helper()
	client, err := newClient(source.Config{BaseURL: "https://source.test/service"}, append(opts, source.WithTransport(handle))...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { client.Close() })
	return client
}

// RoundTrip implements [http.RoundTripper].
func (handle HandlerFunc) RoundTrip(req *http.Request) (response *http.Response, err error) {
	var body []byte
	if req.Body != nil {
		defer req.Body.Close()
		if body, err = io.ReadAll(req.Body); err != nil {
			return nil, err
		}
	}
	defer func() {
		if p := recover(); p == http.ErrAbortHandler { //nolint:errorlint // it is never wrapped
			response, err = nil, io.ErrUnexpectedEOF
		} else if p != nil {
			panic(p)
		}
	}()
	recorder := httptest.NewRecorder()
	recorder.Header().Set("Content-Type", "application/json")
	handle(recorder, req, string(body))
	response = recorder.Result()
	response.Request = req
	return response, nil
}
