// Package resilience makes HTTP requests politely and reliably. A [Transport]
// stands for one source system and applies, across all its callers, a cap on
// concurrency that adapts to strain, a rate ceiling, the pauses and quotas that
// the source announces, a circuit breaker, retries that never double a write,
// timeouts, a size limit, a TLS trust mode and a fence around redirects.
//
// Generated clients call [Transport.Do]. A Transport is also an
// [net/http.RoundTripper], so any [net/http.Client] can use it.
//
// A call is made of attempts, and an attempt of one exchange for each redirect.
// Every exchange passes the gate, which holds all state that callers share, and
// reports its outcome there.
//
// The package imports only the settings reader of this module.
package resilience
