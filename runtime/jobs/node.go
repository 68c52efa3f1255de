package jobs

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"

	"github.com/sturdy/sturdy/runtime/internal/settingsfile"
	"github.com/sturdy/sturdy/runtime/resilience"
)

// A Node is one process of a connector. Its methods are safe for concurrent use, and
// all but Run work on the store, whichever nodes are running.
type Node struct {
	name      string
	connector Connector
	log       *slog.Logger
	store     *store
	river     *river.Client[*sql.Tx]
	inputs    []*collector
	outputs   []*sender
	workers   map[string]worker // by flow
	routes    string

	// lease is how long an attempt may be silent before it counts as lost.
	lease time.Duration
	// http is what the configuration says, and calls what is in force.
	http  HTTPSettings
	calls atomic.Pointer[resilience.CallDefaults]

	failure       atomic.Pointer[storeFailure]
	ran, outdated atomic.Bool
	stopping      chan struct{}
	untidy        chan struct{}
}

// stopGrace is how long running attempts get to finish when a node stops.
const stopGrace = 5 * time.Second

// Open checks the connector and its configuration, opens the store, and creates or
// migrates its tables. Nothing is collected or sent before [Node.Run].
func Open(ctx context.Context, cfg Config, c Connector) (*Node, error) {
	host, _ := os.Hostname() // only people read it
	n := &Node{
		name: fmt.Sprintf("%.60s/%d", host, os.Getpid()), connector: c, log: cmp.Or(c.Logger, slog.Default()),
		workers: map[string]worker{}, http: settingsfile.Or(cfg.HTTP, httpDefaults()),
		stopping: make(chan struct{}), untidy: make(chan struct{}, 1),
	}
	if err := n.declare(cfg, c); err != nil {
		return nil, err
	}
	n.routes = describeRoutes(n.inputs)
	n.lease = seconds(*cmp.Or(cfg.TakeoverSeconds, new(float64(defaultTakeoverSeconds))))
	cfg.Store = cmp.Or(cfg.Store, Store(c.Name+storeSuffix))
	var err error
	if n.store, err = openStore(ctx, cfg.Store, n.lease, migrations()); err != nil {
		return nil, fmt.Errorf("%s.Store: %s: %w", blockKey, cfg.Store, err)
	}
	if n.river, err = river.NewClient(n.store.driver, n.riverConfig()); err == nil {
		err = n.store.update(ctx, n.register)
	}
	if err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

// poll is how often a node looks for what is due.
func (n *Node) poll() time.Duration { return min(n.lease/20, time.Second) }

func (n *Node) riverConfig() *river.Config {
	// A queue for each flow keeps one that is slow from holding another's workers.
	queues := map[string]river.QueueConfig{}
	// New jobs are announced, so polling only finds those whose wait is over. Each queue
	// polls for itself, and many inputs would keep the store busy with that.
	inputPoll := n.poll() * time.Duration(min(1+len(n.inputs)/20, 10))
	for _, in := range n.inputs {
		n.workers[in.id], queues[in.id] = in, river.QueueConfig{MaxWorkers: *in.settings.Concurrency, FetchPollInterval: inputPoll}
	}
	for _, out := range n.outputs {
		n.workers[out.id], queues[out.id] = out, river.QueueConfig{MaxWorkers: 1}
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, &taskWorker{node: n})
	return &river.Config{
		ID: n.name + "/" + randomText(), Logger: slog.New(warnings{n.log.Handler()}), Queues: queues, Workers: workers,
		FetchCooldown: 5 * time.Millisecond, FetchPollInterval: n.poll(), SoftStopTimeout: stopGrace,
		// River's rescuer goes by a job's age, so it cannot tell a long job from a lost
		// one. Without a timeout it leaves ours alone, and takeOver goes by heartbeats.
		JobTimeout: -1,
		// Tasks count their own retries. River's are for when the store cannot be reached.
		MaxAttempts:                 math.MaxInt16,
		CompletedJobRetentionPeriod: time.Minute,
	}
}

// warnings passes on River's warnings and errors.
type warnings struct{ slog.Handler }

func (w warnings) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}

// Run collects and sends until ctx ends, and then returns nil. Attempts that are still
// running 5 seconds later are cancelled and handed back, without using up a retry.
//
// It outlasts a store that cannot be reached, and logs that. It returns an error if
// it cannot start, if a later release has migrated the store, or if the store's file is
// deleted or replaced. A Node runs once.
func (n *Node) Run(ctx context.Context) error {
	if n.ran.Swap(true) {
		return errors.New("the node has already run; open another")
	}
	// River would spend seconds on retries before it said so.
	if err := n.store.view(ctx, func(*tx) error { return nil }); isFatal(err) {
		return err
	}
	// River takes a deadline that has passed for a failure, and a cancellation for a stop.
	running, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	defer context.AfterFunc(ctx, func() { stop(nil) })()
	context.AfterFunc(running, func() { close(n.stopping) })
	if err := n.river.Start(running); err != nil {
		if ctx.Err() != nil {
			return nil
		}
		return fmt.Errorf("starting the job queue: %w", err)
	}
	var chores sync.WaitGroup
	chores.Go(func() { stop(n.watch(running)) })
	chores.Go(func() { n.keepTidy(running) })
	chores.Wait()
	<-n.river.Stopped()
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(running)
}

// watch starts the runs that are due and takes over lost work. Every node does both, so
// neither waits for a leader to be elected.
func (n *Node) watch(ctx context.Context) error {
	pause := n.poll()
	for _, in := range n.inputs {
		if in.schedule.every > 0 {
			pause = min(pause, in.schedule.every/4)
		}
	}
	var failed time.Time
	for ctx.Err() == nil {
		// No one could give a sign of life while the store was away. They get time for that.
		err := n.watchOnce(ctx, time.Since(failed) > n.lease/2)
		if isFatal(err) {
			return err
		}
		if err != nil && ctx.Err() == nil {
			failed = time.Now()
			n.noteFailure(err)
			sleep(ctx, n.heartbeat())
		}
		sleep(ctx, pause)
	}
	return nil
}

// watchOnce looks without the store's lock, and takes that only if there is something to do.
func (n *Node) watchOnce(ctx context.Context, mayTakeOver bool) error {
	var due []*collector
	var lost, setBack bool
	err := n.store.view(ctx, func(t *tx) error {
		n.loadCallDefaults(t)
		n.checkRoutes(t)
		due, lost = n.dueInputs(t), mayTakeOver && len(n.lostTasks(t)) > 0
		setBack = t.isSetBack()
		return nil
	})
	if setBack {
		return n.store.update(ctx, n.followClock)
	}
	for _, in := range due {
		err = errors.Join(err, n.store.update(ctx, in.startRun))
	}
	if err == nil && lost {
		err = n.store.update(ctx, n.takeOver)
	}
	return err
}

// sleep returns false if ctx ends first.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// Logger returns the connector's.
func (n *Node) Logger() *slog.Logger { return n.log }

// Close closes the store. Call it after Run has returned.
func (n *Node) Close() error { return n.store.close() }
