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
	leastRecords = 10_000
	leastKills   = 20
	// shortTakeover is TakeoverSeconds for all but the last kill.
	shortTakeover = time.Second
	// longestTakeover is the promise for the default.
	longestTakeover = 2 * time.Minute
)

func TestNothingIsLostOrHalfDeliveredWhateverFails(t *testing.T) {
	fmt.Printf("chaos: seed=%d\n", *seed)
	program := filepath.Join(t.TempDir(), "logconnector")
	if out, err := exec.Command("go", "build", "-o", program, "../../examples/logconnector/cmd/logconnector").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	// t.Parallel would run them one after the other on a machine with one processor.
	var both sync.WaitGroup
	both.Go(func() { t.Run("sqlite", func(t *testing.T) { newTrial(t, program, newSQLite(t), 1).run() }) })
	both.Go(func() { t.Run("postgres", func(t *testing.T) { newTrial(t, program, newPostgres(t), 3).run() }) })
	both.Wait()
}

// A trial is the whole test on one store.
type trial struct {
	*testing.T
	store   *store
	ends    *ends
	cluster *cluster
	random  *rand.Rand

	// staged counts the attempts that were made to fail with batches in the store.
	staged int
}

func newTrial(t *testing.T, program string, s *store, nodes int) *trial {
	e := newEnds(t, rand.New(rand.NewPCG(*seed, 1)))
	return &trial{T: t, store: s, ends: e, cluster: newCluster(t, program, nodes, s.location, e), random: rand.New(rand.NewPCG(*seed, 2))}
}

func (t *trial) run() {
	t.cluster.start(new(shortTakeover.Seconds()))
	t.step("kills", t.killStorm)
	t.step("source outage", t.sourceOutage)
	t.step("output outage", t.outputOutage)
	t.step("frozen node", t.freezeWhileReading)
	if t.cluster.size > 1 {
		t.step("frozen commit", t.freezeWhileCommitting)
	}
	t.step("store outage", t.storeOutage)
	t.step("catching up", func() { t.cluster.awaitDelivery(time.Now().Add(-2 * settling)) })
	t.cluster.stop()

	// By default a node looks for parked jobs once a second, and each fault would cost that.
	t.ends.calm.Store(true)
	t.cluster.start(nil)
	var end time.Time
	t.step("default takeover", func() { end = t.killWithDefaultTakeover() })
	t.step("catching up", func() { t.cluster.awaitDelivery(end) })
	t.cluster.stop()
	t.judge(end)
}

func (t *trial) step(name string, do func()) {
	began := time.Now()
	do()
	t.Logf("%s: %s took %.1fs", t.store.name, name, time.Since(began).Seconds())
}

// killStorm counts a kill only once another process has taken over a job of its victim.
func (t *trial) killStorm() {
	kills := []func(){t.killWhileReading, t.killWhileSending, t.killAroundCommit, t.killWhileSending}
	for n := 0; t.cluster.killedAtWork() < leastKills; n++ {
		if n == 5*leastKills {
			t.Fatalf("only %d of %d kills led to a takeover", t.cluster.killedAtWork(), n)
		}
		kills[n%len(kills)]()
		t.pause(100 * time.Millisecond)
	}
}

func (t *trial) pause(most time.Duration) { time.Sleep(time.Duration(t.random.Int64N(int64(most)))) }

// catchReading holds the request for the last page of an attempt that has staged batches.
func (t *trial) catchReading() (*node, *catch) {
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		c := t.ends.catch(func(r request) bool { return r.page != nil && !r.page.First && r.page.Last })
		if n := t.cluster.find(c.caller); n != nil && t.store.staged(n.pid(), c.page.From) > 0 {
			return n, c
		}
		c.release()
	}
	t.Fatal("no attempt had staged a batch when it asked for its last page")
	return nil, nil
}

func (t *trial) killWhileReading() {
	n, c := t.catchReading()
	t.staged++
	t.cluster.replace(n, c.release)
}

// killWhileSending leaves Splunk with events of which the store knows nothing.
func (t *trial) killWhileSending() {
	c := t.ends.catch(func(r request) bool { return r.page == nil && t.cluster.find(r.caller) != nil })
	t.cluster.replace(t.cluster.find(c.caller), c.release)
}

// killAroundCommit lands just before, in or just after the publishing of a result.
func (t *trial) killAroundCommit() {
	n, c := t.catchReading()
	c.release()
	t.pause(10 * time.Millisecond)
	t.cluster.replace(n, func() {})
}

