package console_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
	"github.com/sturdy/sturdy/runtime/jobs/console"
)

func manyKeys(n int) []string {
	keys := make([]string, n)
	for i := range keys {
		keys[i] = fmt.Sprintf(`\\North\TT-%06d.PV`, i)
	}
	return keys
}

type benchPage struct{ name, query string }

// BenchmarkPages times each page of a large connector on SQLite, after one run in which three keys or
// one input in a hundred failed.
func BenchmarkPages(b *testing.B) {
	for _, n := range []int{50_000, 500_000} {
		b.Run(fmt.Sprint("keys=", n), func(b *testing.B) {
			keys := manyKeys(n)
			broken := []string{keys[7], keys[n/2], keys[n-1]}
			in := jobs.KeyedTimeInput("tags", "1000h", func(context.Context) ([]string, error) { return keys, nil },
				func(_ context.Context, group []string, _, _ time.Time, _ jobs.Emit[int]) error {
					if slices.ContainsFunc(group, func(key string) bool { return slices.Contains(broken, key) }) {
						return jobs.Permanent(errors.New("no such tag"))
					}
					return nil
				})
			in.Settings.StartTime = time.Now().Add(-10 * time.Minute).Format(time.RFC3339)
			node, _ := runOnce(b, []jobs.Input{in}, func(in jobs.InputStatus) bool {
				return in.Keys[jobs.KeyFailed] == len(broken) && in.Keys[jobs.KeyIdle] == n-len(broken) && in.Running+in.Waiting == 0
			})
			benchPages(b, node, []benchPage{
				{"keys", keysQuery}, {"keys-failed", keysQuery + "&state=failed"}, {"keys-search", keysQuery + "&search=tt-0123"},
				{"keys-last", fmt.Sprint(keysQuery, "&offset=", n)},
			})
		})
	}
	b.Run("inputs=5000", func(b *testing.B) {
		inputs := make([]jobs.Input, 5000)
		for n := range inputs {
			inputs[n] = jobs.TimeInput(fmt.Sprint("meter-", n), "1000h", func(context.Context, time.Time, time.Time, jobs.Emit[int]) error {
				if n%100 == 0 {
					return jobs.Permanent(errors.New("no such meter"))
				}
				return nil
			})
			inputs[n].Settings.StartTime = time.Now().Add(-10 * time.Minute).Format(time.RFC3339)
		}
		node, file := runOnce(b, inputs, func(in jobs.InputStatus) bool { return !in.LastEnded.IsZero() })
		fillHistory(b, file)
		benchPages(b, node, []benchPage{{"overview-gave-up", "?state=gave+up"}, {"inputs-search", "?page=inputs&search=meter-49"}})
	})
}

// runOnce returns a node that has run until each of its inputs was done, and the file of its store.
func runOnce(b *testing.B, inputs []jobs.Input, done func(jobs.InputStatus) bool) (node *jobs.Node, file string) {
	file = filepath.Join(b.TempDir(), "jobs.db")
	node, err := jobs.Open(b.Context(), jobs.Config{Store: jobs.Store(file)}, jobs.Connector{
		Name: "bench", Inputs: inputs, Logger: slog.New(slog.DiscardHandler),
		Outputs: []jobs.Output{{Name: "archive", Send: func(context.Context, jobs.Batch) error { return nil }}},
	})
	expect.NoError(b, err)
	b.Cleanup(func() { expect.NoError(b, node.Close()) })
	ctx, stop := context.WithTimeout(b.Context(), 10*time.Minute)
	defer stop()
	ended := make(chan error, 1)
	go func() { ended <- node.Run(ctx) }()
	for ; ; time.Sleep(time.Second) {
		s, err := node.Summary(ctx)
		expect.NoError(b, err)
		if !slices.ContainsFunc(s.Inputs, func(in jobs.InputStatus) bool { return !done(in) }) {
			stop()
			expect.NoError(b, <-ended)
			return node, file
		}
	}
}

// fillHistory copies each input's only attempt until it has 30, which is far quicker than 30 runs.
func fillHistory(b *testing.B, file string) {
	db, err := sql.Open("sqlite", file)
	expect.NoError(b, err)
	defer db.Close()
	_, err = db.Exec(`WITH RECURSIVE copies(n) AS (SELECT 2 UNION ALL SELECT n + 1 FROM copies WHERE n < 30)
		INSERT OR IGNORE INTO sturdy_history (flow, number, started, ended, outcome, attempt, records, node, error)
		SELECT flow, n, started, ended, outcome, attempt, records, node, error FROM sturdy_history, copies WHERE number = 1`)
	expect.NoError(b, err)
}

func benchPages(b *testing.B, node *jobs.Node, more []benchPage) {
	handler, err := console.New(node, func(http.ResponseWriter, *http.Request) (string, bool) { return "Ada", true })
	expect.NoError(b, err)
	for name, read := range map[string]func(context.Context) (jobs.Status, error){"Status": node.Status, "Summary": node.Summary} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				_, err := read(b.Context())
				expect.NoError(b, err)
			}
			reportMilliseconds(b)
		})
	}
	tabs := []benchPage{{"overview", ""}, {"configuration", "?page=configuration"}, {"inputs", "?page=inputs"}, {"outputs", "?page=outputs"}}
	for _, page := range append(tabs, more...) {
		b.Run(page.name, func(b *testing.B) {
			for b.Loop() {
				w := httptest.NewRecorder()
				handler.ServeHTTP(w, httptest.NewRequest(http.MethodGet, "/"+page.query, nil))
				if w.Code != http.StatusOK || strings.Contains(w.Body.String(), " match.") {
					b.Fatalf("status %d, or an empty list: %s", w.Code, w.Body)
				}
			}
			reportMilliseconds(b)
		})
	}
}

func reportMilliseconds(b *testing.B) {
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(b.Elapsed().Seconds()*1000/float64(b.N), "ms/op")
}
