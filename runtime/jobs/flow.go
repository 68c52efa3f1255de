package jobs

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs/internal/store"
)

// A flow is an input or an output. This struct holds what the two have in common.
type flow struct {
	node *Node
	name string
	// id, such as "input_logs", is the flow's key in the store.
	id      string
	log     *slog.Logger
	retry   RetrySettings // as configured; see retrySettings for those in force
	timeout time.Duration
}

// newFlow returns a flow whose role is "input" or "output".
func newFlow(n *Node, role, name string, retry RetrySettings, timeoutSeconds float64) *flow {
	return &flow{node: n, name: name, id: role + "_" + name, log: n.log.With(role, name), retry: retry, timeout: seconds(timeoutSeconds)}
}

func (f *flow) base() *flow { return f }

// A worker runs the tasks of one flow: a collector for an input, and a sender for an output.
// The methods that take a transaction are called only while the attempt owns its task.
type worker interface {
	base() *flow
	// begin loads what the attempt is to do. It returns false if there is nothing to do.
	begin(*store.Tx, *attempt) bool
	run(context.Context, *attempt) error
	// succeed stores the result. If it returns an error, it has changed nothing and the attempt fails.
	succeed(*store.Tx, *attempt) error
	// park is called after an attempt that is to be retried, and giveUp after the last attempt.
	park(*store.Tx, *attempt, failure)
	giveUp(*store.Tx, *attempt, failure) Exhausted
	// dispatch starts the tasks that can start now.
	dispatch(*store.Tx)
	// needsSlot reports whether a task that comes due must wait for dispatch to start it.
	needsSlot(store.Task) bool
}

// withWorker looks up an input or an output by its role and name, and passes it to do.
func withWorker[W worker](n *Node, role, name string, do func(W) error) error {
	if w, declared := n.workers[role+"_"+name].(W); declared {
		return do(w)
	}
	return fmt.Errorf("%s %q: %w", role, name, ErrNotFound)
}
