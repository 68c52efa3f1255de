package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/riverqueue/river"
	"golang.org/x/sync/semaphore"

	"github.com/sturdy/sturdy/runtime/internal/settingsfile"
	"github.com/sturdy/sturdy/runtime/jobs/internal/space"
	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
	"github.com/sturdy/sturdy/runtime/resilience"
)

// A Node is one process of a connector. Its methods are safe for concurrent use. All of them except
// Run act on the store, so they work whether or not this node is running.
type Node struct {
	name      string
	connector Connector
	log       *slog.Logger
	store     *store.Store
	space     *space.Guard
	inputs    []*collector
	outputs   []*sender
	workers   map[string]worker // by flow ID
	routes    string

	// takeoverTimeout is how long an attempt may go without a heartbeat before it counts as lost.
	takeoverTimeout time.Duration
	// http holds the configured settings. callDefaults holds those in force, with saved changes.
	http         HTTPSettings
	callDefaults atomic.Pointer[resilience.CallDefaults]

	storeFailure                     atomic.Pointer[storeFailure]
	hasRun, stopping, warnedOfRoutes atomic.Bool
	cleanupRequests                  chan struct{}
	// Each attempt holds one of the turns, or all of them if it runs alone.
	turns  *semaphore.Weighted
	opened time.Time
}

const (
	// stopGrace is how long running attempts get to finish when a node stops.
	stopGrace = 5 * time.Second
	// maxInputWorkers is the most jobs of all inputs together that a node runs at once.
	maxInputWorkers = 512
)

// Open checks the connector and its configuration, opens the store, and creates or
// migrates its tables. Nothing is collected or sent before [Node.Run].
func Open(ctx context.Context, cfg Config, c Connector) (*Node, error) {
	n, err := newNode(cfg, c)
	if err == nil {
		err = n.openStore(ctx, cfg, store.Migrations())
	}
	if err != nil {
		return nil, err
	}
	if n.store.River, err = river.NewClient(n.store.Driver, n.riverConfig()); err == nil {
		err = n.store.WithRoom(ctx, func() error { return n.store.Update(ctx, n.register) })
	}
	if err != nil {
		return nil, errors.Join(err, n.Close())
	}
	return n, nil
}

// ErrStoreNotReady means that a store does not exist yet, or has an older format. [Open] sees to both.
var ErrStoreNotReady = errors.New("this version of the connector has not run on the store yet")

// ReadSummary returns a connector's [Node.Summary]. Unlike [Open], it does not create, migrate or
// change the store, so it is safe beside a running node of any version.
func ReadSummary(ctx context.Context, cfg Config, c Connector) (Status, error) {
	n, err := newNode(cfg, c)
	if err != nil {
		return Status{}, err
	}
	for _, in := range n.inputs {
		err = cmp.Or(err, in.checkTimes(time.Now())) // Open does this by the store's clock
	}
	if err == nil {
		err = n.openStore(ctx, cfg, nil)
	}
	if err != nil {
		return Status{}, err
	}
	var ownerErr error
	if err := cmp.Or(n.store.View(ctx, func(t *store.Tx) { ownerErr = n.checkOwner(t) }), ownerErr); err != nil {
		return Status{}, errors.Join(err, n.Close())
	}
	s, err := n.Summary(ctx)
	return s, errors.Join(err, n.Close())
}

func newNode(cfg Config, c Connector) (*Node, error) {
	if err := c.Check(cfg); err != nil {
		return nil, err
	}
	host, _ := os.Hostname() // the name is only for display
	n := &Node{
		name: fmt.Sprintf("%.60s/%d", host, os.Getpid()), connector: c, log: cmp.Or(c.Logger, slog.Default()),
		workers: map[string]worker{}, http: settingsfile.Or(cfg.HTTP, httpDefaults()), cleanupRequests: make(chan struct{}, 1),
		takeoverTimeout: seconds(*cmp.Or(cfg.TakeoverSeconds, new(defaultTakeoverSeconds))),
		turns:           semaphore.NewWeighted(allTurns), opened: time.Now(),
	}
	n.addWorkers(cfg)
	n.routes = describeRoutes(n.inputs)
	return n, nil
}

