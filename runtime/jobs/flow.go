package jobs

import (
	"context"
	"fmt"
	"log/slog"
	"strings"
	"time"
)

// A flow is what inputs and outputs have in common.
type flow struct {
	node *Node
	name string
	// id is its key in the store, and the name of its queue in River.
	id      string
	log     *slog.Logger
	retry   RetrySettings // of the configuration
	timeout time.Duration
}

func newFlow(n *Node, what, name string, retry RetrySettings, timeoutSeconds float64) *flow {
	return &flow{node: n, name: name, id: what + "_" + name, log: n.log.With(what, name), retry: retry, timeout: seconds(timeoutSeconds)}
}

func nameOf(id string) string {
	_, name, _ := strings.Cut(id, "_")
	return name
}

func (f *flow) base() *flow { return f }

// A worker is the part of a task's life in which inputs and outputs differ. Its
// methods that take a tx run only while the attempt holds the task.
type worker interface {
	base() *flow
	// begin fills in what the attempt is to do. It returns false if there is nothing.
	begin(*tx, *attempt) bool
	run(context.Context, *attempt) error
	// succeed returns an error if the attempt has failed after all, and has then changed nothing.
	succeed(*tx, *attempt) error
	// giveUp follows the last attempt. Nothing more should be tried before notBefore.
	giveUp(t *tx, a *attempt, cause string, notBefore stamp) Exhausted
}

// find returns the flow of a name among the inputs or the outputs.
func find[W worker](workers []W, what, name string) (none W, _ error) {
	for _, w := range workers {
		if w.base().name == name {
			return w, nil
		}
	}
	return none, fmt.Errorf("%s %q: %w", what, name, ErrNotFound)
}
