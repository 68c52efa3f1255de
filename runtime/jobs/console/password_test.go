package console_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/jobs/console"
)

// A loginTester calls a console without a network, and requests nothing that needs the store.
type loginTester struct{ http.Handler }

func (f *fixture) loginTester(password string) loginTester {
	authenticate, err := console.Password(password)
	expect.NoError(f, err)
	handler, err := console.New(f.node, authenticate)
	expect.NoError(f, err)
	return loginTester{handler}
}

func (l loginTester) signIn(from, name, password, origin string) *httptest.ResponseRecorder {
	r := httptest.NewRequest(http.MethodPost, "/?page=inputs", strings.NewReader(url.Values{"do": {"sign-in"}, "name": {name}, "password": {password}}.Encode()))
	r.Header = http.Header{"Content-Type": {"application/x-www-form-urlencoded"}, "Sec-Fetch-Site": {"same-origin"}, "Origin": {origin}}
	r.RemoteAddr = from
	w := httptest.NewRecorder()
	l.ServeHTTP(w, r)
	return w
}

func (l loginTester) try(from, password string) int { return l.signIn(from, "Ada", password, "").Code }

// admits reports whether the console accepts the cookie from a sign-in response.
func (l loginTester) admits(signIn *httptest.ResponseRecorder) bool {
	r := httptest.NewRequest(http.MethodGet, "/?asset=icon", nil)
	cookie, _, _ := strings.Cut(signIn.Header().Get("Set-Cookie"), ";")
	r.Header.Set("Cookie", cookie)
	r.RemoteAddr = here
	w := httptest.NewRecorder()
	l.ServeHTTP(w, r)
	return w.Code == http.StatusOK
}

const here = "127.0.0.1:1000"

func TestAShortPasswordIsRefused(t *testing.T) {
	for _, short := range []string{"", "admin", "elevenchars", "            ", "åäöåäöåäö"} {
		_, err := console.Password(short)
		contains(t, fmt.Sprintf("the error for %q", short), fmt.Sprint(err), "at least 12 characters")
	}
}

func TestGuessingIsSlowedAndLocksOutNoOneWhoIsSignedIn(t *testing.T) {
	f := newFixture(t)
	synctest.Test(t, func(t *testing.T) {
		l := f.loginTester(password)
		operator := l.signIn(here, "Ada", password, "")
		for port := range 5 {
			expect.Equal(t, "a wrong password", l.try(fmt.Sprint("127.0.0.1:", port), "guess"), http.StatusUnauthorized)
		}
		refused := l.signIn(here, "Ada", password, "")
		expect.Equal(t, "the right one after five wrong", refused.Code, http.StatusTooManyRequests)
		expect.Equal(t, "Retry-After", refused.Header().Get("Retry-After"), "10")
		expect.Equal(t, "admitted by that", l.admits(refused), false)
		expect.Equal(t, "the operator at the same address is admitted", l.admits(operator), true)
		expect.Equal(t, "a sign-in from another address", l.try("127.0.0.2:1", password), http.StatusSeeOther)
		time.Sleep(10 * time.Second)
		expect.Equal(t, "a sign-in after the wait", l.try(here, password), http.StatusSeeOther)

		checked := 0
		for host := range 200 {
			if l.try(fmt.Sprintf("127.0.1.%d:1", host), "guess") == http.StatusUnauthorized {
				checked++
			}
		}
		expect.Equal(t, "guesses checked from many addresses", checked, 50)
		expect.Equal(t, "the operator is still admitted", l.admits(operator), true)
		expect.Equal(t, "wrong passwords logged", strings.Count(f.log.String(), `msg="console: wrong password"`), 55)
		expect.Equal(t, "a password in the log",
			strings.Contains(f.log.String(), "guess") || strings.Contains(f.log.String(), password), false)
	})
}

func TestASessionIsValidOnEveryNodeUntilItExpiresOrThePasswordChanges(t *testing.T) {
	f := newFixture(t)
	synctest.Test(t, func(t *testing.T) {
		first, second := f.loginTester(password), f.loginTester(password)
		signIn := first.signIn(here, "Ada", password, "https://plant.example")
		expect.Equal(t, "where it leads", signIn.Header().Get("Location"), "?page=inputs")
		contains(t, "the cookie", signIn.Header().Get("Set-Cookie"), "HttpOnly", "Secure", "SameSite=Lax")
		expect.Equal(t, "admitted under another password", f.loginTester(password+"2").admits(signIn), false)
		time.Sleep(12*time.Hour - time.Second)
		expect.Equal(t, "admitted by another node", second.admits(signIn), true)
		time.Sleep(time.Second)
		expect.Equal(t, "admitted after 12 hours", second.admits(signIn), false)

		for _, name := range []string{"", " ", "Ada\nlevel=ERROR", strings.Repeat("a", 61), "\xff"} {
			expect.Equal(t, fmt.Sprintf("signing in as %q", name), first.signIn(here, name, password, "").Code, http.StatusUnprocessableEntity)
		}
	})
}
