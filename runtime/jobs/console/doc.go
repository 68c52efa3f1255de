// Package console is the web UI for the operator of a connector. It shows which jobs are parked or
// have been given up, changes retry settings while the connector runs, sends failed batches again, and
// retries or backfills an input's keys. [New] returns a handler to mount; the package opens no port.
//
// The handler ignores a request's path. It selects pages by the query string, and every link is only a
// query string, so it works under any prefix and behind any proxy.
//
// The state that a page depends on is in the store, so any node of a cluster can serve any request. It imports
// jobs, resilience and their shared helpers, and no other part of the runtime imports it.
package console
