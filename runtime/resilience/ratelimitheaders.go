package resilience

import (
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/sturdy/sturdy/runtime/resilience/internal/admission"
	"github.com/sturdy/sturdy/runtime/resilience/internal/clock"
)

// quotaHeaders name the remaining count and the reset time, in canonical spelling.
var quotaHeaders = [...]struct{ remaining, reset string }{
	{"Ratelimit-Remaining", "Ratelimit-Reset"},
	{"X-Ratelimit-Remaining", "X-Ratelimit-Reset"},
	{"X-Rate-Limit-Remaining", "X-Rate-Limit-Reset"},
}

// parseQuota returns the tightest quota that the headers publish.
func parseQuota(header http.Header) (tightest admission.QuotaReport) {
	for _, line := range header["Ratelimit"] {
		parseRateLimit(line, header, &tightest)
	}
	for i := range quotaHeaders {
		names := &quotaHeaders[i]
		counts := header[names.remaining]
		if len(counts) == 0 {
			continue
		}
		// Some sources list several windows: "1, 14000" beside "1, 86400".
		resets := strings.Split(header.Get(names.reset), ",")
		list := strings.Split(counts[0], ",")
		for j, count := range list {
			reset := header.Get(names.reset)
			if len(resets) == len(list) {
				reset = resets[j]
			}
			tighten(&tightest, count, reset, header)
		}
	}
	return tightest
}

// parseRateLimit reads both forms of the IETF draft's header:
//
//	limit=100, remaining=50, reset=30
//	"burst";r=50;t=30, "daily";r=900;t=36000
func parseRateLimit(line string, header http.Header, tightest *admission.QuotaReport) {
	var remaining, reset string
	for item := range strings.SplitSeq(line, ",") {
		var r, t string
		for parameter := range strings.SplitSeq(item, ";") {
			switch key, value, _ := strings.Cut(strings.TrimSpace(parameter), "="); key {
			case "r":
				r = value
			case "t":
				t = value
			case "remaining":
				remaining = value
			case "reset":
				reset = value
			}
		}
		tighten(tightest, r, t, header)
	}
	tighten(tightest, remaining, reset, header)
}

// tighten replaces q if the given quota leaves fewer requests, or as many for longer.
func tighten(q *admission.QuotaReport, remaining, reset string, header http.Header) {
	count, ok := parseNumber(remaining)
	if !ok {
		return
	}
	next := admission.QuotaReport{Present: true, Remaining: int(min(count, math.MaxInt32))}
	next.Reset, next.HasReset = parseReset(reset, header)
	if !q.Present || next.Remaining < q.Remaining || next.Remaining == q.Remaining && next.Reset > q.Reset {
		*q = next
	}
}

// parseReset takes seconds to wait, a Unix time in seconds or milliseconds, or a date.
func parseReset(text string, header http.Header) (time.Duration, bool) {
	const year2001 = 1e9 // as a wait it would be 31 years
	n, ok := parseNumber(text)
	switch {
	case !ok:
		return parseDate(text, header)
	case n < year2001:
		return seconds(n), true
	case n >= year2001*1000:
		n /= 1000
	}
	return until(time.Unix(0, 0).Add(seconds(n)), header), true
}

// waitHeaders are Retry-After and the vendors' forms of it, each with its unit in seconds.
var waitHeaders = [...]struct {
	name string
	unit float64
}{{"Retry-After", 1}, {"Retry-After-Ms", 1e-3}, {"X-Ms-Retry-After-Ms", 1e-3}, {"X-Retry-After", 1}}

// parseRetryAfter takes a number or a date.
func parseRetryAfter(header http.Header) (time.Duration, bool) {
	for _, h := range waitHeaders {
		text := header.Get(h.name)
		if n, ok := parseNumber(text); ok {
			return seconds(n * h.unit), true
		}
		if wait, ok := parseDate(text, header); ok {
			return wait, true
		}
	}
	return 0, false
}

func parseNumber(text string) (float64, bool) {
	text = strings.TrimSpace(text)
	if text == "" || strings.Trim(text, "0123456789.") != "" {
		return 0, false
	}
	n, err := strconv.ParseFloat(text, 64)
	return n, err == nil || math.IsInf(n, 1)
}

func seconds(n float64) time.Duration {
	return time.Duration(min(n, clock.Never.Seconds()) * float64(time.Second))
}

func parseDate(text string, header http.Header) (time.Duration, bool) {
	text = strings.TrimSpace(text)
	if text == "" {
		return 0, false
	}
	at, err := http.ParseTime(text)
	if err != nil {
		at, err = time.Parse(time.RFC3339, text)
	}
	if err != nil {
		return 0, false
	}
	return until(at, header), true
}

// until uses the source's clock if the Date header shows that it differs from ours.
func until(at time.Time, header http.Header) time.Duration {
	now := time.Now()
	if date, err := http.ParseTime(header.Get("Date")); err == nil && !date.Equal(now.Truncate(time.Second)) {
		now = date
	}
	return min(max(at.Sub(now), 0), clock.Never)
}
