package console

import (
	"fmt"
	"net/http"
	"strings"

	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/resilience"
)

func sourceCard(s jobs.SourceStatus, c clock) *card {
	k := &card{Of: subjectOf(sourceKind, s.Name), Name: s.Name, condition: condition{Level: fine, State: "In use"}}
	if s.Requests == 0 {
		k.State = "Not used yet"
	}
	if !s.PausedUntil.IsZero() {
		k.condition = condition{troubled, "Paused", "The source asked for a pause, or its quota is spent. Requests wait until that ends.", "is paused"}
	}
	breaker := fact{Label: "Breaker", Text: "Closed: requests pass"}
	switch s.Breaker {
	case resilience.BreakerOpen:
		k.condition = condition{troubled, "Cut off", "Too many requests failed, so none are sent for a while.", "is cut off"}
		breaker.Text, breaker.At = "Open: next trial", c.at(s.BreakerUntil)
	case resilience.BreakerHalfOpen:
		k.condition = condition{troubled, "On trial", "Too many requests failed. A few are let through to see if it is back.", "is on trial"}
		breaker.Text = "Half open: a few pass"
	}
	k.Facts = []fact{
		breaker,
		when("Pause ends", c.at(s.PausedUntil), "Not paused"),
		{Label: "Limit", Text: fmt.Sprintf("%d at once, of at most %d", s.Limit, s.Cap)},
		{Label: "Requests now", Text: fmt.Sprintf("%d under way, %d in line", s.InFlight, s.Queued)},
		{Label: "Since this node started", Text: count(s.Requests, "request", "requests") + ", " + grouped(s.Failed) + " failed"},
	}
	for _, f := range s.RecentFailures {
		k.Failures = append(k.Failures, failure{At: c.at(f.At), Text: redact(failureText(f))})
	}
	return k
}

func failureText(f resilience.Failure) string {
	var parts []string
	if f.Operation != "" {
		parts = append(parts, f.Operation)
	}
	if f.StatusCode != 0 {
		parts = append(parts, strings.TrimSpace(fmt.Sprint(f.StatusCode, " ", http.StatusText(f.StatusCode))))
	}
	if f.Err != nil {
		parts = append(parts, f.Err.Error())
	}
	return strings.Join(parts, ": ")
}
