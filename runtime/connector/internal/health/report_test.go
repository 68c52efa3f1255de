package health

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
)

func TestLivenessFailsOnlyAfterFiveMinutesWithoutTheStoreOrWithoutWork(t *testing.T) {
	waiting := jobs.InputStatus{Activity: jobs.Activity{Waiting: 1, WaitingSince: time.Unix(1, 0)}}
	running := jobs.InputStatus{Activity: jobs.Activity{Running: 1}}
	for name, c := range map[string]struct {
		status jobs.Status
		err    error
		want   string
	}{
		"healthy":          {jobs.Status{}, nil, "200 200 200"},
		"unreadable store": {jobs.Status{}, errors.New("down"), "503 200 503"},
		"unwritable store": {jobs.Status{StoreError: "locked"}, nil, "503 200 503"},
		"nothing runs":     {jobs.Status{Inputs: []jobs.InputStatus{waiting}}, nil, "200 200 503"},
		"waits its turn":   {jobs.Status{Inputs: []jobs.InputStatus{waiting, running}}, nil, "200 200 200"},
		"paused":           {jobs.Status{Inputs: []jobs.InputStatus{waiting}, InputsPaused: "full"}, nil, "503 200 200"},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := &Reporter{Summary: func(context.Context) (jobs.Status, error) { c.status.Now = time.Now(); return c.status, c.err }}
			ready, live, later := httptest.NewRecorder(), httptest.NewRecorder(), httptest.NewRecorder()
			req := httptest.NewRequestWithContext(t.Context(), "GET", "/", nil)
			r.ServeReady(ready, req)
			time.Sleep(4 * time.Minute)
			r.ServeLive(live, req)
			time.Sleep(2 * time.Minute)
			r.ServeLive(later, req)
			expect.Equal(t, name, fmt.Sprint(ready.Code, live.Code, later.Code), c.want)
		})
	}
}

func TestInputThatCollectsNothingIsAProblemButAFewFailingKeysAreNot(t *testing.T) {
	type keys = map[jobs.KeyState]int
	for want, counts := range map[string]keys{
		"[]":                                     {jobs.KeyFailed: 3, jobs.KeyIdle: 7},
		"[input tags: 7 of 10 keys are failing]": {jobs.KeyParked: 7, jobs.KeyIdle: 3},
		"[input tags: it lists no keys]":         {jobs.KeyRemoved: 10},
	} {
		in := jobs.InputStatus{Activity: jobs.Activity{Name: "tags", LastSuccess: time.Unix(1, 0)}, Keys: counts}
		expect.Equal(t, "problems", fmt.Sprint(Judge(jobs.Status{Inputs: []jobs.InputStatus{in}}, nil, nil, time.Hour).Problems), want)
	}
}
