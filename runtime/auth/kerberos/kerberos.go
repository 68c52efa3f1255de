// Package kerberos authenticates with Kerberos tickets (HTTP Negotiate), using gokrb5. It needs
// neither cgo nor a host that has joined the domain, and so it does not use the ticket of the
// logged-in user. Of this module, it imports only auth and signin.
package kerberos

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"strings"

	"github.com/jcmturner/gokrb5/v8/client"
	"github.com/jcmturner/gokrb5/v8/config"
	"github.com/jcmturner/gokrb5/v8/keytab"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/internal/signin"
)

// A Realm says where tickets come from, and which service they are for.
type Realm struct {
	// Name is required. For Active Directory it is the domain's DNS name in capitals.
	Name string
	// KDCs are the domain controllers, as host or host:port. If the list is empty, they are
	// looked up in DNS. The KDCs of any other realm always are.
	KDCs []string
	// Service is the source's principal name. The default is "HTTP/" plus the host of BaseUrl.
	Service string
}

// Password authenticates as a user of the realm. The user name must not include the realm.
func Password(realm Realm, user, password string) auth.Scheme {
	return realm.scheme(signin.Fixed(user, password), realm.withPassword)
}

// PasswordFunc is [Password] with credentials that may change.
func PasswordFunc(realm Realm, get auth.PasswordFunc) auth.Scheme {
	return realm.scheme(signin.Provider{Get: get}, realm.withPassword)
}

// Keytab authenticates with a user's keys from a keytab file. The file is read for every request,
// so replacing it takes effect at once.
func Keytab(realm Realm, user, path string) auth.Scheme {
	return realm.scheme(signin.Provider{Get: func(context.Context) (string, string, error) {
		keys, err := os.ReadFile(path)
		return user, hex.EncodeToString(keys), err
	}}, realm.withKeytab)
}

// Active Directory does not respond to an offer of FAST pre-authentication as gokrb5 expects.
var withoutFAST = client.DisablePAFXFAST(true)

func (r Realm) withPassword(c signin.Credentials) (*client.Client, error) {
	return client.NewWithPassword(c.User, r.Name, c.Secret, r.config(), withoutFAST), nil
}

func (r Realm) withKeytab(c signin.Credentials) (*client.Client, error) {
	keys := keytab.New()
	// gokrb5's error would quote the keys.
	if data, err := hex.DecodeString(c.Secret); err != nil || keys.Unmarshal(data) != nil {
		return nil, errors.New("the file is not a keytab")
	}
	return client.NewWithKeytab(c.User, r.Name, keys, r.config(), withoutFAST), nil
}

func (r Realm) config() *config.Config {
	c := config.New()
	c.LibDefaults.DefaultRealm, c.LibDefaults.DNSLookupKDC = r.Name, true
	// Over UDP a late response would cause a wrong password to be sent a second time.
	c.LibDefaults.UDPPreferenceLimit = 1
	realm := config.Realm{Realm: r.Name}
	for _, kdc := range r.KDCs {
		if _, _, err := net.SplitHostPort(kdc); err != nil {
			kdc = net.JoinHostPort(kdc, "88")
		}
		realm.KDC = append(realm.KDC, kdc)
	}
	c.Realms = []config.Realm{realm}
	return c
}

func (r Realm) scheme(provider signin.Provider, newClient func(signin.Credentials) (*client.Client, error)) auth.Scheme {
	return signin.Define("negotiate", signin.Definition{
		Provider: provider, Header: "Authorization", Realm: r.Name, Stage: signin.StageIssuer, HTTP1: true,
		Validate: func(*url.URL) error {
			if r.Name == "" {
				return errors.New(`the Kerberos realm needs a Name, such as "PLANT.EXAMPLE"`)
			}
			return nil
		},
		Fetch: func(_ context.Context, req signin.FetchRequest) (signin.Token, error) {
			if strings.ContainsAny(req.User, `@\`) {
				return signin.Token{}, fmt.Errorf("give the user name without a domain; the realm is %s", r.Name)
			}
			c, err := newClient(req.Credentials)
			if err != nil {
				return signin.Token{}, err
			}
			return getTicket(c, cmp.Or(r.Service, "HTTP/"+strings.ToLower(req.Client.Base.Hostname())))
		},
	})
}
