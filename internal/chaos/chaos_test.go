//go:build chaos && unix

package chaos

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/sturdy/sturdy/examples/logsim"
	"github.com/sturdy/sturdy/internal/expect"
)

var seed = flag.Uint64("seed", rand.Uint64(), "chooses the faults and the pauses, though not the processes' own timing")

const (
	minRecords = 10_000
	minKills   = 20
	// shortTakeover is TakeoverSeconds for all but the last kill.
	shortTakeover = time.Second
	// maxTakeover is the promised limit with the default TakeoverSeconds.
	maxTakeover = 2 * time.Minute
)

func TestNothingIsLostOrHalfDeliveredWhateverFails(t *testing.T) {
	fmt.Printf("chaos: seed=%d\n", *seed)
	program := filepath.Join(t.TempDir(), "logconnector")
	if out, err := exec.Command("go", "build", "-o", program, "../../examples/logconnector/cmd/logconnector").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	// t.Parallel would run them one after the other on a machine with one processor.
	var both sync.WaitGroup
	both.Go(func() { t.Run("sqlite", func(t *testing.T) { newScenario(t, program, newSQLite(t), 1).run() }) })
	both.Go(func() { t.Run("postgres", func(t *testing.T) { newScenario(t, program, newPostgres(t), 3).run() }) })
	both.Wait()
}

// A scenario is the whole test on one store.
type scenario struct {
	*testing.T
	store   *store
	servers *faultyServers
	cluster *cluster
	random  *rand.Rand

	// staged counts the attempts that were made to fail with batches in the store.
	staged int
	// held counts how often holdLastPage has picked each range, by the second at which it starts.
	held map[int64]int
}

func newScenario(t *testing.T, program string, s *store, nodes int) *scenario {
	e := newFaultyServers(t, rand.New(rand.NewPCG(*seed, 1)))
	return &scenario{
		T: t, store: s, servers: e, cluster: newCluster(t, program, nodes, s.location, e),
		random: rand.New(rand.NewPCG(*seed, 2)), held: map[int64]int{},
	}
}

func (t *scenario) run() {
	t.cluster.start(new(shortTakeover.Seconds()))
	t.step("kills", t.killRepeatedly)
	t.step("source outage", t.sourceOutage)
	t.step("output outage", t.outputOutage)
	t.step("frozen node", t.freezeWhileReading)
	if t.cluster.size > 1 {
		t.step("frozen commit", t.freezeWhileCommitting)
	}
	t.step("store outage", t.storeOutage)
	t.step("catching up", func() { t.cluster.awaitDelivery(time.Now().Add(-2 * settling)) })
	t.cluster.stop()

	// With the defaults a node polls for parked jobs once a second, so random faults would be slow.
	t.servers.noRandomFaults.Store(true)
	t.cluster.start(nil)
	var end time.Time
	t.step("default takeover", func() { end = t.killWithDefaultTakeover() })
	t.step("catching up", func() { t.cluster.awaitDelivery(end) })
	t.cluster.stop()
	t.compareRecords(end)
}

func (t *scenario) step(name string, do func()) {
	began := time.Now()
	do()
	t.Logf("%s: %s took %.1fs", t.store.name, name, time.Since(began).Seconds())
}

// killRepeatedly kills nodes. A kill counts only once another process has taken over one of the killed
// node's jobs.
func (t *scenario) killRepeatedly() {
	kills := []func(){t.killWhileReading, t.killWhileSending, t.killAroundCommit, t.killWhileSending}
	for n := 0; t.cluster.killedAtWork() < minKills; n++ {
		if n == 5*minKills {
			t.Fatalf("only %d of %d kills led to a takeover", t.cluster.killedAtWork(), n)
		}
		kills[n%len(kills)]()
		t.pause(100 * time.Millisecond)
	}
}

func (t *scenario) pause(limit time.Duration) {
	time.Sleep(time.Duration(t.random.Int64N(int64(limit))))
}

// holdLastPage holds the request for the last page of an attempt that has staged batches. It picks a
// range at most twice, since a job that is killed every time rightly counts as one that kills its process.
func (t *scenario) holdLastPage() (*node, *heldRequest) {
	for deadline := time.Now().Add(waitTimeout); time.Now().Before(deadline); {
		c := t.servers.holdNext(func(r request) bool { return r.page != nil && !r.page.First && r.page.Last })
		if n := t.cluster.find(c.caller); n != nil && t.held[c.page.From.Unix()] < 2 && t.stagesSoon(n, c.page.From) {
			t.held[c.page.From.Unix()]++
			return n, c
		}
		c.release()
	}
	t.Fatal("no attempt had staged a batch when it asked for its last page")
	return nil, nil
}

// stagesSoon allows for a batch that is still being stored while the next page is requested.
func (t *scenario) stagesSoon(n *node, from time.Time) bool {
	for range 5 {
		if t.store.staged(n.pid(), from) > 0 {
			return true
		}
		time.Sleep(10 * time.Millisecond)
	}
	return false
}

func (t *scenario) killWhileReading() {
	n, c := t.holdLastPage()
	t.staged++
	t.cluster.replace(n, c.release)
}

