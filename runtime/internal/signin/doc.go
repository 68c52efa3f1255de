// Package signin adds credentials to requests, renews tokens, and keeps a wrong password from
// locking an account. Package auth defines the auth schemes that it runs, and package source
// calls it. Of this module it imports only resilience and redact.
//
// # How a call gets its credentials
//
// Each generated client has a [Client], and each call a [Signer], which the transport calls
// three times per request. Prepare runs before the request queues, and does all the waiting:
// for a token, or for permission to send. Sign adds the credentials as the request leaves the
// queue, so that they are current. HandleResponse records the response, and may ask for a resend.
//
// # Token renewal
//
// A client fetches a token once for all its callers (fetch.go), and again shortly before it
// expires or after a 401 (renewal.go). A call is resent with a new token at most once.
//
// # Handshakes
//
// NTLM authenticates a connection, not a request. A call borrows a dedicated connection
// (connpool.go) and sends each step of the handshake on it as a resend (handshake.go).
//
// # Avoiding a lockout
//
// Servers lock an account after a few failed logins. So the clients of a [Source] share one
// account record for each set of credentials, in one of four states (lockout.go):
//
//	unconfirmed  one request at a time; a success confirms them, and a 401 rejects them
//	trusted      no restriction; a 401 fails its own call and makes them suspect
//	suspect      one request at a time, until a success or a probe decides
//	rejected     calls fail unsent for 15 minutes; then they are unconfirmed again
//
// Changed credentials get a new record, so a corrected password works at once. serialize.go
// enforces "one request at a time", and response.go decides what a response says about the
// credentials. Repeated 401s mean either forbidden objects, which must not stop other calls,
// or a changed password, which must. A probe tells them apart by repeating a GET that has
// succeeded before (probe.go).
package signin
