package kerberos_test

import (
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/auth/internal/authtest"
	"github.com/sturdy/sturdy/runtime/auth/kerberos"
	"github.com/sturdy/sturdy/runtime/internal/signin"
)

const realmName = "PLANT.TEST"

// freeAddress returns a loopback address on which nothing listens.
func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

func TestFailureUnrelatedToThePasswordDoesNotRejectIt(t *testing.T) {
	realm := kerberos.Realm{Name: realmName, KDCs: []string{freeAddress(t)}}
	damaged := filepath.Join(t.TempDir(), "damaged.keytab")
	if err := os.WriteFile(damaged, []byte("\x05\x02\x00\x00\x01\x00secret"), 0o600); err != nil {
		t.Fatal(err)
	}
	for want, scheme := range map[string]auth.Scheme{
		"sending AS_REQ to KDC": kerberos.Password(realm, "operator", "secret"),
		"without a domain":      kerberos.Password(realm, `PLANT\operator`, "secret"),
		"not a keytab":          kerberos.Keytab(realm, "operator", damaged),
	} {
		authtest.Run(t, want, func(t *testing.T) {
			err := authtest.NewServer(t, nil).Connect(4, "", scheme).Read("a")
			text := fmt.Sprint(err)
			if errors.Is(err, auth.ErrRejected) || !strings.Contains(text, want) || strings.Contains(text, "secret") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestTicketsAreSentOnlyOverHTTP1(t *testing.T) {
	if !signin.DefinitionOf(kerberos.Password(kerberos.Realm{Name: realmName}, "operator", "secret")).HTTP1 {
		t.Error("the scheme allows HTTP/2, on which IIS refuses Negotiate")
	}
}
