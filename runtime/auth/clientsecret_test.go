package auth_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/runtime/auth"
	"github.com/sturdy/sturdy/runtime/auth/internal/authtest"
	"github.com/sturdy/sturdy/runtime/source"
)

const issuedToken = `{"access_token": "issued", "token_type": "bearer"}`

// The next four functions are the ways in which token endpoints read a client's credentials.

func comparesRaw(r *http.Request) (id, secret string) {
	id, secret, _ = r.BasicAuth()
	return id, secret
}

func decodes(r *http.Request) (id, secret string) {
	id, secret = comparesRaw(r)
	id, _ = url.QueryUnescape(id)
	secret, _ = url.QueryUnescape(secret)
	return id, secret
}

func decodesWhenTold(r *http.Request) (id, secret string) {
	if r.Header.Get("X-CF-ENCODED-CREDENTIALS") == "true" {
		return decodes(r)
	}
	return comparesRaw(r)
}

func comparesRawOrTakesTheForm(r *http.Request) (id, secret string) {
	if r.Header.Get("Authorization") == "" {
		return r.PostFormValue("client_id"), r.PostFormValue("client_secret")
	}
	return comparesRaw(r)
}

func TestClientCredentialsArriveUnchangedAtTheFirstTry(t *testing.T) {
	type servers []func(*http.Request) (id, secret string)
	for _, c := range []struct {
		id, secret string
		servers    servers
	}{
		{"sb-1f!b3|it!b7", "4e-9a$x_Y/z:w=", servers{comparesRaw, decodes, decodesWhenTold}},
		{"sb-1f!b3|it!b7", "a+b/c%41=", servers{comparesRawOrTakesTheForm}},
		{"robot", "a+b/c=", servers{decodes, decodesWhenTold}},
		{"robot", "100%41", servers{decodes, decodesWhenTold}},
		{"urn:robot", "plain", servers{decodes, decodesWhenTold}},
		{"robot", "blåbær", servers{decodes, decodesWhenTold}},
	} {
		for i, read := range c.servers {
			authtest.Run(t, fmt.Sprint(c.id, " ", c.secret, " ", i), func(t *testing.T) {
				s := authtest.NewServer(t, func(r *authtest.Request, _ http.Header) (int, string) {
					if id, secret := read(r.Request); r.URL.Path == "/token" && (id != c.id || secret != c.secret) {
						return http.StatusUnauthorized, ""
					}
					return http.StatusOK, issuedToken
				})
				must(t, s.Connect(4, "", auth.ClientCredentials(endpoint, c.id, c.secret)).Read("a"))
				s.WantRequests(1, "/token", 0)
			})
		}
	}
}

func TestWrongClientSecretCostsOneFailedLoginAndIsHiddenInEveryEncoding(t *testing.T) {
	for _, c := range [][2]string{{"sb-app!t1", "SECRET$/="}, {"sb-app!t1", "SECRET+%"}, {"robot", "SECRET+%"}} {
		authtest.Run(t, c[0]+c[1], func(t *testing.T) {
			s := authtest.NewServer(t, func(r *authtest.Request, _ http.Header) (int, string) {
				_, secret := comparesRaw(r.Request)
				basic := strings.TrimPrefix(r.Header.Get("Authorization"), "Basic ")
				echo := strings.Join([]string{basic, secret, r.BodyText, c[1]}, " ")
				return http.StatusUnauthorized, fmt.Sprintf(`{"error": "invalid_client", "error_description": %q}`, echo)
			})
			client := s.Connect(4, "", auth.ClientCredentials(endpoint, c[0], c[1]))
			err := client.Read("a")
			wantRejected(t, err)
			wantRejected(t, client.Read("b"))
			s.WantRequests(1, "/token", 0)
			header := strings.TrimPrefix(s.Requests("/token", 0)[0].Header.Get("Authorization"), "Basic ")
			if strings.Contains(err.Error(), "SECRET") || header != "" && strings.Contains(err.Error(), header) {
				t.Error(err)
			}
		})
	}
}

func TestTokenRequestGoesThroughTheConnectionsProxy(t *testing.T) {
	hosts := make(chan string, 2)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		hosts <- r.URL.Host
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, issuedToken)
	}))
	defer proxy.Close()
	cfg := authtest.Config(t, "http://plant.test", 4, `"Proxy": "`+proxy.URL+`"`)
	must(t, authtest.Connect(t, cfg, source.WithAuth(oauthScheme())).Read("a"))
	if got := <-hosts + " " + <-hosts; got != "login.test plant.test" {
		t.Errorf("the proxy was asked for %s", got)
	}
}
