// Package sourcetest fakes a source system for the tests of a connector. A [Fake]
// is an HTTP server, in memory or on loopback, that a generated client calls as it
// would the real one: its requests are encoded, retried, limited and decoded as ever.
//
// [On] takes a client's descriptor of an operation, and returns a [Stub] that answers
// it in the operation's own types, scripts each [Fault], and lists the calls. The
// params travel beside a request and are not read back from it, so a Fake answers only
// clients in its own process that were given [Fake.Option].
//
// The package imports source, paging, resilience and wire.
package sourcetest
