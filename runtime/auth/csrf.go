package auth

import "github.com/sturdy/sturdy/runtime/internal/signin"

// CSRF adds SAP's X-CSRF-Token header, and the cookies that belong to it, to every write. Use it
// together with the scheme that authenticates. The token is fetched before the first write, and
// again whenever the source asks for one, by a GET of path. The path is relative to the base URL.
//
// An OData client does this by itself, and needs CSRF only if the token is at an unusual path.
func CSRF(path string) Scheme { return signin.CSRF(path) }
