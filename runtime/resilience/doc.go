// Package resilience makes HTTP requests reliably, without overloading the server. A [Transport]
// stands for one source system. Across all its callers it applies an adaptive concurrency
// limit, a rate limit, the pauses and quotas that the source announces, a circuit breaker,
// retries that never repeat an unsafe write, timeouts, a size limit, a TLS trust mode and
// rules for redirects.
//
// Generated clients call [Transport.Do]. A Transport is also an [net/http.RoundTripper], so
// any [net/http.Client] can use it.
//
// A call passes through these layers:
//
//	retry.go     go-retryablehttp makes the call's attempts, with a back-off between them
//	             (retryable.go has the rules for which statuses and errors are retried)
//	attempt.go   an attempt is one request, and one more for each redirect or auth handshake
//	admission    each request waits until the limits and the breaker allow it
//	exchange.go  the request is sent and its response read, under the timeouts
//	network.go   net/http, kept from resending on its own
//	record.go    if recording is on, each request is then written to a HAR file
//
// The package imports only internal packages of this module.
package resilience
