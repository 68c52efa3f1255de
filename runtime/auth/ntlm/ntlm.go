// Package ntlm signs in to Windows servers by NTLMv2, through Microsoft's
// go-ntlmssp. Prefer package kerberos where the source allows it.
//
// Requests go over HTTP/1 connections of the client's own, each of which signs in
// once. Channel binding (Extended Protection) is not supported. With a transport
// that is not an *http.Transport, calls go one at a time.
package ntlm

import (
	"github.com/Azure/go-ntlmssp"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/internal/signin"
)

// Password signs in as a user, written DOMAIN\name or name@domain.
func Password(user, password string) auth.Scheme { return scheme(signin.Fixed(user, password)) }

// PasswordFunc is [Password] with credentials that may change.
func PasswordFunc(get auth.PasswordFunc) auth.Scheme { return scheme(signin.FromPassword(get)) }

func scheme(supply signin.Supply) auth.Scheme {
	return signin.Define("negotiate", signin.Definition{Supply: supply, Header: "Authorization", Realm: "ntlm", Handshake: &signin.Handshake{
		Names: []string{"NTLM", "Negotiate"},
		Open:  func() ([]byte, error) { return ntlmssp.NewNegotiateMessage("", "") },
		Respond: func(v signin.Values, challenge []byte) ([]byte, error) {
			return ntlmssp.NewAuthenticateMessage(challenge, v.User, v.Secret, nil)
		},
	}})
}
