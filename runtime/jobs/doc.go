// Package jobs runs a connector's data collection so that it survives a source that is down for
// hours, an output that fails and a node that is lost.
//
// An [Input] collects records on a schedule, and an [Output] sends them in batches. In between,
// the records are kept in a store: a SQLite file, or a PostgreSQL database that several nodes
// share. The transaction that moves an input's checkpoint also publishes its result, so the outputs
// get all of a result or none of it. Delivery is at least once.
//
// The store lists the work to do as tasks: one for each run or part of a run, and one for each
// output that has batches waiting. The River job queue hands a task to a node when it is due. The
// node writes a new token into the task, and can store a result only while the task still has that
// token. So an attempt whose task another node has taken over can change nothing.
//
// The package imports River, its own internal packages, and source, paging and resilience with
// their shared helpers. Within the runtime, only its own subpackages import it.
package jobs
