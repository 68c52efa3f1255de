package console

import "github.com/sturdy/sturdy/runtime/jobs"

func inputsPausedStatus(reason string) overallStatus {
	return overallStatus{Severity: failed, Headline: "Inputs are paused: " + reason + ".",
		Rest: "They resume when there is room. Check the outputs, resend or discard what they gave up, or give the store more room."}
}

var pausedState = cardState{warning, "Paused", "The store has no room. It resumes by itself when there is room.", "is paused"}

// markPaused explains why the inputs do not run, which would otherwise show as overdue.
func markPaused(inputs []*card, status jobs.Status) {
	for i, in := range status.Inputs {
		if status.InputsPaused != "" && in.State != jobs.StateFailed {
			inputs[i].cardState = pausedState
		}
	}
}

// markGrowingBacklog warns of an output that has no other problem than being too slow.
func (c *card) markGrowingBacklog(out jobs.OutputStatus) {
	if !out.BacklogGrowingSince.IsZero() && c.Severity < warning {
		c.cardState = cardState{warning, "Falling behind",
			"Its sends succeed, but records are collected faster than it sends them, so its backlog keeps growing.", "is falling behind"}
	}
}
