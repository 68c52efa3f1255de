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
	shortestPassword = 12
	longestName      = 60
)

// Password returns an [Authenticator] with a sign-in form, for one password that all
// operators share. Each also types a name, which is logged and not checked. It is an
// error if the password has fewer than 12 characters; [crypto/rand.Text] makes a good one.
//
// A sign-in is a signed cookie. It holds for 12 hours, over restarts, on every node
// that has the same password, and ends when the password changes. Wrong passwords slow
// further sign-ins, and never an operator who is signed in.
func Password(password string) (Authenticator, error) {
	if utf8.RuneCountInString(strings.TrimSpace(password)) < shortestPassword {
		return nil, fmt.Errorf("console: the password must have at least %d characters", shortestPassword)
	}
	sessions, err := newSessions(password)
	if err != nil {
		return nil, fmt.Errorf("console: %w", err)
	}
	d := &door{digest: sha256.Sum256([]byte(password)), sessions: sessions, guesses: newThrottle()}
	return d.admit, nil
}

// A door lets in those who know the password.
type door struct {
	// Digests are compared, since they are of one length whatever was typed.
	digest   [sha256.Size]byte
	sessions sessions
	guesses  *throttle
}

func (d *door) admit(w http.ResponseWriter, r *http.Request) (string, bool) {
	var do string
	if r.Method == http.MethodPost {
		// Not PostFormValue, which would hide a form that cannot be read from the console.
		if r.ParseForm() != nil {
			r.PostForm = nil
		}
		do = r.PostForm.Get("do")
	}
	operator, signedIn := d.sessions.operator(r)
	switch {
	case do == "sign-in":
		d.signIn(w, r)
	case do == "sign-out":
		d.sessions.end(w)
		seeOther(w, place{page: overviewPage}.link())
	case signedIn:
		return operator, true
	case r.Method == http.MethodPost:
		challenge(w, http.StatusUnauthorized, signInForm{Problem: "You are not signed in, so nothing was changed. Sign in and do it again."})
	default:
		challenge(w, http.StatusUnauthorized, signInForm{})
	}
	return "", false
}

func (d *door) signIn(w http.ResponseWriter, r *http.Request) {
	name := strings.TrimSpace(r.PostForm.Get("name"))
	if !isName(name) {
		challenge(w, http.StatusUnprocessableEntity, signInForm{Problem: fmt.Sprintf("Enter your name, in up to %d characters.", longestName)})
		return
	}
	right, wait := d.guesses.try(r.RemoteAddr, func() bool {
		typed := sha256.Sum256([]byte(r.PostForm.Get("password")))
		return subtle.ConstantTimeCompare(typed[:], d.digest[:]) == 1
	})
	switch {
	case wait > 0:
		seconds := int(math.Ceil(wait.Seconds()))
		w.Header().Set("Retry-After", strconv.Itoa(seconds))
		challenge(w, http.StatusTooManyRequests, signInForm{Name: name,
			Problem: fmt.Sprintf("Too many wrong passwords were tried, so this one was not checked. Try again in %d s.", seconds)})
	case !right:
		// Without the name, which may be a password in the wrong field.
		loggerOf(r).Warn("console: wrong password", "from", r.RemoteAddr)
		challenge(w, http.StatusUnauthorized, signInForm{Name: name, Problem: "That is not the password."})
	default:
		loggerOf(r).Info("console: signed in", "operator", name, "from", r.RemoteAddr)
		d.sessions.start(w, r, name, time.Now())
		seeOther(w, "?"+r.URL.Query().Encode())
	}
}

func isName(name string) bool {
	return name != "" && utf8.ValidString(name) && utf8.RuneCountInString(name) <= longestName && !strings.ContainsFunc(name, unicode.IsControl)
}

type signInForm struct {
	Name, Problem string
	Style         template.CSS
}

// challenge shows the sign-in form. Its style is in the page, as no asset is served yet.
func challenge(w http.ResponseWriter, status int, form signInForm) {
	form.Style = template.CSS(baseStyle)
	digest := sha256.Sum256([]byte(baseStyle))
	w.Header().Set(policyHeader, basePolicy+"; style-src 'sha256-"+base64.StdEncoding.EncodeToString(digest[:])+"'")
	if status == http.StatusUnauthorized {
		// A 401 must name a scheme. For one that it does not know, a browser shows the page.
		w.Header().Set("WWW-Authenticate", "Form")
	}
	render(w, status, "sign-in", form)
}
