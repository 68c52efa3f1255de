package signin

import (
	"context"
	"crypto/tls"
	"net/http"
	"net/url"
	"time"
)

// Scheme is an auth scheme. It prints as its ID, never as its secret. It holds no state, so any
// number of clients can share it.
type Scheme struct {
	id string
	// definition is a function so that fmt and reflection cannot reach the secret.
	definition func() Definition
}

// Define returns a scheme. Generated operations refer to it by id.
func Define(id string, d Definition) Scheme { return Scheme{id, func() Definition { return d }} }

// DefinitionOf returns the definition of s, which is empty for the zero Scheme.
func DefinitionOf(s Scheme) Definition {
	if s.definition == nil {
		return Definition{}
	}
	return s.definition()
}

// String returns the ID by which generated operations refer to the scheme.
func (s Scheme) String() string { return s.id }

// A Definition says how a scheme works. Exactly one of Encode, Fetch, Handshake and Certificate
// is set.
type Definition struct {
	Provider Provider
	// Header is the header that the scheme sets. A call that sets it itself skips the scheme.
	Header string
	// Realm distinguishes equal credentials that belong to different accounts.
	Realm string
	// Validate, if set, checks the scheme against the base URL when a client is created.
	Validate func(base *url.URL) error
	// HTTP1 is set if servers accept the scheme only over HTTP/1.1.
	HTTP1 bool

	// Encode returns the field that carries the credentials themselves.
	Encode func(Credentials) (Field, error)

	// Fetch exchanges the credentials for a token. If they are refused, it returns [Rejected].
	Fetch func(context.Context, FetchRequest) (Token, error)
	Stage Stage
	// NeedsNewToken, if set, recognizes a response that refuses the token. The default is a 401.
	NeedsNewToken func(*http.Response) bool

	Handshake *Handshake

	// Certificate returns the TLS client certificate. Provider then only identifies it.
	Certificate func(context.Context) (*tls.Certificate, error)
}

// A Stage orders the schemes that fetch tokens, and is zero for the others. A call made during a
// fetch uses only the schemes of earlier stages, so that no fetch waits for itself.
type Stage int

// The stages, in order.
const (
	StageIssuer  Stage = iota + 1 // a third party, such as an OAuth server, issues the token
	StageSession                  // a login, which may be a call on the same client, returns it
	StageCSRF                     // it is fetched with the other schemes, and sent only on writes
)

// A FetchRequest is the input of a scheme's Fetch function.
type FetchRequest struct {
	Credentials
	Client *Config
	// Get sends a GET to a path below the base URL, authenticated by the call's other schemes.
	Get func(ctx context.Context, path string, header http.Header) (*http.Response, error)
}

// A Token is the result of a fetch.
type Token struct {
	Fields []Field
	// PerRequest, if set, creates a field that is valid for one request only.
	PerRequest func() (Field, error)
	// Expires is zero if the expiry is unknown.
	Expires time.Time
	// Static marks a token that may really be a long-lived secret. The lockout rules apply to it.
	Static bool
}

// A Handshake authenticates a connection. The client sends the result of Open, the server
// returns a challenge, and the client sends the result of Respond.
type Handshake struct {
	// Names are the HTTP authentication schemes that can carry the messages, best first.
	Names   []string
	Open    func() ([]byte, error)
	Respond func(c Credentials, challenge []byte) ([]byte, error)
}
