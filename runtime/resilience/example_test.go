package resilience_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"

	"github.com/sturdy/sturdy/runtime/resilience"
)

// flakySource fails its first request.
func flakySource() *httptest.Server {
	var requests atomic.Int32
	return httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if requests.Add(1) == 1 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		fmt.Fprint(w, "21.5")
	}))
}

// A Transport works under any http.Client.
func Example() {
	source := flakySource()
	defer source.Close()

	transport, err := resilience.New(resilience.Settings{MaxConcurrentRequests: new(2), BackoffBaseMs: new(1)})
	if err != nil {
		log.Panic(err)
	}
	defer transport.Close()
	client := &http.Client{Transport: transport}

	response, err := client.Get(source.URL)
	if err != nil {
		log.Panic(err)
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	fmt.Println(response.Status, string(body), "after", transport.Snapshot().Retries, "retry")
	// Output: 200 OK 21.5 after 1 retry
}

// A POST that may have taken effect is not repeated.
func ExampleTransport_Do() {
	source := flakySource()
	defer source.Close()
	transport, _ := resilience.New(resilience.Settings{})
	defer transport.Close()

	req, _ := http.NewRequest(http.MethodPost, source.URL, strings.NewReader("open valve 7"))
	result, err := transport.Do(req, resilience.Call{Operation: "SendCommand"})
	defer result.Release()
	fmt.Println(result.Response.StatusCode, result.Attempts, errors.Is(err, resilience.ErrOutcomeUnknown))
	// Output: 503 1 true
}

// A POST that only reads can be marked as safe to repeat.
func ExampleWithCall() {
	source := flakySource()
	defer source.Close()
	transport, _ := resilience.New(resilience.Settings{BackoffBaseMs: new(1)}, resilience.WithObserver(func(e resilience.Event) {
		if e.Kind == resilience.EventRetry {
			fmt.Println(e.Kind, e.Operation, "after a", e.StatusCode)
		}
	}))
	defer transport.Close()

	ctx := resilience.WithCall(context.Background(), resilience.Call{Operation: "Search", Idempotent: true})
	req, _ := http.NewRequestWithContext(ctx, http.MethodPost, source.URL, strings.NewReader("tag:TT-*"))
	response, err := (&http.Client{Transport: transport}).Do(req)
	if err != nil {
		log.Panic(err)
	}
	defer response.Body.Close()
	fmt.Println(response.Status)
	// Output:
	// retrying Search after a 503
	// 200 OK
}

func ExampleParseSettings() {
	_, err := resilience.ParseSettings([]byte(`{"MaxRetrys": 5}`))
	fmt.Println(err)
	// Output: MaxRetrys: unknown setting; did you mean "MaxRetries"?
}
