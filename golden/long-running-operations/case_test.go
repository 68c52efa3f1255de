package unfinishedwork_test

import (
	"errors"
	"io"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/long-running-operations/api"
	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/source"
)

var (
	accepted = stub.JSON(202, `{"job":1}`, "Location", "/jobs/1", "Retry-After", "5")
	report   = stub.JSON(200, `{"rows":3}`)
	wait     = source.Wait(time.Minute)
)

func connect(t *testing.T, responses ...stub.Response) (*api.Client, *stub.Script) {
	return stub.ConnectScript(t, api.New, source.Config{}, responses)
}

func TestUndeclared202IsAnErrorWithItsLocationAndRetryTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, script := connect(t, accepted)
		got, err := c.MakeReport(t.Context(), nil)
		e, _ := errors.AsType[*source.Error](err)
		if got != nil || !errors.Is(err, source.ErrNotFinished) || e.Location != "https://source.test/jobs/1" || time.Until(e.RetryAt) != 5*time.Second {
			t.Fatalf("got %v, %#v", got, err)
		}
		expect.Equal(t, "a write without a result", errors.Is(c.DropReport(t.Context(), nil), source.ErrNotFinished), true)
		expect.Equal(t, "a declared 202", c.QueueReport(t.Context(), nil), nil)
		expect.Equal(t, "time of the last call", script.Times[2], 0) // the source was not paused
	})
}

func TestUnrequestedRangeIsPartial(t *testing.T) {
	for contentRange, partial := range map[string]bool{"items 0-2/9": true, "": true, "0-2/3": false} {
		c, _ := connect(t, stub.JSON(206, `{"rows":3}`, "Content-Range", contentRange))
		got, err := c.GetReport(t.Context(), nil)
		if *got.Rows != 3 || errors.Is(err, source.ErrPartial) != partial {
			t.Errorf("%q gave %v", contentRange, err)
		}
		_, err = c.GetReport(t.Context(), nil, source.WithHeader("Range", "items=0-2"))
		expect.NoError(t, err)
	}
}

func TestWaitPollsUntilTheResultAndNeverRepeatsTheWrite(t *testing.T) {
	monitored := stub.JSON(202, ``, "Operation-Location", "/jobs/1")
	running := stub.JSON(200, `{"status":"InProgress"}`)
	for requests, responses := range map[string][]stub.Response{
		"GET /jobs/1, GET /jobs/1":              {accepted, stub.JSON(202, ``), report},
		"GET /jobs/1, GET /jobs/2":              {accepted, stub.JSON(202, ``, "Location", "2"), report},
		"GET /jobs/1, GET /jobs/1, GET /done":   {accepted, running, {Status: 303, Header: []string{"Location", "/done"}}, report},
		"GET /jobs/1, GET /jobs/1, GET /r/1":    {monitored, running, stub.JSON(200, `{"status":"Succeeded","resourceLocation":"/r/1"}`), report},
		"GET /jobs/1, GET /jobs/1, GET /jobs/1": {accepted, stub.JSON(503, ``), running, report},
	} {
		synctest.Test(t, func(t *testing.T) {
			c, script := connect(t, responses...)
			got, err := c.MakeReport(t.Context(), nil, wait)
			if err != nil || got.Rows == nil || script.RequestLog() != "POST /report, "+requests {
				t.Errorf("got %+v, %v after %s", got, err, script.RequestLog())
			}
		})
	}
}

func TestWaitRepeatsAReadThatNamesNoLocation(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, script := connect(t, stub.JSON(202, `{}`, "Retry-After", "7"), report, stub.JSON(202, `{}`))
		_, err := c.GetReport(t.Context(), nil, wait)
		expect.NoError(t, err)
		expect.Equal(t, "second request", script.Times[1], 7*time.Second)
		_, err = c.MakeReport(t.Context(), nil, wait)
		expect.ErrorSays(t, err, "does not say where to wait")
		expect.Equal(t, "requests", script.RequestLog(), "GET /report, GET /report, POST /report")
	})
}

