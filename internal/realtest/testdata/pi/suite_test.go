package api

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/realtest/imitation"
	"github.com/sturdy/sturdy/internal/realtest/must"
	"github.com/sturdy/sturdy/runtime/paging"
	"github.com/sturdy/sturdy/runtime/source"
	"github.com/sturdy/sturdy/runtime/sourcetest"
)

const valueCount, pointCount, maxCount = 5500, 12_345, 1000

var history = &StreamGetRecordedParams{WebID: "F1DPsinusoid", StartTime: new("2026-03-02T06:00:00Z")}

// timeOf gives seven values each timestamp. As 7 does not divide 1,000, every page
// ends among equal timestamps.
func timeOf(i int) time.Time {
	return time.Date(2026, time.March, 2, 6, 0, 0, 0, time.UTC).Add(time.Duration(i/7) * 1234567 * 100)
}

// valueOf is a number, a string or a digital state, where the spec has an object.
func valueOf(i int) string {
	return fmt.Sprintf([]string{`%d.5`, `%d`, `"batch %d"`, `{"Name":"Shutdown","Value":%d,"IsSystem":true}`}[i%4], i)
}

// respondWithRecorded stops at the limit, and gives no sign that there is more.
func respondWithRecorded(c sourcetest.Call[*StreamGetRecordedParams], _ *sourcetest.Reply) (*ExtendedTimedValues, error) {
	start, err := time.Parse(time.RFC3339, c.HTTP.URL.Query().Get("startTime"))
	if err != nil {
		return nil, err
	}
	var items []string
	for i := 0; i < valueCount && len(items) < maxCount; i++ {
		if !timeOf(i).Before(start) {
			items = append(items, fmt.Sprintf(`{"Timestamp":%q,"Value":%s,"Good":true}`,
				timeOf(i).Format("2006-01-02T15:04:05.0000000Z"), valueOf(i)))
		}
	}
	return nil, imitation.JSON(http.StatusOK, `{"Links":{},"Items":[%s],"UnitsAbbreviation":""}`, strings.Join(items, ","))
}

func newPI(t *testing.T) (*Client, *sourcetest.Fake) {
	fake := sourcetest.NewLoopback(t)
	sourcetest.On(fake, &OpStreamGetRecorded).Respond(respondWithRecorded)
	pi := must.Have(New(fake.Config(), fake.Option()))
	t.Cleanup(func() { pi.Close() })
	return pi, fake
}

func expectHistory(t *testing.T, values []ExtendedTimedValue) {
	t.Helper()
	for i, v := range values {
		if !v.Timestamp.Equal(timeOf(i)) || v.Value.String() != valueOf(i) {
			t.Fatalf("value %d is %s at %s", i, v.Value, v.Timestamp)
		}
	}
	if len(values) != valueCount {
		t.Errorf("got %d values, want %d", len(values), valueCount)
	}
}

func TestEqualTimestampsAcrossPageEndsAreNeitherLostNorRepeatedUnderFaults(t *testing.T) {
	pi, fake := newPI(t)
	imitation.Misbehave(fake)
	values := must.Collect(pi.StreamGetRecordedAll(t.Context(), history))
	expectHistory(t, values)
	if number := must.Have(values[4].Value.AsFloat64()); number != 4.5 {
		t.Errorf("got %v, want 4.5", number)
	}
}

func TestAWebExceptionInA200EndsTheReadWhereItCanBeResumed(t *testing.T) {
	pi, fake := newPI(t)
	sourcetest.On(fake, &OpStreamGetRecorded).Script(sourcetest.Fault{}, imitation.JSON(http.StatusOK,
		`{"Items":[{"Timestamp":"2026-03-02T07:00:00Z","Value":1}],"WebException":{"StatusCode":409,"Errors":["the archive went offline"]}}`))
	var values []ExtendedTimedValue
	var position paging.Position
	var failure error
	for page, err := range pi.StreamGetRecordedPages(t.Context(), history) {
		if failure = err; err == nil {
			values, position = append(values, page.Items...), page.Next
		}
	}
	if !errors.Is(failure, source.ErrReported) || !strings.Contains(failure.Error(), "the archive went offline") ||
		len(values) != maxCount {
		t.Fatalf("got %v after %d values", failure, len(values))
	}
	expectHistory(t, append(values, must.Collect(pi.StreamGetRecordedAll(t.Context(), history, source.ResumeAt(position)))...))
}

func TestAPartlyFailedWriteReturnsItsStatusesWithErrPartial(t *testing.T) {
	pi, fake := newPI(t)
	stub := sourcetest.On(fake, &OpStreamUpdateValues).Script(
		imitation.JSON(http.StatusMultiStatus, `{"Items":[{"Substatus":202},{"Substatus":409,"Message":"the value is out of range"}]}`))
	result, err := pi.StreamUpdateValues(t.Context(), &StreamUpdateValuesParams{WebID: history.WebID, Body: make([]TimedValue, 2)})
	if !errors.Is(err, source.ErrPartial) || result == nil || len(stub.Calls()) != 1 {
		t.Fatalf("got %+v, %v", result, err)
	}
	if failed := result.Items[1]; *failed.Substatus != http.StatusConflict || *failed.Message != "the value is out of range" {
		t.Errorf("got %+v", failed)
	}
}

// respondWithPoints declares Links.Next, as PI does, and like PI never sends one.
func respondWithPoints(c sourcetest.Call[*DataServerGetPointsParams], _ *sourcetest.Reply) (*ItemsPoint, error) {
	query := c.HTTP.URL.Query()
	start, limit := must.Have(strconv.Atoi(cmp.Or(query.Get("startIndex"), "0"))),
		must.Have(strconv.Atoi(cmp.Or(query.Get("maxCount"), "1000")))
	var items []string
	for i := start; i < min(start+limit, pointCount); i++ {
		items = append(items, fmt.Sprintf(`{"WebId":"F1DP%d","Id":%[1]d,"Name":"TT-%[1]d.PV"}`, i))
	}
	return nil, imitation.JSON(http.StatusOK, `{"Links":{},"Items":[%s]}`, strings.Join(items, ","))
}

func TestPointListFallsBackToOffsetsWhenNoLinkIsSent(t *testing.T) {
	pi, fake := newPI(t)
	sourcetest.On(fake, &OpDataServerGetPoints).Respond(respondWithPoints)
	imitation.Misbehave(fake)
	points := must.Collect(pi.DataServerGetPointsAll(t.Context(), &DataServerGetPointsParams{WebID: "F1DS"}))
	for i, point := range points {
		if *point.Name != fmt.Sprintf("TT-%d.PV", i) {
			t.Fatalf("point %d is %s", i, *point.Name)
		}
	}
	if len(points) != pointCount {
		t.Errorf("got %d points, want %d", len(points), pointCount)
	}
}
