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

// The messages that the test goes by.
const (
	runningMsg  = "running"
	parkedMsg   = "job failed and is parked"
	givenUpMsg  = "job failed and is given up"
	takeoverMsg = "taking over the job of a lost node"
	staleMsg    = "an attempt no longer holds its task, and its result is dropped"
)

// A journal is what all the nodes of a cluster have logged.
type journal struct {
	t *testing.T

	mu      sync.Mutex
	entries []entry
}

// An entry is a line of a log. As a pattern, what it leaves unset matches anything.
type entry struct {
	Msg, Input, Output, Node string
	// by is the process that logged it, and lost the one that Node names.
	by, lost int
	line     string
}

func (e entry) matches(want entry) bool {
	return e.Msg == want.Msg && e.Input == cmp.Or(want.Input, e.Input) && e.Output == cmp.Or(want.Output, e.Output) &&
		e.by == cmp.Or(want.by, e.by) && e.lost == cmp.Or(want.lost, e.lost)
}

func newJournal(t *testing.T) *journal {
	j := &journal{t: t}
	t.Cleanup(func() {
		if t.Failed() {
			for _, e := range j.entries[max(len(j.entries)-60, 0):] {
				t.Logf("%d: %s", e.by, e.line)
			}
		}
	})
	return j
}

func (j *journal) read(pid int, log io.Reader) {
	for lines := bufio.NewScanner(log); lines.Scan(); {
		e := entry{by: pid, line: lines.Text()}
		_ = json.Unmarshal(lines.Bytes(), &e) // a panic or a last word is kept as text
		e.lost, _ = strconv.Atoi(path.Base(e.Node))
		j.mu.Lock()
		j.entries = append(j.entries, e)
		j.mu.Unlock()
	}
}

// mark returns the place of the next entry.
func (j *journal) mark() int {
	j.mu.Lock()
	defer j.mu.Unlock()
	return len(j.entries)
}

func (j *journal) count(since int, want entry) (n int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	for _, e := range j.entries[since:] {
		if e.matches(want) {
			n++
		}
	}
	return n
}

// await gives up early once the test has failed, as it does when a node dies by itself.
func (j *journal) await(since int, want entry) {
	j.t.Helper()
	for deadline := time.Now().Add(patience); j.count(since, want) == 0; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) || j.t.Failed() {
			j.t.Fatalf("waited in vain for the log entry %+v", want)
		}
	}
}

// expect returns a function that waits for an entry from now on.
func (j *journal) expect(want entry) func() {
	since := j.mark()
	return func() {
		j.t.Helper()
		j.await(since, want)
	}
}
