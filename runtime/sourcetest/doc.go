// Package sourcetest fakes a source system for a connector's tests. A [Fake] is an HTTP server, in
// memory or on loopback. A generated client calls it as it would call the real server, so requests
// are encoded, retried, limited and decoded as in production.
//
// [On] takes an operation's descriptor and returns a [Stub], which responds with the operation's own
// types, injects a scripted [Fault], and records the calls. The params reach the fake in memory and
// are not parsed from the request, so it serves only in-process clients that use [Fake.Option].
//
// [Fake.Replay] responds from recorded traffic instead.
//
// The package imports source, paging, resilience, wire, and internal packages.
package sourcetest
