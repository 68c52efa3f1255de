package sharing

import (
	"context"
	"net/http"
	"path/filepath"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
	"github.com/sturdy/sturdy/runtime/resilience"
)

type instantSource struct{}

func (instantSource) RoundTrip(*http.Request) (*http.Response, error) {
	return &http.Response{StatusCode: http.StatusNoContent}, nil
}

// BenchmarkCall measures what sharing adds to a call on a node that is alone on a SQLite store.
func BenchmarkCall(b *testing.B) {
	s, err := store.OpenSQLite(filepath.Join(b.TempDir(), "jobs.db"))
	expect.NoError(b, err)
	defer func() { expect.NoError(b, s.Close()) }()
	expect.NoError(b, s.Migrate(b.Context(), store.Migrations()))
	node := NewNode(s, takeover)
	defer node.Stop()
	for name, ctx := range map[string]context.Context{"client": b.Context(), "node": node.Context(b.Context())} {
		b.Run(name, func(b *testing.B) {
			client, err := resilience.New(resilience.Settings{}, resilience.WithBase(instantSource{}))
			expect.NoError(b, err)
			defer client.Close()
			req, _ := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
			b.ReportAllocs()
			for b.Loop() {
				result, err := client.Do(req, resilience.Call{})
				if result.Release(); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
