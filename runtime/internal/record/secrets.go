package record

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/sturdy/sturdy/internal/redact"
)

// shortestGuess is the least length of a value that is hidden everywhere though it may be no secret. A
// shorter one, such as "en-US", appears in data by chance.
const shortestGuess = 8

// shortestKey is the length from which a word may be a key whatever its name is. A date, such as an API's
// version, is shorter.
const shortestKey = 16

var (
	// settingsCookie matches a value such as "sap-client=100". It is no secret, and links contain it too.
	settingsCookie = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:[a-z][a-z_-]*=\w{1,7}&?)+$`) })
	// keyName matches a name that hints at a credential.
	keyName = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)auth|key|code|sig|pass|secret|token|ticket|session`)
	})
)

// newScrubber returns a scrubber that knows every credential and cookie of the exchange, since a server
// may repeat any of them anywhere.
func (x *Exchange) newScrubber() *redact.Scrubber {
	s := &redact.Scrubber{HiddenParams: x.call.HiddenParams, Cursors: x.call.Cursors}
	cookies := x.cookieValues()
	isSetting := func(value string) bool { return slices.Contains(cookies, value) && settingsCookie().MatchString(value) }
	for _, secret := range x.call.Secrets {
		if !isSetting(secret) {
			s.Add(secret)
		}
	}
	password, _ := x.url.User.Password()
	s.Add(password)
	for _, name := range [...]string{"Authorization", "Proxy-Authorization"} {
		addAuthorization(s, x.header.Get(name))
	}
	for _, value := range cookies {
		if len(value) >= shortestGuess && !isSetting(value) {
			s.Add(value)
			s.Add(unescape(value))
		}
	}
	for name, values := range x.call.PossibleSecrets {
		if !isPublicHeader(name) {
			addPossible(s, name, strings.Join(values, " "))
		}
	}
	return s
}

// cookieValues returns the values of the cookies that the request sends and the response sets.
func (x *Exchange) cookieValues() (values []string) {
	// A server could otherwise make each of thousands of cookies cost a search of its body.
	const maxCookies = 200
	add := func(cookie string) {
		if _, value, _ := strings.Cut(cookie, "="); len(values) < maxCookies {
			values = append(values, strings.Trim(value, `" `))
		}
	}
	for _, line := range x.header.Values("Cookie") {
		for cookie := range strings.SplitSeq(line, ";") {
			add(cookie)
		}
	}
	if x.response != nil {
		for _, line := range x.response.Header.Values("Set-Cookie") {
			cookie, _, _ := strings.Cut(line, ";")
			add(cookie)
		}
	}
	return values
}

func addPossible(s *redact.Scrubber, name, value string) {
	for word := range strings.FieldsFuncSeq(value, func(r rune) bool { return r == ' ' || r == ',' || r == ';' }) {
		if len(word) >= shortestKey || len(word) >= shortestGuess && keyName().MatchString(name) {
			s.Add(word)
		}
	}
}

func addAuthorization(s *redact.Scrubber, value string) {
	s.Add(value[strings.LastIndexByte(value, ' ')+1:])
	user, password, _ := (&http.Request{Header: http.Header{"Authorization": {value}}}).BasicAuth()
	s.Add(password)
	// Some APIs take their key as the user name, with no password or a dummy such as "X".
	if len(password) <= 1 || len(user) >= shortestKey && !strings.ContainsAny(user, `@\`) {
		s.Add(user)
	}
}
