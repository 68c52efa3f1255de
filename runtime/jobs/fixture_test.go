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

// onlyOnce is a schedule so slow that a test sees only its first run.
const onlyOnce = "1000h"

// postgresVariable holds the URL of a database for the tests to use in place of files.
const postgresVariable = "STURDY_TEST_POSTGRES"

// TestMain runs more tests at once than there are processors, as they mostly wait.
func TestMain(m *testing.M) {
	if crash := os.Getenv(crashVariable); crash != "" {
		panic(runCrashingConnector(crash))
	}
	_ = flag.Set("test.parallel", "8") // the flag exists, and the command line still wins
	m.Run()
}

func newStore(t testing.TB) jobs.Store {
	if url := os.Getenv(postgresVariable); url != "" {
		return jobs.Store(servers.NewSchema(t, url))
	}
	return jobs.Store(filepath.Join(t.TempDir(), "jobs.db"))
}

// A fixture is a store, with all that its nodes have logged, reported and sent.
type fixture struct {
	testing.TB
	store jobs.Store
	// takeoverSeconds is long enough that a busy machine loses no node by accident.
	takeoverSeconds float64
	logs            syncList[string]
	exhausted       syncList[jobs.Exhausted]
	sent            syncList[jobs.Batch]
	// onExhausted, if set, is called after each report.
	onExhausted func()
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{TB: t, store: newStore(t), takeoverSeconds: 4}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log("the nodes' log:\n", strings.Join(f.logs.all(), ""))
		}
	})
	return f
}

func (f *fixture) Write(line []byte) (int, error) {
	f.logs.add(string(line))
	return len(line), nil
}

func (f *fixture) logged(parts ...string) bool {
	return slices.ContainsFunc(f.logs.all(), func(line string) bool {
		return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(line, part) })
	})
}

// sink returns an output that records the batches that it gets.
func (f *fixture) sink() jobs.Output {
	return jobs.Output{Name: "sink", Send: func(_ context.Context, b jobs.Batch) error {
		f.sent.add(b)
		return nil
	}}
}

// numbers returns the records that were sent, in order.
func (f *fixture) numbers() (numbers []int64) {
	for _, b := range f.sent.all() {
		records, err := jobs.Records[int64](b)
		expect.NoError(f, err)
		numbers = append(numbers, records...)
	}
	return numbers
}

func (f *fixture) waitForNumbers(want ...int64) {
	f.Helper()
	expect.Eventually(f, "the records arrive", func() bool { return len(f.numbers()) >= len(want) })
	if got := f.numbers(); !slices.Equal(got, want) {
		f.Fatalf("sent %v, want %v", got, want)
	}
}

// A node is a jobs.Node with helpers for tests.
type node struct {
	*jobs.Node
	f    *fixture
	stop func()
}

// tryOpen opens a node. settings is the JSON inside the object "Jobs". The default output is the sink.
func (f *fixture) tryOpen(settings string, in jobs.Input, outputs ...jobs.Output) (*jobs.Node, error) {
	cfg, err := jobs.ParseConfig([]byte(`{"Jobs": {` + settings + `}}`))
	expect.NoError(f, err)
	cfg.Store, cfg.TakeoverSeconds = f.store, &f.takeoverSeconds
	if outputs == nil {
		outputs = []jobs.Output{f.sink()}
	}
	return jobs.Open(f.Context(), cfg, jobs.Connector{
		Name:   "test",
		Inputs: []jobs.Input{in}, Outputs: outputs, Logger: slog.New(slog.NewTextHandler(f, nil)),
		OnExhausted: func(_ context.Context, e jobs.Exhausted) {
			if f.exhausted.add(e); f.onExhausted != nil {
				f.onExhausted()
			}
		},
	})
}

func (f *fixture) open(settings string, in jobs.Input, outputs ...jobs.Output) *node {
	f.Helper()
	n, err := f.tryOpen(settings, in, outputs...)
	expect.NoError(f, err)
	f.Cleanup(func() { expect.NoError(f, n.Close()) })
	return &node{Node: n, f: f}
}

func (f *fixture) start(settings string, in jobs.Input, outputs ...jobs.Output) *node {
	f.Helper()
	return f.open(settings, in, outputs...).start()
}

func (n *node) start() *node {
	ctx, cancel := context.WithCancel(context.Background())
	ended := make(chan error)
	go func() { ended <- n.Run(ctx) }()
	n.stop = sync.OnceFunc(func() {
		cancel()
		expect.NoError(n.f, <-ended)
	})
	n.f.Cleanup(n.stop)
	return n
}

// inputSettings returns the JSON that configures the input named "in".
func inputSettings(format string, args ...any) string {
	return `"Inputs": {"in": {` + fmt.Sprintf(format, args...) + `}}`
}

func (n *node) status() jobs.Status {
	n.f.Helper()
	s, err := n.Status(n.f.Context())
	expect.NoError(n.f, err)
	return s
}

func (n *node) in() jobs.InputStatus   { return n.status().Inputs[0] }
func (n *node) out() jobs.OutputStatus { return n.status().Outputs[0] }

// waitFor returns the input's status once it has the state and at least that many attempts.
func (n *node) waitFor(state jobs.State, attempts int) (s jobs.InputStatus) {
	n.f.Helper()
	expect.Eventually(n.f, fmt.Sprintf("the input is %s after %d attempts", state, attempts), func() bool {
		s = n.in()
		return s.State == state && len(s.Recent) >= attempts
	})
	return s
}

func (n *node) runNow() {
	n.f.Helper()
	expect.NoError(n.f, n.RunNow(n.f.Context(), "in"))
}

// scheduleWhileDue makes the input due, and returns once the scheduler has had its chance to start
// a run. A test can then check that it started none.
func (n *node) scheduleWhileDue() {
	n.f.Helper()
	n.exec(`UPDATE sturdy_flow SET next_run = 1 WHERE flow = 'input_in'`)
	expect.NoError(n.f, jobs.ScheduleOnce(n.f.Context(), n.Node))
}

// db returns the node's own connections.
func (n *node) db() *sql.DB { return jobs.DB(n.Node) }

func (n *node) exec(query string) {
	n.f.Helper()
	_, err := n.db().Exec(query)
	expect.NoError(n.f, err)
}

func (n *node) count(from string) (rows int) {
	n.f.Helper()
	expect.NoError(n.f, n.db().QueryRow(`SELECT count(*) FROM `+from).Scan(&rows))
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

// A syncList is a list that is safe for concurrent use.
type syncList[T any] struct {
	mu    sync.Mutex
	items []T
}

// add returns the new length.
func (l *syncList[T]) add(item T) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.items = append(l.items, item)
	return len(l.items)
}

func (l *syncList[T]) all() []T {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.items)
}

func (l *syncList[T]) len() int { return len(l.all()) }

// A gate blocks a function until the test opens it, or the attempt ends.
type gate chan struct{}

func (g gate) open() { close(g) }

func (g gate) wait(ctx context.Context) {
	select {
	case <-g:
	case <-ctx.Done():
	}
}
