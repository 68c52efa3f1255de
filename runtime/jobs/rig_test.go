package jobs_test

import (
	"context"
	"database/sql"
	"flag"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/internal/servers"
	"github.com/sturdy/sturdy/runtime/jobs"
)

const patience = expect.Timeout

// never is a schedule whose only run in a test is the first.
const never = "1000h"

// postgresVariable holds the URL of a database for the tests to use in place of files.
const postgresVariable = "STURDY_TEST_POSTGRES"

// TestMain runs more tests at once than there are processors, as they mostly wait.
func TestMain(m *testing.M) {
	_ = flag.Set("test.parallel", "8") // the flag exists, and the command line still wins
	m.Run()
}

func newStore(t testing.TB) jobs.Store {
	if url := os.Getenv(postgresVariable); url != "" {
		return jobs.Store(servers.NewSchema(t, url))
	}
	return jobs.Store(filepath.Join(t.TempDir(), "jobs.db"))
}

// A rig is a store, and what its nodes have logged, reported and sent.
type rig struct {
	testing.TB
	store jobs.Store
	// takeover is long enough that a busy machine loses no node by accident.
	takeover  float64
	logs      list[string]
	exhausted list[jobs.Exhausted]
	sent      list[jobs.Batch]
	// onExhausted, if set, is called after each report.
	onExhausted func()
}

func newRig(t *testing.T) *rig {
	t.Parallel()
	r := &rig{TB: t, store: newStore(t), takeover: 4}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the nodes' log:\n", strings.Join(r.logs.all(), ""))
		}
	})
	return r
}

func (r *rig) Write(line []byte) (int, error) {
	r.logs.add(string(line))
	return len(line), nil
}

func (r *rig) logged(parts ...string) bool {
	return slices.ContainsFunc(r.logs.all(), func(line string) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) })
	})
}

// sink is an output that keeps what it gets.
func (r *rig) sink() jobs.Output {
	return jobs.Output{Name: "sink", Send: func(_ context.Context, b jobs.Batch) error {
		r.sent.add(b)
		return nil
	}}
}

// numbers returns the records that were sent, in order.
func (r *rig) numbers() (numbers []int64) {
	for _, b := range r.sent.all() {
		records, err := jobs.Records[int64](b)
		expect.NoError(r, err)
		numbers = append(numbers, records...)
	}
	return numbers
}

func (r *rig) waitForNumbers(want ...int64) {
	r.Helper()
	expect.Eventually(r, "the records arrive", func() bool { return len(r.numbers()) >= len(want) })
	if got := r.numbers(); !slices.Equal(got, want) {
		r.Fatalf("sent %v, want %v", got, want)
	}
}

// A node is one that belongs to a test.
type node struct {
	*jobs.Node
	r    *rig
	stop func()
}

// tryOpen takes the members of the object Jobs. With no outputs, the sink is the one.
func (r *rig) tryOpen(settings string, in jobs.Input, outputs ...jobs.Output) (*jobs.Node, error) {
	cfg, err := jobs.ParseConfig([]byte(`{"Jobs": {` + settings + `}}`))
	expect.NoError(r, err)
	cfg.Store, cfg.TakeoverSeconds = r.store, &r.takeover
	if outputs == nil {
		outputs = []jobs.Output{r.sink()}
	}
	return jobs.Open(r.Context(), cfg, jobs.Connector{
		Name:   "test",
		Inputs: []jobs.Input{in}, Outputs: outputs, Logger: slog.New(slog.NewTextHandler(r, nil)),
		OnExhausted: func(_ context.Context, e jobs.Exhausted) {
			if r.exhausted.add(e); r.onExhausted != nil {
				r.onExhausted()
			}
		},
	})
}

func (r *rig) open(settings string, in jobs.Input, outputs ...jobs.Output) *node {
	r.Helper()
	n, err := r.tryOpen(settings, in, outputs...)
	expect.NoError(r, err)
	r.Cleanup(func() { expect.NoError(r, n.Close()) })
	return &node{Node: n, r: r}
}

func (r *rig) start(settings string, in jobs.Input, outputs ...jobs.Output) *node {
	r.Helper()
	return r.open(settings, in, outputs...).start()
}

func (n *node) start() *node {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- n.Run(ctx) }()
	n.stop = sync.OnceFunc(func() {
		cancel()
		expect.NoError(n.r, <-ended)
	})
	n.r.Cleanup(n.stop)
	return n
}

// input returns the settings of the input "in".
func input(format string, args ...any) string {
	return `"Inputs": {"in": {` + fmt.Sprintf(format, args...) + `}}`
}

func (n *node) status() jobs.Status {
	n.r.Helper()
	s, err := n.Status(n.r.Context())
	expect.NoError(n.r, err)
	return s
}

func (n *node) in() jobs.InputStatus   { return n.status().Inputs[0] }
func (n *node) out() jobs.OutputStatus { return n.status().Outputs[0] }

// waitFor returns the input's status once it is in a state, after so many attempts.
func (n *node) waitFor(state jobs.State, attempts int) (s jobs.InputStatus) {
	n.r.Helper()
	expect.Eventually(n.r, fmt.Sprintf("the input is %s after %d attempts", state, attempts), func() bool {
		s = n.in()
		return s.State == state && len(s.Recent) >= attempts
	})
	return s
}

func (n *node) runNow() {
	n.r.Helper()
	expect.NoError(n.r, n.RunNow(n.r.Context(), "in"))
}

// db returns the node's own connections.
func (n *node) db() *sql.DB { return jobs.DB(n.Node) }

func (n *node) exec(query string) {
	n.r.Helper()
	_, err := n.db().Exec(query)
	expect.NoError(n.r, err)
}

func (n *node) count(from string) (rows int) {
	n.r.Helper()
	expect.NoError(n.r, n.db().QueryRow(`SELECT count(*) FROM `+from).Scan(&rows))
	return rows
}

// emitAll emits the numbers from first to last.
func emitAll(emit jobs.Emit[int64], first, last int64) error {
	for n := first; n <= last; n++ {
		if err := emit(n); err != nil {
			return err
		}
	}
	return nil
}

// A list is safe for concurrent use.
type list[T any] struct {
	mu    sync.Mutex
	items []T
}

// add returns the new length.
func (l *list[T]) add(item T) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, item)
	return len(l.items)
}

func (l *list[T]) all() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.items)
}

func (l *list[T]) len() int { return len(l.all()) }

// A gate holds a function until the test opens it, or the attempt ends.
type gate chan struct{}

func (g gate) open() { close(g) }

func (g gate) pass(ctx context.Context) {
	select {
	case <-g:
	case <-ctx.Done():
	}
}