func TestWaitDeliversADownload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, _ := connect(t, accepted, stub.JSON(200, `{"state":"queued"}`), stub.Response{Status: 200, Type: "text/csv", Body: "a,b"})
		body, err := c.Export(t.Context(), nil, wait)
		expect.NoError(t, err)
		got, err := io.ReadAll(body)
		expect.NoError(t, errors.Join(err, body.Close()))
		expect.Equal(t, "file", string(got), "a,b")
		expect.Equal(t, "in flight", c.Source().Snapshot().InFlight, 0)
	})
}

func TestWaitThatTimesOutCanBeResumed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, script := connect(t, accepted, stub.JSON(202, ``, "Retry-After", "100"), report)
		_, err := c.MakeReport(t.Context(), nil, wait)
		e, _ := errors.AsType[*source.Error](err)
		expect.Equal(t, "not finished", errors.Is(err, source.ErrNotFinished), true)
		got, err := c.MakeReport(t.Context(), nil, source.WaitAt(e.Location, time.Minute))
		if err != nil || *got.Rows != 3 || script.RequestLog() != "POST /report, GET /jobs/1, GET /jobs/1" {
			t.Errorf("got %v after %s", err, script.RequestLog())
		}
	})
}

func TestWaitNeverReturnsARunningOrFailedStatusAsTheResult(t *testing.T) {
	for _, running := range []stub.Response{
		stub.JSON(200, `{"done":false}`), stub.JSON(200, `{"d":{"Status":"Running"}}`), stub.JSON(200, `{"jobStatus":"IN_PROCESS"}`),
		stub.JSON(200, `{"status":"Crunching"}`, "Retry-After", "1"), stub.JSON(200, `{"properties":{"provisioningState":"Creating"}}`),
	} {
		synctest.Test(t, func(t *testing.T) {
			c, _ := connect(t, accepted, running, report)
			if got, err := c.MakeReport(t.Context(), nil, wait); err != nil || got.Rows == nil {
				t.Errorf("%s gave %+v, %v", running.Body, got, err)
			}
		})
	}
	for _, failed := range []stub.Response{
		stub.JSON(200, `{"status":"CompletedWithErrors"}`), stub.JSON(200, `{"state":"TIMED_OUT"}`), stub.JSON(200, `{"status":"Crunching"}`),
		stub.JSON(200, `{"done":true,"error":{"code":13}}`), stub.JSON(200, `{}`, "AsyncResult", "400"),
		{Status: 200, Type: "application/http", Body: "HTTP/1.1 500 Internal Server Error\r\n\r\n"},
	} {
		synctest.Test(t, func(t *testing.T) {
			c, _ := connect(t, accepted, failed, accepted, failed)
			_, err := c.MakeReport(t.Context(), nil, wait)
			expect.ErrorSays(t, err, "of the work")
			expect.ErrorSays(t, c.DropReport(t.Context(), nil, wait), "of the work")
		})
	}
}

func TestWaitReportsWorkThatFailedOrCannotBeFollowed(t *testing.T) {
	for says, c := range map[string]struct {
		is        error
		responses []stub.Response
	}{
		"disk full":      {source.ErrReported, []stub.Response{accepted, stub.JSON(200, `{"status":"failed","error":"disk full"}`)}},
		"404 Not Found":  {source.ErrNotFinished, []stub.Response{accepted, stub.JSON(404, ``)}},
		"another origin": {source.ErrNotFinished, []stub.Response{stub.JSON(202, ``, "Location", "https://other.test/1")}},
		"where the result is": {source.ErrUnreadableResult, []stub.Response{
			stub.JSON(202, ``, "Operation-Location", "/jobs/1"), stub.JSON(200, `{"status":"succeeded"}`),
		}},
	} {
		synctest.Test(t, func(t *testing.T) {
			client, _ := connect(t, c.responses...)
			got, err := client.MakeReport(t.Context(), nil, wait)
			if expect.ErrorSays(t, err, says); got != nil || !errors.Is(err, c.is) {
				t.Errorf("got %v, %v", got, err)
			}
		})
	}
}
