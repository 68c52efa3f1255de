package resilience

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/hashicorp/go-retryablehttp"

	"github.com/sturdy/sturdy/internal/expect"
)

func TestRetryablehttpSendsTheRealRequestOnEveryAttempt(t *testing.T) {
	var arrived, sent, received []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		arrived = append(arrived, r.Method+" "+r.URL.Path)
		w.Header().Set("Location", "/result")
		w.WriteHeader([]int{429, 303, 500, 200}[len(arrived)-1])
	}))
	defer server.Close()
	transport, err := New(Settings{BackoffMaxMs: new(1)})
	if err != nil {
		t.Fatal(err)
	}
	defer transport.Close()

	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, server.URL+"/orders", strings.NewReader("order"))
	c := transport.newCall(req, Call{})
	c.client.RequestLogHook = func(_ retryablehttp.Logger, r *http.Request, retries int) {
		sent = append(sent, fmt.Sprintf("%d: %s %s after %d", retries, r.Method, r.URL.Path, len(arrived)))
	}
	c.client.ResponseLogHook = func(_ retryablehttp.Logger, r *http.Response) { received = append(received, r.Status[:3]) }
	c.send()
	result, err := c.finish()

	expect.Equal(t, "error", err, nil)
	expect.Equal(t, "attempts", result.Attempts, 3)
	expect.Equal(t, "the library sent", strings.Join(sent, ", "), "0: POST /orders after 0, 1: POST /orders after 1, 2: GET /result after 3")
	expect.Equal(t, "the library received", strings.Join(received, " "), "429 500 200")
	expect.Equal(t, "the server saw", strings.Join(arrived, ", "), "POST /orders, POST /orders, GET /result, GET /result")
}
