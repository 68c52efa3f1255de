package console

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	sessionLifetime = 12 * time.Hour
	cookiePrefix    = "sturdy-console-"
	// keyRounds makes it slow to guess the password from a stolen cookie.
	keyRounds = 200_000
)

// sessions creates and verifies session cookies. The key is derived from the password alone, so the
// nodes of a cluster agree on it without storing anything.
type sessions struct {
	key []byte
	// cookie is the cookie's name, which depends on the password. Browsers share cookies between ports,
	// so two connectors on one host would otherwise sign each other out.
	cookie string
}

func newSessions(password string) (sessions, error) {
	key, err := pbkdf2.Key(sha256.New, password, []byte("sturdy console session"), keyRounds, sha256.Size)
	s := sessions{key: key}
	s.cookie = cookiePrefix + s.signature("name")[:8]
	return s, err
}

func (s sessions) signature(text string) string {
	mac := hmac.New(sha256.New, s.key)
	mac.Write([]byte(text))
	return base64.RawURLEncoding.EncodeToString(mac.Sum(nil))
}

// encode returns the value of a cookie, in the form "signature.expiry.name.id".
func (s sessions) encode(operator string, expiry time.Time) string {
	claim := strconv.FormatInt(expiry.Unix(), 10) + "." + base64.RawURLEncoding.EncodeToString([]byte(operator)) + "." + rand.Text()
	return s.signature(claim) + "." + claim
}

// A session is one sign-in. Its id is not secret.
type session struct{ id, operator string }

func (s sessions) decode(value string, now time.Time) (session, bool) {
	signature, claim, _ := strings.Cut(value, ".")
	if !hmac.Equal([]byte(signature), []byte(s.signature(claim))) {
		return session{}, false
	}
	expiryText, rest, _ := strings.Cut(claim, ".")
	nameText, id, _ := strings.Cut(rest, ".")
	expiry, expiryErr := strconv.ParseInt(expiryText, 10, 64)
	name, nameErr := base64.RawURLEncoding.DecodeString(nameText)
	return session{id, string(name)}, id != "" && expiryErr == nil && nameErr == nil && now.Unix() < expiry
}

// start sets the cookie without a Path, so it gets the directory of the console's URL by default.
func (s sessions) start(w http.ResponseWriter, r *http.Request, operator string, now time.Time) {
	http.SetCookie(w, &http.Cookie{
		Name: s.cookie, Value: s.encode(operator, now.Add(sessionLifetime)), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		// Behind a proxy that terminates TLS, only Origin shows that the browser uses HTTPS.
		Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	})
}

// end deletes the cookie, also for the path "/". A sign-in at "/console" sets it there, and the
// sign-out may come at "/console/".
func (s sessions) end(w http.ResponseWriter) {
	for _, path := range []string{"", "/"} {
		http.SetCookie(w, &http.Cookie{Name: s.cookie, Path: path, MaxAge: -1})
	}
}

// of returns the sessions of a request's valid cookies, whether or not they were signed out.
func (s sessions) of(r *http.Request) (valid []session) {
	for _, cookie := range r.CookiesNamed(s.cookie) {
		if found, ok := s.decode(cookie.Value, time.Now()); ok {
			valid = append(valid, found)
		}
	}
	return valid
}

// hasSession reports whether the request has a [Password] cookie, and so can be signed out.
func hasSession(r *http.Request) bool {
	return slices.ContainsFunc(r.Cookies(), func(c *http.Cookie) bool { return strings.HasPrefix(c.Name, cookiePrefix) })
}
