package auth_test

import (
	"errors"
	"fmt"
	"net/http"
	"testing"
	"testing/synctest"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/auth/internal/plant"
)

// gateway makes a directory want a token and its cookie on writes. It returns the
// number of the session that is good.
func gateway(d *directory) *int {
	session := new(1)
	d.before = func(x *plant.Exchange, header http.Header) (int, string) {
		token, cookie := fmt.Sprint("csrf-token-", *session), fmt.Sprintf("SAP_SESSIONID=session%d==; sap-usercontext=sap-client=100", *session)
		switch given := x.Header.Get("X-CSRF-Token"); {
		case given == "Fetch":
			header.Set("X-CSRF-Token", token)
			header["Set-Cookie"] = []string{fmt.Sprintf("SAP_SESSIONID=session%d==; path=/", *session), "sap-usercontext=sap-client=100; path=/"}
		case x.URL.Path == "/values" && (given != token || x.Header.Get("Cookie") != cookie):
			header.Set("X-CSRF-Token", "Required")
			return http.StatusForbidden, "CSRF token validation failed"
		}
		return 0, ""
	}
	return session
}

func TestCSRFTokenIsFetchedOnceAndAgainWhenRequired(t *testing.T) {
	for name, scheme := range map[string]auth.Scheme{"basic": auth.Basic("operator", right), "OAuth": robot()} {
		plant.Run(t, name, func(t *testing.T) {
			d := newDirectory(t)
			session := gateway(d)
			c := d.Connect(1, "", auth.CSRF("/$metadata"), scheme)
			must(t, errors.Join(plant.Together(20, c.Write)...))
			d.Want(1, "/$metadata", http.StatusOK)
			d.Change(func() { *session++ })
			must(t, errors.Join(plant.Together(20, c.Write)...))
			d.Want(2, "/$metadata", http.StatusOK)
			d.Want(1, "/values", http.StatusForbidden)
			d.Want(40, "/values", http.StatusOK)
		})
	}
}

func TestReadFetchesNoCSRFToken(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d := newDirectory(t)
		must(t, d.Connect(1, "", auth.CSRF("/"), auth.Basic("operator", right)).Read("a"))
		d.Want(1, "", 0)
	})
}

func TestForbiddenWriteIsResentOnlyOnceAndOnlyForAToken(t *testing.T) {
	for said, writes := range map[string]int{"": 1, "Required": 2} {
		plant.Run(t, said, func(t *testing.T) {
			d := newDirectory(t)
			d.before = func(x *plant.Exchange, header http.Header) (int, string) {
				header.Set("X-CSRF-Token", said)
				return map[string]int{"/values": http.StatusForbidden}[x.URL.Path], ""
			}
			wantStatus(t, d.Connect(1, "", auth.CSRF("/"), auth.Basic("operator", right)).Write("1"), http.StatusForbidden)
			d.Want(writes, "/values", 0)
		})
	}
}

func TestWrongPasswordBesideCSRFCostsOneSignIn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		d, v := newDirectory(t), plant.Holding(wrong)
		gateway(d)
		c := d.Connect(4, "", auth.CSRF("/"), auth.BasicFunc(v.Password))
		c.Besiege(c.Write)
		d.wantFailed(1)
		v.Store(right)
		must(t, c.Write("1"))
	})
}
