//go:build chaos && unix

package chaos

import (
	"bufio"
	"cmp"
	"encoding/json"
	"io"
	"path"
	"strconv"
	"sync"
	"testing"
	"time"
)

// The log messages that the test waits for.
const (
	runningMsg  = "running"
	parkedMsg   = "job failed and is parked"
	givenUpMsg  = "job failed and is given up"
	takeoverMsg = "taking over the job of a lost node"
	staleMsg    = "an attempt no longer holds its task, and its result is dropped"
)

// A clusterLog holds the log lines of all the nodes of a cluster.
type clusterLog struct {
	t *testing.T

	mu      sync.Mutex
	entries []entry
}

// An entry is a log line. When it is used as a pattern, its unset fields match anything.
type entry struct {
	Msg, Input, Output, Node string
	// pid is the process that logged the line, and lostPID is the process that Node names.
	pid, lostPID int
	line         string
}

func (e entry) matches(want entry) bool {
	return e.Msg == want.Msg && e.Input == cmp.Or(want.Input, e.Input) && e.Output == cmp.Or(want.Output, e.Output) &&
		e.pid == cmp.Or(want.pid, e.pid) && e.lostPID == cmp.Or(want.lostPID, e.lostPID)
}

func newClusterLog(t *testing.T) *clusterLog {
	l := &clusterLog{t: t}
	t.Cleanup(func() {
		if t.Failed() {
			for _, e := range l.entries[max(len(l.entries)-60, 0):] {
				t.Logf("%d: %s", e.pid, e.line)
			}
		}
	})
	return l
}

func (l *clusterLog) read(pid int, log io.Reader) {
	for lines := bufio.NewScanner(log); lines.Scan(); {
		e := entry{pid: pid, line: lines.Text()}
		_ = json.Unmarshal(lines.Bytes(), &e) // a line that is not JSON, such as a panic, is kept as text
		e.lostPID, _ = strconv.Atoi(path.Base(e.Node))
		l.mu.Lock()
		l.entries = append(l.entries, e)
		l.mu.Unlock()
	}
}

// mark returns the index of the next entry.
func (l *clusterLog) mark() int {
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.entries)
}

func (l *clusterLog) count(since int, want entry) (n int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range l.entries[since:] {
		if e.matches(want) {
			n++
		}
	}
	return n
}

// await waits for a matching entry. It stops early if the test has failed, as it does when a node
// exits by itself.
func (l *clusterLog) await(since int, want entry) {
	l.t.Helper()
	for deadline := time.Now().Add(waitTimeout); l.count(since, want) == 0; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) || l.t.Failed() {
			l.t.Fatalf("waited in vain for the log entry %+v", want)
		}
	}
}

// expect returns a function that waits for a matching entry that is logged from now on.
func (l *clusterLog) expect(want entry) func() {
	since := l.mark()
	return func() {
		l.t.Helper()
		l.await(since, want)
	}
}
