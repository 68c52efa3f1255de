package console

import (
	"fmt"
	"slices"

	"github.com/sturdy/sturdy/runtime/jobs"
)

// A history is the recent attempts of an input or an output.
type history struct {
	// Strip has the oldest first, and List the newest.
	Strip, List []run
	Summary     string
}

type run struct {
	// Key lets console.js recognise a run as newer runs push it down the list.
	Key            string
	Style, Outcome string
	At             *displayTime
	Detail         string
	Error          errorText
}

var outcomes = map[jobs.Outcome]struct{ style, words string }{
	jobs.Succeeded: {"succeeded", "Succeeded"},
	jobs.Parked:    {"parked", "Failed, and was parked"},
	jobs.GaveUp:    {"gave-up", "Failed, and gave up"},
	jobs.Narrowed:  {"parked", "Failed, and its keys were divided"},
	jobs.Lost:      {"lost", "Its node was lost"},
}

func historyOf(attempts []jobs.Attempt, times timeFormatter, position string) *history {
	if len(attempts) == 0 {
		return nil
	}
	var h history
	var succeeded int
	for _, a := range attempts {
		detail := fmt.Sprintf("Attempt %s took %s on %s", withCommas(a.Number), approximate(max(a.Ended.Sub(a.Started), 0)), a.Node)
		if a.Outcome == jobs.Succeeded {
			succeeded++
			detail = records(a.Records) + ". " + detail
		}
		outcome := outcomes[a.Outcome]
		key := fmt.Sprint(a.Started.UnixMilli(), "-", a.Ended.UnixMilli())
		cause := withoutPosition(a.Error, position)
		h.Strip = append(h.Strip, run{key, outcome.style, outcome.words, times.format(a.Started), detail, cause})
	}
	h.List = slices.Clone(h.Strip)
	slices.Reverse(h.List)
	h.Summary = fmt.Sprintf("%d of %d succeeded", succeeded, len(attempts))
	return &h
}
