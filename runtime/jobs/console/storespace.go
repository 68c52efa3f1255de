package console

import "github.com/sturdy/sturdy/runtime/jobs"

func inputsPausedStatus(reason string) overallStatus {
	return overallStatus{Severity: failed, Headline: "Inputs are paused: " + reason + ".",
		Rest: "They resume when there is room. Check the outputs, resend or discard what they gave up, or give the store more room."}
}

// markPaused explains why an input does not run, which would otherwise show as overdue.
func (c *card) markPaused(in jobs.InputStatus, reason string) *card {
	if reason != "" && in.State != jobs.StateFailed {
		c.cardState = cardState{warning, "Paused", "The store has no room. It resumes by itself when there is room.", "is paused"}
		c.Button = nil
	}
	return c
}

// markGrowingBacklog warns of an output that has no other problem than being too slow.
func (c *card) markGrowingBacklog(out jobs.OutputStatus) {
	if !out.BacklogGrowingSince.IsZero() && c.Severity < warning {
		c.cardState = cardState{warning, "Falling behind",
			"Its sends succeed, but records are collected faster than it sends them, so its backlog keeps growing.", "is falling behind"}
	}
}
