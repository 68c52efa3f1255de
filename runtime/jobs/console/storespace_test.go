package console

import (
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
)

func TestAPausedInputIsNotCalledOverdue(t *testing.T) {
	in := jobs.InputStatus{Activity: jobs.Activity{State: jobs.StateWaiting, Waiting: 1, WaitingSince: noon.now.Add(-time.Hour)}}
	expect.Equal(t, "paused", inputCard(in, noon).markPaused(in, "the store has reached MaxStoreMB").State, "Paused")
	expect.Equal(t, "not paused", inputCard(in, noon).markPaused(in, "").State, "Overdue")
}

func TestAGrowingBacklogIsNotAllIsWell(t *testing.T) {
	out := jobs.OutputStatus{Activity: jobs.Activity{Name: "splunk", State: jobs.StateRunning, Running: 1}, BacklogGrowingSince: noon.now}
	s := overallStatusOf([]*card{outputCard(out, noon)})
	expect.Equal(t, "the top line", s.Headline+" "+s.Problems[0].Text, "Delayed: output splunk is falling behind")
}
