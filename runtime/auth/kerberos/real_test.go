//go:build real

package kerberos_test

import (
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"os"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/jcmturner/gokrb5/v8/keytab"
	"github.com/jcmturner/gokrb5/v8/service"
	"github.com/jcmturner/gokrb5/v8/spnego"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/auth/internal/authtest"
	"github.com/sturdy/sturdy/runtime/auth/kerberos"
)

const rightPassword = "correct-horse"

// withKDC runs a test in virtual time, starting at the real time, because the KDC tolerates a clock
// skew of only five minutes. The server verifies each ticket and refuses a replay.
func withKDC(t *testing.T, test func(*testing.T, *kdc, *authtest.Server)) {
	k := startKDC(t)
	keys, err := keytab.Load(k.file("service.keytab"))
	if err != nil {
		t.Fatal(err)
	}
	service.GetReplayCache(time.Hour) // starts a goroutine that never ends, and so cannot be in virtual time
	now := time.Now().Round(0)
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(now))
		test(t, k, authtest.NewServer(t, func(r *authtest.Request, _ http.Header) (int, string) {
			var token spnego.SPNEGOToken
			data, err := base64.StdEncoding.DecodeString(strings.TrimPrefix(r.Header.Get("Authorization"), "Negotiate "))
			if err != nil || token.Unmarshal(data) != nil {
				return http.StatusUnauthorized, "no token"
			}
			if ok, _, status := spnego.SPNEGOService(keys, service.DecodePAC(false)).AcceptSecContext(&token); !ok {
				return http.StatusUnauthorized, status.Error()
			}
			return http.StatusOK, ""
		}))
	})
}

func TestWrongPasswordCostsOneFailedLoginAndItsCorrectionWorksAtOnce(t *testing.T) {
	withKDC(t, func(t *testing.T, k *kdc, s *authtest.Server) {
		v := authtest.NewVault("battery-staple")
		c := s.Connect(4, "", kerberos.PasswordFunc(k.realm, v.Password))
		if unauthorized := c.WantAllRejected(func(id string) error { return c.Read(id) }); unauthorized != 1 {
			t.Errorf("%d calls had the status 401, want 1", unauthorized)
		}
		k.wantLogged(1, "PREAUTH_FAILED")
		v.Store(rightPassword)
		c.WantReads(100)
		k.wantLogged(1, "TGS_REQ")
		s.WantRequests(100, "", 0)
	})
}

func TestNeitherThePasswordNorATicketIsRecorded(t *testing.T) {
	withKDC(t, func(_ *testing.T, k *kdc, s *authtest.Server) {
		s.Record()
		s.Connect(4, "", kerberos.Password(k.realm, "operator", rightPassword)).WantReads(3)
		s.WantNoSecretRecorded(rightPassword)
	})
}

func TestExpiredTicketIsRenewedOnceAndAChangedPasswordTriedOnce(t *testing.T) {
	withKDC(t, func(_ *testing.T, k *kdc, s *authtest.Server) {
		k.admin("modprinc", "-maxlife", "1m", "HTTP/plant.test")
		c := s.Connect(4, "", kerberos.Password(k.realm, "operator", rightPassword))
		c.WantReads(4)
		time.Sleep(55 * time.Second)
		c.WantReads(1)
		k.wantLogged(2, "TGS_REQ")
		k.admin("cpw", "-pw", "changed", "operator")
		time.Sleep(time.Minute)
		c.WantAllRejected(c.Write)
		k.wantLogged(1, "PREAUTH_FAILED")
	})
}

func TestReplacedKeytabWorksAtOnce(t *testing.T) {
	withKDC(t, func(t *testing.T, k *kdc, s *authtest.Server) {
		// Each export gives the principal new keys.
		k.admin("ktadd", "-k", k.file("in-use.keytab"), "operator")
		k.admin("ktadd", "-k", k.file("new.keytab"), "operator")
		c := s.Connect(4, "", kerberos.Keytab(k.realm, "operator", k.file("in-use.keytab")))
		c.WantAllRejected(c.Write)
		k.wantLogged(1, "PREAUTH_FAILED")
		if err := os.Rename(k.file("new.keytab"), k.file("in-use.keytab")); err != nil {
			t.Fatal(err)
		}
		c.WantReads(10)
	})
}

func TestUnknownServiceIsNamedAndDoesNotRejectThePassword(t *testing.T) {
	withKDC(t, func(t *testing.T, k *kdc, s *authtest.Server) {
		k.realm.Service = "HTTP/other.test"
		err := s.Connect(4, "", kerberos.Password(k.realm, "operator", rightPassword)).Read("a")
		if errors.Is(err, auth.ErrRejected) || !strings.Contains(fmt.Sprint(err), "HTTP/other.test (see Realm.Service)") {
			t.Errorf("got %v", err)
		}
	})
}
