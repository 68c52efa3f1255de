package metrics

import (
	"context"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/connector/internal/health"
	"github.com/sturdy/sturdy/runtime/jobs"
)

func BenchmarkScrape(b *testing.B) {
	for _, inputs := range []int{5, 500, 5000} {
		b.Run(fmt.Sprint("inputs=", inputs), func(b *testing.B) {
			var report health.Report
			for i := range inputs {
				report.Inputs = append(report.Inputs, jobs.InputStatus{Activity: jobs.Activity{Name: fmt.Sprint("input-", i)}})
			}
			m, err := New("plant")
			expect.NoError(b, err)
			expect.NoError(b, m.Watch(func(context.Context) health.Report { return report }))
			for b.Loop() {
				w := httptest.NewRecorder()
				m.ServeHTTP(w, httptest.NewRequestWithContext(b.Context(), "GET", "/metrics", nil))
				expect.Equal(b, "series", strings.Count(w.Body.String(), "\nsturdy_input_lag_seconds{"), inputs)
			}
		})
	}
}