// killWhileSending kills a node after Splunk has got events, but before the store records that.
func (t *scenario) killWhileSending() {
	c := t.servers.holdNext(func(r request) bool { return r.page == nil && t.cluster.find(r.caller) != nil })
	t.cluster.replace(t.cluster.find(c.caller), c.release)
}

// killAroundCommit kills a node just before, during or just after it publishes a result.
func (t *scenario) killAroundCommit() {
	n, c := t.holdLastPage()
	c.release()
	t.pause(10 * time.Millisecond)
	t.cluster.replace(n, func() {})
}

// sourceOutage begins in the middle of a result, and outlasts the input's retries.
func (t *scenario) sourceOutage() {
	_, c := t.holdLastPage()
	t.staged++
	parked, givenUp := t.cluster.expect(entry{Msg: parkedMsg, Input: "logs"}), t.cluster.expect(entry{Msg: givenUpMsg, Input: "logs"})
	t.servers.sourceDown.Store(true)
	c.release()
	parked()
	givenUp()
	t.servers.sourceDown.Store(false)
}

func (t *scenario) outputOutage() {
	t.servers.splunkDown.Store(true)
	for range 3 {
		t.cluster.expect(entry{Msg: parkedMsg, Output: "splunk"})()
	}
	t.servers.splunkDown.Store(false)
}

// freezeWhileReading freezes a node so that it resumes with the last page of a result to read.
func (t *scenario) freezeWhileReading() {
	t.freeze(func(n *node, c *heldRequest) {
		t.cluster.freeze(n)
		c.release()
	})
}

// freezeWhileCommitting freezes a node that has its whole result and waits for the store's lock. It
// gets the lock while it is frozen, and resumes just as it is about to publish.
func (t *scenario) freezeWhileCommitting() {
	t.freeze(func(n *node, c *heldRequest) {
		unlock := t.store.lock()
		c.release()
		time.Sleep(shortTakeover / 3)
		t.cluster.freeze(n)
		unlock()
	})
}

// freeze freezes a node, and resumes it once another node is halfway through the same job, when a
// stale attempt could do the most harm. A single node is only frozen for longer than its lease.
func (t *scenario) freeze(stop func(*node, *heldRequest)) {
	since := t.cluster.mark()
	n, c := t.holdLastPage()
	if t.cluster.size == 1 {
		stop(n, c)
		time.Sleep(2 * shortTakeover)
		t.cluster.signal(n, syscall.SIGCONT)
		return
	}
	t.staged++
	successor := t.servers.intercept(func(r request) bool {
		return r.page != nil && r.caller != n.name && r.page.From.Equal(c.page.From) && !r.page.First
	})
	stop(n, c)
	second := successor()
	t.cluster.signal(n, syscall.SIGCONT)
	t.cluster.await(since, entry{Msg: staleMsg, Input: "logs", pid: n.pid()})
	second.release()
}

func (t *scenario) storeOutage() {
	_, c := t.holdLastPage()
	restore := t.store.interrupt()
	c.release()
	time.Sleep(2 * shortTakeover)
	restore()
	// The same processes must reconnect.
	_, c = t.holdLastPage()
	c.release()
}

// killWithDefaultTakeover kills a node, and returns the end of the time range that it was reading.
func (t *scenario) killWithDefaultTakeover() time.Time {
	n, c := t.holdLastPage()
	t.staged++
	again := t.servers.intercept(func(r request) bool { return r.page != nil && r.caller != n.name && r.page.From.Equal(c.page.From) })
	killed := time.Now()
	t.cluster.replace(n, c.release)
	again().release()
	took := time.Since(killed)
	fmt.Printf("takeover: store=%s with the default TakeoverSeconds, a killed node's job ran again after %.1fs\n",
		t.store.name, took.Seconds())
	if took > maxTakeover {
		t.Errorf("the takeover took %v, and the limit is %v", took, maxTakeover)
	}
	return c.page.To
}

func (t *scenario) compareRecords(end time.Time) {
	c, err := logsim.Compare(t.servers.service, end, t.servers.splunk.Events(), t.cluster.outputDir())
	expect.NoError(t, err)
	fmt.Printf("work: store=%s kills_at_work=%d jobs_taken_over=%d failed_with_staged_batches=%d parked=%d faults=%d\n",
		t.store.name, t.cluster.killedAtWork(), t.cluster.count(0, entry{Msg: takeoverMsg}), t.staged, t.cluster.count(0, entry{Msg: parkedMsg}), t.servers.faults.Load())
	fmt.Printf("chaos: store=%s records=%d kills=%d lost=%d partial=%d duplicates=%d\n",
		t.store.name, c.Records, len(t.cluster.killed), c.Lost, c.Partial, c.Duplicates)
	if err := c.Err(); err != nil {
		t.Error(err)
	}
	if c.Records < minRecords || t.staged < minKills/4 || c.Duplicates == 0 {
		t.Errorf("the test was too gentle: %d records, %d failures with staged batches, %d duplicates",
			c.Records, t.staged, c.Duplicates)
	}
}

// waitTimeout is how long the test waits for what must happen. It is above maxTakeover.
const waitTimeout = 150 * time.Second
