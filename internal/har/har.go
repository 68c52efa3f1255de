// Package har reads HTTP Archive files, versions 1.1 and 1.2, as browsers, proxies and the runtime's
// own recorder write them. The generator and the runtime share it. Of this module, it imports only
// mediatype.
package har

import (
	"net/http"
	"net/url"
)

// An Exchange is one request and its response.
type Exchange struct {
	Method string
	// URL has no userinfo and no fragment. In a hand-written file it may be only a path and a query.
	URL           *url.URL
	RequestHeader http.Header
	RequestBody   []byte
	// RequestIncomplete means that the file lacks the request's body, or has only a part of it.
	RequestIncomplete bool

	// Status is 0 for a request that got no response.
	Status int
	// Header describes Body as it is here: it has no Content-Encoding, and the charset and any
	// Content-Length are those of Body.
	Header http.Header
	Body   []byte
	// Incomplete means that the file lacks the response's body, or has only a part of it.
	Incomplete bool
	// Failure is set if the response did not arrive, or broke off.
	Failure Failure

	// Operation is the name of the client's method if the runtime's recorder wrote the file.
	Operation string
}

// A Failure says why a response did not arrive in full.
type Failure string

// The kinds of failure.
const (
	// Canceled means that the client stopped waiting, which says nothing about the server.
	Canceled Failure = "canceled"
	// NotSent means that the request did not reach the server.
	NotSent Failure = "not sent"
	// Broken means that the connection broke or timed out.
	Broken Failure = "broken"
)

// Notes hold what the runtime's recorder knows of an exchange and HAR has no field for. They are in
// the entry's custom field "_sturdy". Users keep recordings, so the JSON names must not change.
type Notes struct {
	Operation string `json:"operation,omitzero"`
	// SignIn marks a step of authentication, such as a token request or an NTLM challenge.
	SignIn            bool    `json:"signIn,omitzero"`
	Failure           Failure `json:"failure,omitzero"`
	Incomplete        bool    `json:"incomplete,omitzero"`
	RequestIncomplete bool    `json:"requestIncomplete,omitzero"`
}
