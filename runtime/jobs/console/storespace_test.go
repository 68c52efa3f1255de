package console

import (
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
)

func TestAPausedInputIsNotCalledOverdue(t *testing.T) {
	in := jobs.InputStatus{Activity: jobs.Activity{State: jobs.StateWaiting, Waiting: 1, WaitingSince: noon.now.Add(-time.Hour)}}
	for reason, want := range map[string]string{"the store has reached MaxStoreMB": "Paused", "": "Overdue"} {
		c := inputCard(in)
		markPaused([]*card{c}, jobs.Status{InputsPaused: reason, Inputs: []jobs.InputStatus{in}})
		expect.Equal(t, "state", c.State, want)
	}
}

func TestAGrowingBacklogIsNotAllIsWell(t *testing.T) {
	out := jobs.OutputStatus{Activity: jobs.Activity{Name: "splunk", State: jobs.StateRunning, Running: 1}, BacklogGrowingSince: noon.now}
	s := overallStatusOf([]*card{outputCard(out, noon)})
	expect.Equal(t, "the top line", s.Headline+" "+s.Problems[0].Text, "Delayed: output splunk is falling behind")
}
