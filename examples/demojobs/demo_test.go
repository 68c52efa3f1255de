package main

import (
	"context"
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"
)

// An operator reads the demo's output, logs in to the console as instructed, and then presses
// Ctrl-C.
type operator struct {
	strings.Builder
	interrupt func()
	overview  string
}

func (s *operator) Write(text []byte) (int, error) {
	if hint := regexp.MustCompile(`(?s)Ctrl-C.*Console: +(http://127\.0\.0\.1:\S+)\nPassword: (\S+)`).FindStringSubmatch(string(text)); hint != nil {
		jar, _ := cookiejar.New(nil)
		response, err := (&http.Client{Jar: jar}).PostForm(hint[1],
			url.Values{"do": {"sign-in"}, "name": {"Test"}, "password": {hint[2]}})
		if err == nil {
			page, _ := io.ReadAll(response.Body)
			response.Body.Close()
			s.overview = string(page)
		}
		s.interrupt()
	}
	return s.Builder.Write(text)
}

func TestTheDemoShowsBothOutagesLosesNothingAndStopsWhenAsked(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	out := &operator{interrupt: interrupt}
	if err := run(ctx, out, options{keepRunning: true, backoff: 50 * time.Millisecond}); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	if !strings.Contains(out.overview, "Recent runs") {
		t.Errorf("the console showed:\n%s", out.overview)
	}
	for _, want := range []string{
		"goes down.*input=logs: job failed and is parked.*source +is back",
		"is busy.*output=splunk: job failed and is parked.*files \\w+, 0 records pending . splunk failed.*splunk +is back.*sends again",
		"alert +splunk gave up batch logs-",
		`holds \d{4,} logs.*: 0 lost, 0 from unfinished attempts.*reached both outputs.*keeps running`,
	} {
		if !regexp.MustCompile("(?s)" + want).MatchString(out.String()) {
			t.Errorf("the output does not match %s:\n%s", want, out)
		}
	}
}
