package kerberos

import (
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/iana/nametype"
	"github.com/jcmturner/gokrb5/v8/messages"
	"github.com/jcmturner/gokrb5/v8/spnego"
	"github.com/jcmturner/gokrb5/v8/types"

	"github.com/sturdy/sturdy/runtime/internal/signin"
)

// getTicket makes the AS and TGS exchanges itself. gokrb5's Login would start a goroutine that
// logs in again on its own, faster and faster once the password has changed.
func getTicket(c *client.Client, service string) (signin.Token, error) {
	// A referral to another realm starts such a goroutine too.
	defer c.Destroy()
	user, realm := c.Credentials, c.Credentials.Domain()
	request, err := messages.NewASReqForTGT(realm, c.Config, user.CName())
	if err != nil {
		return signin.Token{}, err
	}
	login, err := c.ASExchange(realm, request, 0)
	if err != nil {
		return signin.Token{}, loginError(err)
	}
	name := types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, service)
	_, reply, err := c.TGSREQGenerateAndExchange(name, realm, login.Ticket, login.DecryptedEncPart.Key, false)
	if err != nil {
		return signin.Token{}, fmt.Errorf("getting a Kerberos ticket for %s (see Realm.Service): %w", service, err)
	}
	holder := &client.Client{Credentials: user}
	return signin.Token{Expires: reply.DecryptedEncPart.EndTime, PerRequest: negotiator(holder, reply)}, nil
}

// refusals are the errors for a wrong password and for an unknown, expired or locked account. They
// are matched as text, because gokrb5 flattens the KDC's error into a string.
var refusals = []string{
	"KDC_ERR_PREAUTH_FAILED", "KDC_ERR_C_PRINCIPAL_UNKNOWN", "KDC_ERR_CLIENT_REVOKED", "KDC_ERR_KEY_EXPIRED", "KDC_ERR_NAME_EXP",
	"KRB_AP_ERR_BAD_INTEGRITY", "password/keytab incorrect",
}

func loginError(err error) error {
	err = fmt.Errorf("logging in to the Kerberos realm: %w", err)
	if slices.ContainsFunc(refusals, func(refusal string) bool { return strings.Contains(err.Error(), refusal) }) {
		return signin.Rejected(err)
	}
	return err
}

// negotiator returns a function that presents the ticket in a new header for each request.
func negotiator(holder *client.Client, reply messages.TGSRep) func() (signin.Field, error) {
	// A server takes two authenticators with the same microsecond for a replay, so they are
	// created one at a time, and each waits for the clock to advance.
	lock := make(chan struct{}, 1) // a mutex would stop the clock of testing/synctest
	return func() (signin.Field, error) {
		lock <- struct{}{}
		defer func() { <-lock }()
		first, err := spnego.NewNegTokenInitKRB5(holder, reply.Ticket, reply.DecryptedEncPart.Key)
		if err != nil {
			return signin.Field{}, err
		}
		for created := time.Now().UnixMicro(); time.Now().UnixMicro() == created; {
			time.Sleep(time.Microsecond)
		}
		token, err := (&spnego.SPNEGOToken{Init: true, NegTokenInit: first}).Marshal()
		if err != nil {
			return signin.Field{}, err
		}
		return signin.NewField(signin.InHeader, "Authorization", "Negotiate "+base64.StdEncoding.EncodeToString(token))
	}
}
