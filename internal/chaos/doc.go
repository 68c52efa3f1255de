// Package chaos runs the program in examples/logconnector as real processes, on SQLite
// and on PostgreSQL, while it kills and freezes them and fails their source, their output
// and their store. It then compares what was delivered with what the source holds.
//
// The test has the build tag chaos, and works on Unix. It looks into the store only to
// aim its blows and to see when the work is done; the verdict does not rest on it.
package chaos
