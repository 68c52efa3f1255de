// Package source runs the operations of generated clients. It encodes a request, adds the
// credentials, sends it through package resilience, classifies the response and decodes it
// (call.go). Connectors use this package for a connection's [Config], for options, and to
// inspect an [Error]. It imports wire, auth, paging and resilience, and never the generator.
package source
