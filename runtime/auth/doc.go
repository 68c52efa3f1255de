// Package auth holds the ways in which a client signs in. Generated clients have
// an option for each scheme that their description declares; pass any other
// [Scheme] to source.WithAuth. NTLM and Kerberos are in packages below this one,
// so that only programs that use them link them.
//
// A wrong password does not lock an account. Credentials go out one request at a
// time until one succeeds, and rejected ones are tried again only when they change
// or after 15 minutes. Until then calls fail with [ErrRejected].
//
// Of this module it imports only resilience and the runtime's internal packages.
package auth
