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
)

// A screen signs in to the console as it is told to, and then presses Ctrl-C.
type screen struct {
	strings.Builder
	interrupt func()
	overview  string
}

func (s *screen) Write(text []byte) (int, error) {
	if told := regexp.MustCompile(`(?s)Ctrl-C.*Console: +(http://127\.0\.0\.1:\S+)\nPassword: (\S+)`).FindStringSubmatch(string(text)); told != nil {
		jar, _ := cookiejar.New(nil)
		answer, err := (&http.Client{Jar: jar}).PostForm(told[1], url.Values{"do": {"sign-in"}, "name": {"Test"}, "password": {told[2]}})
		if err == nil {
			page, _ := io.ReadAll(answer.Body)
			answer.Body.Close()
			s.overview = string(page)
		}
		s.interrupt()
	}
	return s.Builder.Write(text)
}

func TestTheDemoShowsBothOutagesLosesNothingAndStopsWhenAsked(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	out := &screen{interrupt: interrupt}
	if err := run(ctx, out, options{stay: true, pace: 0.1}); err != nil {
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
