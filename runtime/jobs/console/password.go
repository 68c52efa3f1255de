package console

import (
	"crypto/sha256"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"html/template"
	"math"
	"net/http"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"
)

const (
	minPasswordLength = 12
	maxNameLength     = 60
)

// Password returns an [Authenticator] with a sign-in form, for one password that all
// operators share. Each also types a name, which is logged and not checked. It is an
// error if the password has fewer than 12 characters; [crypto/rand.Text] makes a good one.
//
// The session is a signed cookie. It is valid for 12 hours, across restarts, on every node that has
// the same password, and ends at sign-out or when the password changes. Wrong passwords slow down further
// sign-ins, but never affect an operator who is already signed in.
func Password(password string) (Authenticator, error) {
	if utf8.RuneCountInString(strings.TrimSpace(password)) < minPasswordLength {
		return nil, fmt.Errorf("console: the password must have at least %d characters", minPasswordLength)
	}
	sessions, err := newSessions(password)
	if err != nil {
		return nil, fmt.Errorf("console: %w", err)
	}
	p := &passwordAuth{digest: sha256.Sum256([]byte(password)), sessions: sessions, limiter: newLoginLimiter()}
	return p.authenticate, nil
}

// passwordAuth is the state of the [Password] authenticator.
type passwordAuth struct {
	// Comparing digests takes the same time whatever the length of the typed password.
	digest   [sha256.Size]byte
	sessions sessions
	ended    endedSessions
	limiter  *loginLimiter
}

func (p *passwordAuth) authenticate(w http.ResponseWriter, r *http.Request) (string, bool) {
	var do string
	if r.Method == http.MethodPost {
		// PostFormValue would discard a parse error, and the console could then not report it.
		if r.ParseForm() != nil {
			r.PostForm = nil
		}
		do = r.PostForm.Get("do")
	}
	switch do {
	case "sign-in":
		p.signIn(w, r)
	case "sign-out":
		p.signOut(w, r)
	default:
		return p.requireSession(w, r)
	}
	return "", false
}

func (p *passwordAuth) requireSession(w http.ResponseWriter, r *http.Request) (string, bool) {
	for _, s := range p.sessions.of(r) {
		if !p.hasEnded(r, s.id) {
			return s.operator, true
		}
	}
	var form signInForm
	if r.Method == http.MethodPost {
		form.Problem = "You are not signed in, so nothing was changed. Sign in and do it again."
	}
	challenge(w, http.StatusUnauthorized, form)
	return "", false
}

func (p *passwordAuth) signIn(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimSpace(r.PostForm.Get("name"))
	if !isValidName(name) {
		challenge(w, http.StatusUnprocessableEntity,
			signInForm{Problem: fmt.Sprintf("Enter your name, in up to %d characters.", maxNameLength)})
		return
	}
	correct, wait := p.limiter.try(r.RemoteAddr, func() bool {
		typed := sha256.Sum256([]byte(r.PostForm.Get("password")))
		return subtle.ConstantTimeCompare(typed[:], p.digest[:]) == 1
	})
	switch {
	case wait > 0:
		seconds := int(math.Ceil(wait.Seconds()))
		w.Header().Set("Retry-After", strconv.Itoa(seconds))
		challenge(w, http.StatusTooManyRequests, signInForm{Name: name,
			Problem: fmt.Sprintf("Too many wrong passwords were tried, so this one was not checked. Try again in %d s.", seconds)})
	case !correct:
		// The name is not logged, as it may be a password typed into the wrong field.
		loggerOf(r).Warn("console: wrong password", "from", r.RemoteAddr)
		challenge(w, http.StatusUnauthorized, signInForm{Name: name, Problem: "That is not the password."})
	default:
		loggerOf(r).Info("console: signed in", "operator", name, "from", r.RemoteAddr)
		p.sessions.start(w, r, name, time.Now())
		seeOther(w, "?"+r.URL.Query().Encode())
	}
}

func isValidName(name string) bool {
	return name != "" && utf8.ValidString(name) && utf8.RuneCountInString(name) <= maxNameLength &&
		!strings.ContainsFunc(name, unicode.IsControl)
}

type signInForm struct {
	Name, Problem string
	Style         template.CSS
}

// challenge sends the sign-in form. Its CSS is inline, because assets need authentication.
func challenge(w http.ResponseWriter, status int, form signInForm) {
	form.Style = template.CSS(baseStyle)
	digest := sha256.Sum256([]byte(baseStyle))
	w.Header().Set(policyHeader, basePolicy+"; style-src 'sha256-"+base64.StdEncoding.EncodeToString(digest[:])+"'")
	if status == http.StatusUnauthorized {
		// A 401 must name an auth scheme. A browser shows the page if it does not know the scheme.
		w.Header().Set("WWW-Authenticate", "Form")
	}
	render(w, status, "sign-in", form)
}
