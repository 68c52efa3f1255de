// Package auth provides the auth schemes of a client. A generated client has an option for each
// scheme that its spec declares; pass any other [Scheme] to source.WithAuth. NTLM and Kerberos are
// in subpackages, so that only the programs that use them link them.
//
// A wrong password does not lock the account. Credentials are sent on one request at a time until
// a request succeeds. Once they are rejected, calls fail with [ErrRejected] until the credentials
// change or 15 minutes have passed.
//
// Of this module, auth imports only resilience and the runtime's internal packages.
package auth
