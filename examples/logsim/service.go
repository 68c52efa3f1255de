package logsim

import (
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// A Service is an OData v2 service that records a message log at even intervals, beginning at Start.
// Set its fields before it serves.
//
// A "reading" is one pass through the pages of a time range. Each log's CorrelationId names the
// reading that served it, and the service records which readings reached their last page.
type Service struct {
	Start    time.Time
	Interval time.Duration
	// Late is how long after its time every seventh log appears.
	Late     time.Duration
	PageSize int
	// Inject, if set, chooses the fault for each request. It may block.
	Inject func(Page) Fault

	mu       sync.Mutex
	finished []bool // by reading
}

// A Page is a request to a [Service].
type Page struct {
	// User is the basic-auth user name. Any user is accepted.
	User     string
	From, To time.Time
	// First and Last are true for the first and last pages of a reading.
	First, Last bool
}

const lateEvery = 7

// count returns the number of logs before a time.
func (s *Service) count(before time.Time) int {
	return int(max(before.Sub(s.Start)+s.Interval-1, 0) / s.Interval)
}

func (s *Service) timeOf(n int) time.Time { return s.Start.Add(time.Duration(n) * s.Interval) }

// sizeOf returns a payload size that a float64 cannot hold exactly.
func sizeOf(n int) int64 { return 1<<53 + int64(n) }

const flowName = "Orders <EU> & Returns"

var timeRange = regexp.MustCompile(`^LogEnd ge datetime'([^']+)' and LogEnd lt datetime'([^']+)'$`)

func (s *Service) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	page, reading, next, ok := s.parse(r)
	if !ok {
		Fault{Status: http.StatusBadRequest, Body: `{"error":{"code":"400","message":{"value":"want GET /MessageLogs for a range of LogEnd"}}}`}.serve(w, nil)
		return
	}
	var logs []int
	now, end := time.Now(), s.count(page.To)
	for ; next < end && len(logs) < s.PageSize; next++ {
		if age := now.Sub(s.timeOf(next)); age >= s.Late || age >= 0 && next%lateEvery != 0 {
			logs = append(logs, next)
		}
	}
	page.Last = next >= end
	var fault Fault
	if s.Inject != nil {
		fault = s.Inject(page)
	}
	fault.serve(w, func() (int, string) {
		s.mu.Lock()
		defer s.mu.Unlock()
		if page.First {
			reading, s.finished = len(s.finished), append(s.finished, false)
		}
		var link string
		if !page.Last {
			query := url.Values{"$filter": r.URL.Query()["$filter"], "$skiptoken": {fmt.Sprintf("%d-%d", reading, next)}}
			link = fmt.Sprintf(`,"__next":"http://%s%s?%s"`, r.Host, r.URL.Path, query.Encode())
		} else if fault == (Fault{}) && r.Context().Err() == nil {
			s.finished[reading] = true
		}
		return http.StatusOK, `{"d":{"results":[` + s.results(logs, reading) + `]` + link + `}}`
	})
}

// parse also returns the reading that a request continues, and the log at which it starts.
func (s *Service) parse(r *http.Request) (page Page, reading, next int, ok bool) {
	bounds := timeRange.FindStringSubmatch(r.URL.Query().Get("$filter"))
	if r.Method != http.MethodGet || r.URL.Path != "/MessageLogs" || bounds == nil {
		return page, 0, 0, false
	}
	const layout = "2006-01-02T15:04:05"
	from, fromErr := time.Parse(layout, bounds[1])
	to, toErr := time.Parse(layout, bounds[2])
	user, _, _ := r.BasicAuth()
	token := r.URL.Query().Get("$skiptoken")
	page, next, ok = Page{User: user, From: from, To: to, First: token == ""}, s.count(from), fromErr == nil && toErr == nil
	if !page.First {
		_, err := fmt.Sscanf(token, "%d-%d", &reading, &next)
		known, _ := s.reading(reading)
		ok = ok && err == nil && known
	}
	return page, reading, next, ok
}

func (s *Service) reading(n int) (known, finished bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	known = n >= 0 && n < len(s.finished)
	return known, known && s.finished[n]
}

func (s *Service) results(logs []int, reading int) string {
	entries := make([]string, len(logs))
	for i, n := range logs {
		entries[i] = fmt.Sprintf(`{"MessageGuid":"%d","CorrelationId":"%d","IntegrationFlowName":%s,"Status":"COMPLETED","LogEnd":"/Date(%d)/","PayloadSize":"%d"}`,
			n, reading, strconv.Quote(flowName), s.timeOf(n).UnixMilli(), sizeOf(n))
	}
	return strings.Join(entries, ",")
}
