package resilience_test

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/resilience"
)

// fetch goes through an http.Client, and reads the body.
func (f *fake) fetch(method string, call resilience.Call) (string, error) {
	req := must(http.NewRequestWithContext(resilience.WithCall(f.t.Context(), call), method, fakeURL, nil))
	response, err := (&http.Client{Transport: f}).Do(req)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func TestRoundTripGivesBufferedAndStreamedBodies(t *testing.T) {
	f := newFake(t, ``, script())
	for _, call := range []resilience.Call{{}, streamCall} {
		expect.Equal(t, "body", must(f.fetch("GET", call)), "OK")
	}
}

func TestRoundTripDoesNotPassOffACutErrorBodyAsWhole(t *testing.T) {
	body, err := newFake(t, ``, script(reply{status: 404, body: cutBody()})).fetch("GET", resilience.Call{})
	expect.Equal(t, "body", body, "half")
	expect.Equal(t, "error", err, io.ErrUnexpectedEOF)
}

func TestRoundTripErrorKeepsWhatTheResultKnew(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, ``, script(reply{status: 503, header: []string{"Retry-After", "9"}}, reply{after: time.Hour}))
		_, err := f.fetch("POST", resilience.Call{})
		got, ok := errors.AsType[*resilience.RoundTripError](err)
		if !ok || got.StatusCode != http.StatusServiceUnavailable || got.Attempts != 1 || time.Until(got.RetryAt) != 9*time.Second || !errors.Is(err, resilience.ErrOutcomeUnknown) {
			t.Errorf("got %#v", got)
		}
		_, err = f.fetch("POST", resilience.Call{})
		outer, _ := errors.AsType[*url.Error](err)
		expect.Equal(t, "is a timeout", outer.Timeout(), true)
	})
}
