//go:build chaos && unix

package chaos

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/sturdy/sturdy/examples/logconnector"
	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs"
)

// A cluster is the processes of one connector.
type cluster struct {
	*clusterLog
	t                   *testing.T
	program, dir, store string
	size                int
	servers             *faultyServers

	started int
	killed  []int    // process ids
	nodes   sync.Map // the running nodes, by name
}

// A node is one process. It sends its name as its user name and as its Splunk token.
type node struct {
	name string
	cmd  *exec.Cmd
	// ended is closed after its log has been read to the end.
	ended chan struct{}
}

func (n *node) pid() int { return n.cmd.Process.Pid }

func newCluster(t *testing.T, program string, size int, store string, e *faultyServers) *cluster {
	return &cluster{clusterLog: newClusterLog(t), t: t, program: program, dir: t.TempDir(), store: store, size: size, servers: e}
}

func (c *cluster) outputDir() string  { return filepath.Join(c.dir, "files") }
func (c *cluster) configFile() string { return filepath.Join(c.dir, "connector.json") }

// configure makes every wait short. An input gives up soon, and leaves the rest to its next run.
func (c *cluster) configure(takeoverSeconds *float64) {
	takeover := "null"
	if takeoverSeconds != nil {
		takeover = fmt.Sprint(*takeoverSeconds)
	}
	expect.NoError(c.t, os.WriteFile(c.configFile(), fmt.Appendf(nil, `{
		"Sources": {"logs": {"BaseUrl": %q, "VForge": {"Http": {"CircuitBreakerRestMs": 200}}}},
		"Settings": {"User": "${NODE}", "Password": "password"},
		"Outputs": {
			"files": {"Type": "jsonl", "Folder": %q},
			"splunk": {
				"Type": "splunk", "Token": "${NODE}", "TimeField": "LogEnd",
				"Connection": {"BaseUrl": %q, "VForge": {"Http": {"MaxRetries": 1, "BackoffMaxMs": 5, "CircuitBreakerRestMs": 200}}},
				"MaxRequestBytes": %d, "AckTimeoutSeconds": 0.02
			}
		},
		"Log": {"Format": "json"},
		"Jobs": {
			"Store": %q, "TakeoverSeconds": %s,
			"Http": {"MaxRetries": 1, "RetryIntervalMs": 5},
			"Inputs": {"logs": {
				"Schedule": "200ms", "StartTime": %q, "SettleSeconds": %v, "SplitSeconds": 1, "BatchRecords": %d,
				"Concurrency": 2, "MaxRetries": 2, "BackoffSeconds": 0.1
			}},
			"Outputs": {"splunk": {"MaxRetries": 10000, "BackoffSeconds": 0.02}}
		}}`, c.servers.serviceURL, c.outputDir(), c.servers.splunkURL, requestBytes, c.store, takeover,
		c.servers.service.Start.Format(time.RFC3339), settling.Seconds(), batchRecords), 0o600))
}

// start starts all the nodes at once. A nil takeoverSeconds selects the default.
func (c *cluster) start(takeoverSeconds *float64) {
	c.configure(takeoverSeconds)
	c.add(c.size)
}

// add starts that many new nodes, and returns once they are running.
func (c *cluster) add(nodes int) {
	since := c.mark()
	var added []*node
	for range nodes {
		added = append(added, c.launch())
	}
	for _, n := range added {
		c.await(since, entry{Msg: runningMsg, pid: n.pid()})
	}
}

func (c *cluster) launch() *node {
	c.started++
	n := &node{name: fmt.Sprintf("node-%d", c.started), ended: make(chan struct{})}
	n.cmd = exec.CommandContext(c.t.Context(), c.program, "run", "-config", c.configFile())
	n.cmd.Env = []string{"NODE=" + n.name}
	log, err := n.cmd.StderrPipe()
	expect.NoError(c.t, err)
	c.nodes.Store(n.name, n)
	expect.NoError(c.t, n.cmd.Start())
	go func() {
		defer close(n.ended)
		c.read(n.pid(), log)
		err := n.cmd.Wait()
		if c.find(n.name) != nil && c.t.Context().Err() == nil {
			c.t.Errorf("%s ended by itself: %v", n.name, err)
		}
	}()
	c.t.Cleanup(func() { <-n.ended })
	return n
}

