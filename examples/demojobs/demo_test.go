package main

import (
	"context"
	"regexp"
	"strings"
	"testing"
)

// A screen presses Ctrl-C when it is asked to.
type screen struct {
	strings.Builder
	interrupt func()
}

func (s *screen) Write(text []byte) (int, error) {
	if strings.Contains(string(text), "Press Ctrl-C") {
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
