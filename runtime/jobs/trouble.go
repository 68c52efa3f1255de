package jobs

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// A storeFailure is the last one that a node met.
type storeFailure struct {
	at   time.Time
	text string
}

// errStoreGone says that the store's file is no longer the one that was opened.
var errStoreGone = errors.New("the store's file has been deleted or replaced; put it back, and start the connector again")

// isFatal holds for the errors of a store that no wait will mend.
func isFatal(err error) bool {
	_, newer := errors.AsType[*formatError](err)
	return newer || errors.Is(err, errStoreGone)
}

func (n *Node) noteFailure(err error) {
	n.failure.Store(&storeFailure{time.Now(), errorText(err)})
	n.log.Error("the store failed; trying again", "error", err)
}

// recentFailure returns "" once the store has worked for long enough that whatever
// failed would have been tried again.
func (n *Node) recentFailure() string {
	if last := n.failure.Load(); last != nil && time.Since(last.at) < n.lease/2 {
		return last.text
	}
	return ""
}

// persist repeats a step on the store until it works, ctx ends, or it proves pointless.
// A step is never cut short by ctx, so one that records the end of an attempt gets its try.
func (n *Node) persist(ctx context.Context, step func(context.Context) error) error {
	for wait := n.poll(); ; wait = min(2*wait, n.heartbeat()) {
		err := step(context.WithoutCancel(ctx))
		if err == nil || errors.Is(err, errStale) || isFatal(err) {
			return err
		}
		n.noteFailure(err)
		if !sleep(ctx, wait) {
			return fmt.Errorf("the store failed: %w", err)
		}
	}
}
