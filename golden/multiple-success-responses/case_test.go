package golden_test

import (
	"errors"
	"testing"
	"time"

	"github.com/sturdy/sturdy/golden/internal/stub"
	"github.com/sturdy/sturdy/golden/internal/want"
	"github.com/sturdy/sturdy/golden/multiple-success-responses/api"
	"github.com/sturdy/sturdy/runtime/source"
)

func TestEachSuccessFillsItsOwnField(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(200, `[1.5]`)
	got, err := client.MakeReport(t.Context(), nil)
	want.NoError(t, err)
	want.Equal(t, got, &api.MakeReportResult{StatusCode: 200, OK: []float64{1.5}})

	src.RespondJSON(202, `{"job":"J1"}`)
	got, err = client.MakeReport(t.Context(), nil)
	want.NoError(t, err)
	want.Equal(t, got, &api.MakeReportResult{StatusCode: 202, Accepted: &api.MakeReportAcceptedResponse{Job: "J1"}})
}

func TestDeclaredHeadersAreTyped(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	header := src.RespondJSON(202, `{"job":"J1"}`)
	header.Set("X-Queue-Length", "3")
	header.Set("Expires", "Sun, 06 Nov 1994 08:49:37 GMT")
	var headers api.MakeReportHeaders
	_, err := client.MakeReport(t.Context(), nil, source.CaptureHeaders(&headers))
	want.NoError(t, err)
	want.Equal(t, *headers.XQueueLength, 3)
	want.Equal(t, headers.Expires.UTC(), time.Date(1994, 11, 6, 8, 49, 37, 0, time.UTC))
}

func TestA207GivesItsResultAndErrPartial(t *testing.T) {
	client, src := stub.Connect(t, api.New)
	src.RespondJSON(207, `[204,423]`)
	statuses, err := client.DeleteReports(t.Context(), nil)
	want.Equal(t, errors.Is(err, source.ErrPartial), true)
	want.Equal(t, statuses, []int64{204, 423})
}
