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

// getTicket makes the two exchanges itself. gokrb5's Login would start a goroutine
// that logs in again on its own, faster and faster once the password has changed.
func getTicket(c *client.Client, service string) (signin.Grant, error) {
	// A referral to another realm starts such a goroutine too.
	defer c.Destroy()
	user, realm := c.Credentials, c.Credentials.Domain()
	request, err := messages.NewASReqForTGT(realm, c.Config, user.CName())
	if err != nil {
		return signin.Grant{}, err
	}
	login, err := c.ASExchange(realm, request, 0)
	if err != nil {
		return signin.Grant{}, loginError(err)
	}
	name := types.NewPrincipalName(nametype.KRB_NT_PRINCIPAL, service)
	_, reply, err := c.TGSREQGenerateAndExchange(name, realm, login.Ticket, login.DecryptedEncPart.Key, false)
	if err != nil {
		return signin.Grant{}, fmt.Errorf("getting a Kerberos ticket for %s (see Realm.Service): %w", service, err)
	}
	t := &ticket{&client.Client{Credentials: user}, reply, make(chan struct{}, 1)}
	return signin.Grant{Expires: reply.DecryptedEncPart.EndTime, Mint: t.present}, nil
}

// refusals are the words for a wrong, unknown, expired or locked account. gokrb5
// flattens the KDC's error into text.
var refusals = []string{
	"KDC_ERR_PREAUTH_FAILED", "KDC_ERR_C_PRINCIPAL_UNKNOWN", "KDC_ERR_CLIENT_REVOKED", "KDC_ERR_KEY_EXPIRED", "KDC_ERR_NAME_EXP",
	"KRB_AP_ERR_BAD_INTEGRITY", "password/keytab incorrect",
}

func loginError(err error) error {
	err = fmt.Errorf("logging in to the Kerberos realm: %w", err)
	if slices.ContainsFunc(refusals, func(words string) bool { return strings.Contains(err.Error(), words) }) {
		return signin.Rejected(err)
	}
	return err
}

type ticket struct {
	holder *client.Client
	reply  messages.TGSRep
	// presenting keeps two authenticators from bearing the same microsecond, which a
	// server takes for a replay.
	presenting chan struct{}
}

func (t *ticket) present() (signin.Field, error) {
	t.presenting <- struct{}{}
	defer func() { <-t.presenting }()
	first, err := spnego.NewNegTokenInitKRB5(t.holder, t.reply.Ticket, t.reply.DecryptedEncPart.Key)
	if err != nil {
		return signin.Field{}, err
	}
	for made := time.Now().UnixMicro(); time.Now().UnixMicro() == made; {
		time.Sleep(time.Microsecond)
	}
	token, err := (&spnego.SPNEGOToken{Init: true, NegTokenInit: first}).Marshal()
	if err != nil {
		return signin.Field{}, err
	}
	return signin.NewField(signin.Header, "Authorization", "Negotiate "+base64.StdEncoding.EncodeToString(token))
}