// sourceOutage begins in the middle of a result, and outlasts the input's retries.
func (t *trial) sourceOutage() {
	_, c := t.catchReading()
	t.staged++
	parked, givenUp := t.cluster.expect(entry{Msg: parkedMsg, Input: "logs"}), t.cluster.expect(entry{Msg: givenUpMsg, Input: "logs"})
	t.ends.sourceDown.Store(true)
	c.release()
	parked()
	givenUp()
	t.ends.sourceDown.Store(false)
}

func (t *trial) outputOutage() {
	t.ends.splunkDown.Store(true)
	for range 3 {
		t.cluster.expect(entry{Msg: parkedMsg, Output: "splunk"})()
	}
	t.ends.splunkDown.Store(false)
}

// freezeWhileReading lets a node wake up with the last page of a result before it.
func (t *trial) freezeWhileReading() {
	t.freeze(func(n *node, c *catch) {
		t.cluster.freeze(n)
		c.release()
	})
}

// freezeWhileCommitting stops a node that has its whole result and waits for the store's
// lock. It gets the lock in its sleep, and wakes up about to publish.
func (t *trial) freezeWhileCommitting() {
	t.freeze(func(n *node, c *catch) {
		unlock := t.store.lock()
		c.release()
		time.Sleep(shortTakeover / 3)
		t.cluster.freeze(n)
		unlock()
	})
}

// freeze resumes the node once another is halfway through its job, when a stale attempt
// could do the most harm. A lone node has no other, and only oversleeps.
func (t *trial) freeze(stop func(*node, *catch)) {
	since := t.cluster.mark()
	n, c := t.catchReading()
	if t.cluster.size == 1 {
		stop(n, c)
		time.Sleep(2 * shortTakeover)
		t.cluster.signal(n, syscall.SIGCONT)
		return
	}
	t.staged++
	successor := t.ends.trap(func(r request) bool {
		return r.page != nil && r.caller != n.name && r.page.From.Equal(c.page.From) && !r.page.First
	})
	stop(n, c)
	second := successor()
	t.cluster.signal(n, syscall.SIGCONT)
	t.cluster.await(since, entry{Msg: staleMsg, Input: "logs", by: n.pid()})
	second.release()
}

func (t *trial) storeOutage() {
	_, c := t.catchReading()
	restore := t.store.interrupt()
	c.release()
	time.Sleep(2 * shortTakeover)
	restore()
	// The same processes must find their way back.
	_, c = t.catchReading()
	c.release()
}

// killWithDefaultTakeover returns the end of the range whose job it kills.
func (t *trial) killWithDefaultTakeover() time.Time {
	n, c := t.catchReading()
	t.staged++
	again := t.ends.trap(func(r request) bool { return r.page != nil && r.caller != n.name && r.page.From.Equal(c.page.From) })
	killed := time.Now()
	t.cluster.replace(n, c.release)
	again().release()
	took := time.Since(killed)
	fmt.Printf("takeover: store=%s with the default TakeoverSeconds, a killed node's job ran again after %.1fs\n", t.store.name, took.Seconds())
	if took > longestTakeover {
		t.Errorf("the takeover took %v, and the limit is %v", took, longestTakeover)
	}
	return c.page.To
}

func (t *trial) judge(end time.Time) {
	c, err := logsim.Compare(t.ends.service, end, t.ends.splunk.Events(), t.cluster.folder())
	expect.NoError(t, err)
	fmt.Printf("work: store=%s kills_at_work=%d jobs_taken_over=%d failed_with_staged_batches=%d parked=%d faults=%d\n",
		t.store.name, t.cluster.killedAtWork(), t.cluster.count(0, entry{Msg: takeoverMsg}), t.staged, t.cluster.count(0, entry{Msg: parkedMsg}), t.ends.faults.Load())
	fmt.Printf("chaos: store=%s records=%d kills=%d lost=%d partial=%d duplicates=%d\n", t.store.name, c.Records, len(t.cluster.killed), c.Lost, c.Partial, c.Duplicates)
	if err := c.Err(); err != nil {
		t.Error(err)
	}
	if c.Records < leastRecords || t.staged < leastKills/4 || c.Duplicates == 0 {
		t.Errorf("the test was too gentle: %d records, %d failures with staged batches, %d duplicates", c.Records, t.staged, c.Duplicates)
	}
}

// patience is how long the test waits for what must happen. It is above longestTakeover.
const patience = 150 * time.Second
