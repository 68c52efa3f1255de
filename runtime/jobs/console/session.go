package console

import (
	"crypto/hmac"
	"crypto/pbkdf2"
	"crypto/sha256"
	"encoding/base64"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	sessionLife  = 12 * time.Hour
	cookiePrefix = "sturdy-console-"
	// keyRounds makes it slow to guess the password from a stolen cookie.
	keyRounds = 200_000
)

// sessions makes and checks the cookies of those who are signed in. The key comes from
// the password alone, so the nodes of a cluster agree without storing anything.
type sessions struct {
	key []byte
	// cookie is a name that differs by password. Browsers do not keep cookies apart by
	// port, so two connectors on one host would otherwise sign each other out.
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

// seal returns "signature.end.name".
func (s sessions) seal(operator string, end time.Time) string {
	claim := strconv.FormatInt(end.Unix(), 10) + "." + base64.RawURLEncoding.EncodeToString([]byte(operator))
	return s.signature(claim) + "." + claim
}

func (s sessions) open(sealed string, now time.Time) (operator string, ok bool) {
	signature, claim, _ := strings.Cut(sealed, ".")
	if !hmac.Equal([]byte(signature), []byte(s.signature(claim))) {
		return "", false
	}
	endText, nameText, _ := strings.Cut(claim, ".")
	end, endErr := strconv.ParseInt(endText, 10, 64)
	name, nameErr := base64.RawURLEncoding.DecodeString(nameText)
	return string(name), endErr == nil && nameErr == nil && now.Unix() < end
}

// start sets no Path, so the browser takes the folder in which it sees the console.
func (s sessions) start(w http.ResponseWriter, r *http.Request, operator string, now time.Time) {
	http.SetCookie(w, &http.Cookie{
		Name: s.cookie, Value: s.seal(operator, now.Add(sessionLife)), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		// Behind a proxy that ends TLS, only Origin tells what the browser uses.
		Secure: r.TLS != nil || strings.HasPrefix(r.Header.Get("Origin"), "https://"),
	})
}

// end also covers a sign-in at "/console", whose folder is "/", and a sign-out at "/console/".
func (s sessions) end(w http.ResponseWriter) {
	for _, path := range []string{"", "/"} {
		http.SetCookie(w, &http.Cookie{Name: s.cookie, Path: path, MaxAge: -1})
	}
}

func (s sessions) operator(r *http.Request) (string, bool) {
	for _, cookie := range r.CookiesNamed(s.cookie) {
		if operator, ok := s.open(cookie.Value, time.Now()); ok {
			return operator, true
		}
	}
	return "", false
}

// hasSession reports whether there is a sign-in by [Password] that a button could end.
func hasSession(r *http.Request) bool {
	return slices.ContainsFunc(r.Cookies(), func(c *http.Cookie) bool { return strings.HasPrefix(c.Name, cookiePrefix) })
}
