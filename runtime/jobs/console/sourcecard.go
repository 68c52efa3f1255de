package console

import (
	"fmt"

	"github.com/sturdy/sturdy/internal/redact"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/resilience"
)

func sourceCard(s jobs.SourceStatus, times timeFormatter) *card {
	c := &card{Of: subjectOf(sourceKind, s.Name), Name: s.Name, cardState: cardState{Severity: healthy, State: "In use"}}
	if s.Requests == 0 {
		c.State = "Not used yet"
	}
	if !s.PausedUntil.IsZero() {
		c.cardState = cardState{warning, "Paused",
			"The source asked for a pause, or its quota is spent. Requests wait until that ends.", "is paused"}
	}
	breaker := fact{Label: "Breaker", Text: "Closed", Note: "Requests pass"}
	switch s.Breaker {
	case resilience.BreakerOpen:
		c.cardState = cardState{warning, "Cut off", "Too many requests failed, so none are sent for a while.", "is cut off"}
		breaker = fact{Label: breaker.Label, Text: "Open: next trial", At: times.format(s.BreakerUntil)}
	case resilience.BreakerHalfOpen:
		c.cardState = cardState{warning, "On trial",
			"Too many requests failed. A few are let through to see if it is back.", "is on trial"}
		breaker.Text, breaker.Note = "Half open", "A few requests pass"
	}
	c.Facts = []fact{
		breaker,
		timeFact("Pause ends", times.format(s.PausedUntil), "Not paused"),
		{Label: "Limit", Text: fmt.Sprintf("%d at once", s.Limit), Note: fmt.Sprintf("It adapts, up to %d", s.Cap)},
		{Label: "Requests now", Text: fmt.Sprintf("%d under way", s.InFlight), Note: fmt.Sprintf("%d in line", s.Queued)},
		{Label: "Since the node started", Text: plural(s.Requests, "request", "requests"), Note: plural(s.Retries, "retry", "retries")},
	}
	for _, f := range s.RecentFailures {
		c.Failures = append(c.Failures, failure{At: times.format(f.At), Text: errorText(redact.Text(f.Summary()))})
	}
	return c
}
