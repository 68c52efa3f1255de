package source

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sturdy/sturdy/runtime/internal/redact"
	"github.com/sturdy/sturdy/runtime/internal/signin"
)

const (
	excerptRunes = 300
	// excerptWindow is how much of a body is searched for secrets. It is far more than
	// is shown, so that a secret which the cut would halve is still found whole.
	excerptWindow = 16 << 10
)

// excerpt returns the start of an error's body on one line, since that is where a
// source says what is wrong. Of a web page it returns nothing.
func (k *call) excerpt(body []byte) string {
	text := string(body[:min(len(body), excerptWindow)])
	if isPage(contentType(k.Response), body, false) || strings.ContainsRune(text, 0) {
		return ""
	}
	text = strings.Join(strings.FieldsFunc(k.withoutOwnSecrets(text), func(r rune) bool {
		return unicode.IsSpace(r) || !unicode.IsGraphic(r) || r == utf8.RuneError
	}), " ")
	if runes := []rune(text); len(runes) > excerptRunes {
		return redact.Named(string(runes[:excerptRunes])) + "…"
	}
	return redact.Named(text)
}

// withoutSecrets also finds those that the caller put into the params, by their names.
func (k *call) withoutSecrets(text string) string { return redact.Named(k.withoutOwnSecrets(text)) }

// withoutOwnSecrets hides the request's credentials in text from the source, which
// may repeat a rejected token or the whole URL.
func (k *call) withoutOwnSecrets(text string) string {
	secrets := k.conn.signIn.Secrets(k.signer)
	// Any header or query value of the connection's may be one too, but not a short
	// one such as a language or a client number.
	const shortest = 8
	guesses := []string{k.request.Header.Get("Authorization"), k.request.Header.Get("Cookie")}
	if k.conn.keepCookies && k.jar != (signin.Jar{}) {
		for _, cookie := range k.jar.Cookies(k.request.URL) {
			guesses = append(guesses, cookie.Value)
		}
	}
	for _, set := range []map[string][]string{k.conn.header, k.options.header, k.base.Query()} {
		for _, values := range set {
			guesses = append(guesses, values...)
		}
	}
	for name, values := range k.base.Query() {
		if slices.ContainsFunc([]string{"key", "token", "secret", "pass", "code", "sig"}, func(word string) bool { return strings.Contains(strings.ToLower(name), word) }) {
			secrets = append(secrets, values...)
		}
	}
	for _, guess := range slices.Concat(guesses, secrets) {
		for _, part := range append(strings.FieldsFunc(guess, func(r rune) bool { return r == ' ' || r == ';' || r == '=' }), guess) {
			if len(part) >= shortest {
				secrets = append(secrets, part)
			}
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range secrets {
		text = redact.Secret(text, secret, len(secret) < shortest)
	}
	return text
}
