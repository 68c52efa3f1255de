// Package jobs runs a connector's collection so that it survives a source that is
// down for hours, an output that fails and a node that is lost.
//
// An [Input] collects records on a schedule, and an [Output] sends them in batches.
// Between the two they lie in a store: a SQLite file, or a PostgreSQL database that
// several nodes share. A result reaches the outputs whole or not at all, in the
// transaction that moves the input's checkpoint, and is delivered at least once.
//
// The store's tables say what is to be done: a task for each run or part of one, and
// one for each output that has batches waiting. River brings each task to a node
// when it is due, as a job that only points at the task. A node that takes a task
// writes a new token into it, and whatever it stores later must show that token.
// So an attempt that was given up for lost can change nothing.
//
// It may import the rest of the runtime, and nothing there imports it.
package jobs
