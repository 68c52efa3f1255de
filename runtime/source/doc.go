// Package source runs the operations of generated clients: it encodes a request,
// signs it in, sends it under the rules of package resilience, and decodes the
// answer. Connectors use it for a connection's [Config], for options, and to look
// into an [Error]. It imports wire, auth, paging and resilience, and never the generator.
package source
