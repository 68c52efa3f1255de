package console

import (
	"slices"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs"
)

const (
	// overdueAfter is how late a job may be while there is no sign of a node.
	overdueAfter = time.Minute
	// behindAfter is how long a job may wait for its turn before that counts as a problem.
	behindAfter = 15 * time.Minute
)

// flowState describes the state of an input or an output. othersWork says that a node is taking jobs
// from the same queue, so that a late job is waiting for its turn.
func flowState(a jobs.Activity, now time.Time, othersWork bool) cardState {
	switch {
	case isOverdue(a, now, othersWork):
		return cardState{failed, "Overdue", "Its time has passed and no node has taken it up. Check that the connector is running.", "is overdue"}
	case a.State == jobs.StateParked:
		return cardState{warning, "Parked", "An attempt failed. It waits, and will try again by itself.", "is parked"}
	case a.State == jobs.StateFailed:
		return cardState{Severity: failed, State: "Gave up"}
	case a.Delay != nil && a.Delay.Failing:
		return cardState{warning, "Failing", "A request failed. It is retried before the attempt counts as failed.", "is failing"}
	case a.Delay != nil:
		return cardState{warning, "Slow", "The attempt is held up, but has not failed yet.", "is slow"}
	case lateness(a, now) > behindAfter:
		return cardState{warning, "Behind", "It has been due for " + approximate(lateness(a, now)) + ", while other inputs have run.", "is behind"}
	case a.State != jobs.StateIdle && a.Attempt > 1:
		return cardState{warning, "Retrying", "An attempt failed, and it is trying again now.", "is retrying"}
	case a.State == jobs.StateRunning:
		return cardState{Severity: busy, State: "Running"}
	case a.State == jobs.StateWaiting:
		return cardState{Severity: busy, State: "Waiting", Meaning: "It is due, and waits for a node to take it up."}
	}
	return cardState{Severity: healthy, State: "Idle"}
}

// isOverdue reports whether work is late in a way that suggests that no node is up.
func isOverdue(a jobs.Activity, now time.Time, othersWork bool) bool {
	return !othersWork && lateness(a, now) > overdueAfter
}

// lateness returns how long work has been due with nothing being done about it.
func lateness(a jobs.Activity, now time.Time) time.Duration {
	due := a.NextRun
	if a.Waiting > 0 {
		due = a.WaitingSince
	}
	if due.IsZero() || isWorking(a, now) {
		return 0
	}
	return now.Sub(due)
}

// isWorking allows for a long run that has just ended and delayed the next.
func isWorking(a jobs.Activity, now time.Time) bool {
	return a.Running > 0 || a.LastEnded.After(now.Add(-overdueAfter))
}

// anyInputWorks reports whether the queue that all inputs share is moving.
func anyInputWorks(inputs []jobs.InputStatus, now time.Time) bool {
	return slices.ContainsFunc(inputs, func(in jobs.InputStatus) bool { return isWorking(in.Activity, now) })
}

func inputState(in jobs.InputStatus, now time.Time, othersWork bool) cardState {
	s := flowState(in.Activity, now, othersWork)
	// An overdue input and rejected credentials hold up every key, however few have failed so far.
	if !isOverdue(in.Activity, now, othersWork) && in.RejectedUntil.IsZero() {
		if ofKeys := failingKeysState(in.Keys); ofKeys.Severity >= max(s.Severity, warning) {
			return ofKeys
		}
	}
	if s.Severity == failed && s.phrase == "" {
		s.Meaning, s.phrase = "A run failed and was given up. The next run tries again.", "gave up"
		if in.Attempt > 0 {
			s.Meaning = "An earlier run was given up. The attempt shown below belongs to another run, which is not over yet."
		}
	}
	return s
}

// failingKeysState says how many of an input's keys are failing. It returns the zero value if none is.
func failingKeysState(counts map[jobs.KeyState]int) cardState {
	gaveUp, parked := counts[jobs.KeyFailed], counts[jobs.KeyParked]
	if gaveUp+parked == 0 {
		return cardState{}
	}
	ofAll := " of " + plural(gaveUp+parked+counts[jobs.KeyCollecting]+counts[jobs.KeyIdle], "key", "keys")
	are := func(n int) string {
		if n == 1 {
			return " is"
		}
		return " are"
	}
	if gaveUp == 0 {
		share := withCommas(parked) + ofAll
		return cardState{warning, "Keys parked", share + are(parked) + " parked. A read failed, and is tried again by itself.", "has " + share + " parked"}
	}
	share, more := withCommas(gaveUp)+ofAll, ""
	if parked > 0 {
		more = ", and " + withCommas(parked) + are(parked) + " parked"
	}
	return cardState{failed, "Keys given up", share + are(gaveUp) + " given up" + more + ". The next run tries again.", "has " + share + " given up"}
}
