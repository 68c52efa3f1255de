// Package ntlm authenticates to Windows servers with NTLMv2, using Microsoft's go-ntlmssp. Prefer
// package kerberos if the source allows it. Of this module, ntlm imports only auth and signin.
//
// Requests use dedicated HTTP/1 connections, each of which is authenticated once. With a transport
// that is not an *http.Transport, calls run one at a time. Channel binding (Extended Protection)
// is not supported.
package ntlm

import (
	"github.com/Azure/go-ntlmssp"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/internal/signin"
)

// Password authenticates as a user, written DOMAIN\name or name@domain.
func Password(user, password string) auth.Scheme { return scheme(signin.Fixed(user, password)) }

// PasswordFunc is [Password] with credentials that may change.
func PasswordFunc(get auth.PasswordFunc) auth.Scheme { return scheme(signin.Provider{Get: get}) }

var handshake = signin.Handshake{
	Names: []string{"NTLM", "Negotiate"},
	Open:  func() ([]byte, error) { return ntlmssp.NewNegotiateMessage("", "") },
	Respond: func(c signin.Credentials, challenge []byte) ([]byte, error) {
		return ntlmssp.NewAuthenticateMessage(challenge, c.User, c.Secret, nil)
	},
}

func scheme(p signin.Provider) auth.Scheme {
	return signin.Define("negotiate", signin.Definition{Provider: p, Header: "Authorization", Realm: "ntlm", Handshake: &handshake})
}