// find returns nil for a node that was killed or stopped.
func (c *cluster) find(name string) *node {
	if n, running := c.nodes.Load(name); running {
		return n.(*node)
	}
	return nil
}

func (c *cluster) running() (nodes []*node) {
	for _, n := range c.nodes.Range {
		nodes = append(nodes, n.(*node))
	}
	slices.SortFunc(nodes, func(a, b *node) int { return strings.Compare(a.name, b.name) })
	return nodes
}

func (c *cluster) signal(n *node, s syscall.Signal) { expect.NoError(c.t, n.cmd.Process.Signal(s)) }

// freeze returns once the node has stopped, which on a busy machine is well after the signal.
func (c *cluster) freeze(n *node) {
	c.signal(n, syscall.SIGSTOP)
	var err error = syscall.EINTR
	for errors.Is(err, syscall.EINTR) {
		_, err = syscall.Wait4(n.pid(), nil, syscall.WUNTRACED, nil)
	}
	expect.NoError(c.t, err)
}

// replace kills a node, calls afterKill, and starts another node as a supervisor would.
func (c *cluster) replace(n *node, afterKill func()) {
	c.nodes.Delete(n.name)
	c.signal(n, syscall.SIGKILL)
	<-n.ended
	c.killed = append(c.killed, n.pid())
	afterKill()
	c.add(1)
}

// killedAtWork counts the killed nodes that had a job which was then taken over.
func (c *cluster) killedAtWork() (nodes int) {
	for _, pid := range c.killed {
		nodes += min(c.count(0, entry{Msg: takeoverMsg, lostPID: pid}), 1)
	}
	return nodes
}

// stop asks every node to stop, and checks that each exits cleanly.
func (c *cluster) stop() {
	var nodes []*node
	for name, n := range c.nodes.Range {
		c.nodes.Delete(name)
		c.signal(n.(*node), syscall.SIGTERM)
		nodes = append(nodes, n.(*node))
	}
	for _, n := range nodes {
		select {
		case <-n.ended:
			if !n.cmd.ProcessState.Success() {
				c.t.Errorf("%s exited after SIGTERM with %v", n.name, n.cmd.ProcessState)
			}
		case <-time.After(waitTimeout):
			c.t.Fatalf("%s ignores SIGTERM", n.name)
		}
	}
}

// awaitDelivery returns once the connector claims to have delivered every record from before end. If
// it never does, the final comparison still says what is missing.
func (c *cluster) awaitDelivery(end time.Time) {
	cfg, err := jobs.LoadConfig(c.configFile())
	expect.NoError(c.t, err)
	// Reading the status takes only the names. None of these functions is called.
	collect := func(context.Context, time.Time, time.Time, jobs.Emit[int]) error { return errors.ErrUnsupported }
	send := func(context.Context, jobs.Batch) error { return errors.ErrUnsupported }
	observer := jobs.Connector{
		Name: logconnector.Name, Inputs: []jobs.Input{jobs.TimeInput("logs", "5m", collect)},
		Outputs: []jobs.Output{{Name: "files", Send: send}, {Name: "splunk", Send: send}},
	}
	// New batches keep coming, so an output counts as done once its oldest pending batch was published
	// after the checkpoint passed end.
	var published time.Time
	var s jobs.Status
	for deadline := time.Now().Add(waitTimeout); time.Now().Before(deadline); time.Sleep(100 * time.Millisecond) {
		if s, err = jobs.ReadSummary(c.t.Context(), cfg, observer); err != nil {
			continue
		}
		checkpoint, err := time.Parse(time.RFC3339, s.Inputs[0].Checkpoint)
		expect.NoError(c.t, err)
		if published.IsZero() && !checkpoint.Before(end) {
			published = s.Now
		}
		behind := func(out jobs.OutputStatus) bool { return !s.Now.Add(-out.Lag).After(published) }
		if !published.IsZero() && !slices.ContainsFunc(s.Outputs, behind) {
			return
		}
	}
	c.t.Errorf("the connector has not caught up in %v: %v, %+v", waitTimeout, err, s)
}
