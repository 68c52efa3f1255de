package logsim

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestTheComparisonFindsEachKindOfDeliveryError(t *testing.T) { synctest.Test(t, compareEachWay) }

func compareEachWay(t *testing.T) {
	// Two logs, of which reading 1 was not finished. The clock starts at 946684800.
	s := &Service{Start: time.Now(), Interval: time.Second, finished: []bool{true, false, true}}
	time.Sleep(2 * time.Second)
	line := func(batch string, index, n, reading int) delivery {
		return delivery{place: place{batch, index}, record: fmt.Appendf(nil,
			`{"MessageGuid":"%d","CorrelationId":"%d","IntegrationFlowName":%q,"LogEnd":"2000-01-01T00:00:0%dZ","PayloadSize":"900719925474099%d"}`,
			n, reading, flowName, n, 2+n)}
	}
	event := func(d delivery, seconds json.Number) delivery {
		d.event = &Event{Time: seconds}
		return d
	}
	a, b, unfinished := line("x", 0, 0, 0), line("x", 1, 1, 0), line("x", 1, 1, 1)
	rounded := delivery{b.place, []byte(strings.Replace(string(b.record), "993", "992", 1)), nil}
	for name, c := range map[string]struct {
		rest []delivery
		want Comparison
	}{
		"all there":          {[]delivery{b, event(b, "946684801")}, Comparison{}},
		"sent again":         {[]delivery{b, event(b, "946684801"), event(b, "946684801")}, Comparison{Duplicates: 1}},
		"not in Splunk":      {[]delivery{b}, Comparison{Lost: 1}},
		"not in a file":      {[]delivery{event(b, "946684801")}, Comparison{Lost: 1}},
		"unfinished reading": {[]delivery{unfinished, event(unfinished, "946684801")}, Comparison{Partial: 1}},
		"two batch ids":      {[]delivery{b, event(b, "946684801"), line("y", 1, 1, 0)}, Comparison{Moved: 1}},
		"other contents":     {[]delivery{b, event(line("x", 1, 1, 2), "946684801")}, Comparison{Changed: 1}},
		"a rounded number":   {[]delivery{rounded, event(rounded, "946684801")}, Comparison{Lost: 1, Wrong: 2}},
		"another time":       {[]delivery{b, event(b, "946684802")}, Comparison{Lost: 1, Wrong: 1}},
		"an invented log":    {[]delivery{b, event(b, "946684801"), line("x", 2, 2, 0)}, Comparison{Wrong: 1}},
	} {
		c.want.Records = 2
		got := s.compare(time.Now(), append([]delivery{a, event(a, "946684800.000")}, c.rest...))
		if harmless := name == "all there" || name == "sent again"; got != c.want || (got.Err() == nil) != harmless {
			t.Errorf("%s: got %+v (%v), want %+v", name, got, got.Err(), c.want)
		}
	}
}

func TestALateLogIsMissedByAReaderThatDoesNotLetItSettle(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := &Service{Start: time.Now(), Interval: 100 * time.Millisecond, Late: 2 * time.Second, PageSize: 50}
		filter := url.Values{"$filter": {"LogEnd ge datetime'2000-01-01T00:00:00' and LogEnd lt datetime'2000-01-01T00:00:01'"}}
		for _, want := range []int{8, 9, 10} {
			time.Sleep(time.Second)
			response := httptest.NewRecorder()
			s.ServeHTTP(response, httptest.NewRequest(http.MethodGet, "/MessageLogs?"+filter.Encode(), nil))
			if got := strings.Count(response.Body.String(), "MessageGuid"); got != want {
				t.Errorf("got %d logs after %v, want %d", got, time.Since(s.Start), want)
			}
		}
	})
}
