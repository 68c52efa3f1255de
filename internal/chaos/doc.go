// Package chaos runs the program in examples/logconnector as real processes, on SQLite
// and on PostgreSQL, while it kills and freezes them and fails their source, their output
// and their store. It then compares what was delivered with what the source holds.
//
// A second test runs three processes of ./loadnode, and measures at their sources that together they
// keep to the cap, the rate and a requested pause.
//
// A third kills ./tagnode, whose keyed input reads late and corrected values while keys come, go and fail.
//
// A fourth fills a small disk under each store. It needs Linux, and the right to mount a tmpfs.
//
// The tests have the build tag chaos, and work on Unix. The first reads the store only to time its faults
// and to see when the work is done. Its final comparison does not depend on the store.
package chaos