func (n *Node) openStore(ctx context.Context, cfg Config, migrations []string) (err error) {
	location := cmp.Or(cfg.Store, Store(n.connector.Name+storeSuffix))
	if n.store, err = location.open(ctx, n.takeoverTimeout, migrations); err != nil {
		return fmt.Errorf("%s.Store: %s: %w", jobsKey, location, err)
	}
	n.space = n.newSpaceGuard(cfg)
	return nil
}

func (n *Node) pollInterval() time.Duration      { return min(n.takeoverTimeout/20, time.Second) }
func (n *Node) heartbeatInterval() time.Duration { return n.takeoverTimeout / 4 }

func (n *Node) riverConfig() *river.Config {
	// The store limits how many tasks of a flow have a job, so a flow cannot occupy the workers of others.
	inputWorkers, outputWorkers := 1, 1
	for _, in := range n.inputs {
		inputWorkers += *in.settings.Concurrency
	}
	for _, out := range n.outputs {
		outputWorkers += out.concurrency
	}
	queues := map[string]river.QueueConfig{
		store.InputQueue:  {MaxWorkers: min(inputWorkers, maxInputWorkers)},
		store.OutputQueue: {MaxWorkers: min(outputWorkers, river.QueueNumWorkersMax)},
	}
	workers := river.NewWorkers()
	river.AddWorker(workers, &riverWorker{node: n})
	return &river.Config{
		ID: n.name + "/" + store.NewID(), Logger: store.RiverLogger(n.log), Queues: queues, Workers: workers,
		FetchCooldown: 5 * time.Millisecond, FetchPollInterval: n.pollInterval(), SoftStopTimeout: stopGrace,
		// River's rescuer judges a job by its age, so it cannot tell a long job from a lost one.
		// It ignores jobs that have no timeout. Node.takeOver replaces it, and uses heartbeats.
		JobTimeout: -1,
		// Tasks count their own retries. River retries a job only when the store cannot be reached.
		MaxAttempts:                 math.MaxInt16,
		CompletedJobRetentionPeriod: time.Minute,
		CancelledJobRetentionPeriod: time.Minute,
	}
}

// Run collects and sends until ctx ends, and then returns nil. Attempts that are still running 5
// seconds later are cancelled and requeued, which uses up no retry. A Node can run only once.
//
// If the store cannot be reached, Run logs that and keeps trying. It returns an error if it cannot
// start, if a later release has migrated the store, or if the store's file is deleted or replaced.
func (n *Node) Run(ctx context.Context) error {
	if n.hasRun.Swap(true) {
		return errors.New("the node has already run; open another")
	}
	// River would retry for seconds before it reported a fatal error.
	if err := n.store.View(ctx, func(*store.Tx) {}); store.IsFatal(err) {
		return err
	}
	// River treats an expired deadline as a failure, so every end of ctx becomes a cancellation.
	running, stop := context.WithCancelCause(context.WithoutCancel(ctx))
	defer stop(nil)
	defer context.AfterFunc(ctx, func() { stop(nil) })()
	context.AfterFunc(running, func() { n.stopping.Store(true) })
	defer n.watchSpace(ctx)()
	running, leave := n.shareLimits(running)
	defer leave()
	if err := n.store.River.Start(running); err != nil {
		stop(fmt.Errorf("starting the job queue: %w", err))
	} else {
		var loops sync.WaitGroup
		loops.Go(func() { stop(n.runScheduler(running)) })
		loops.Go(func() { n.runCleanup(running) })
		loops.Wait()
		<-n.store.River.Stopped()
	}
	if ctx.Err() != nil {
		return nil
	}
	return context.Cause(running)
}

// Logger returns the connector's logger.
func (n *Node) Logger() *slog.Logger { return n.log }

// Close closes the store. Call it after Run has returned.
func (n *Node) Close() error { return n.store.Close() }
