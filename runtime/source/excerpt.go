package source

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/sturdy/sturdy/internal/redact"
	"github.com/sturdy/sturdy/runtime/internal/signin"
	"github.com/sturdy/sturdy/runtime/wire"
)

const (
	excerptRunes = 300
	// excerptWindow is how much of a body is searched for secrets. It is far more than
	// is shown, so that a secret which straddles the end of the excerpt is still found.
	excerptWindow = 16 << 10
)

// excerpt returns the start of an error's body on one line, since that is where a
// source says what is wrong. For an HTML page it returns nothing.
func (c *call) excerpt(body []byte) string {
	text := string(body[:min(len(body), excerptWindow)])
	if isHTMLPage(contentType(c.Response), body, false) || strings.ContainsRune(text, 0) {
		return ""
	}
	text = strings.Join(strings.FieldsFunc(c.withoutOwnSecrets(text), func(r rune) bool {
		return unicode.IsSpace(r) || !unicode.IsGraphic(r) || r == utf8.RuneError
	}), " ")
	if runes := []rune(text); len(runes) > excerptRunes {
		return redact.Named(string(runes[:excerptRunes])) + "…"
	}
	return redact.Named(text)
}

// addBody gives a decoding error the start of the body, which often explains more than the
// mismatches do, and removes secrets from the values that the error quotes.
func (c *call) addBody(e *wire.DecodeError) {
	if c.Response != nil {
		e.Body = c.excerpt(c.startOfData())
	}
	for i := range e.Mismatches {
		m := &e.Mismatches[i]
		if m.Excerpt = c.withoutSecrets(redact.Data(m.Excerpt)); m.Excerpt != "" && redact.IsSecretName(m.Path) {
			m.Excerpt = redact.Hidden
		}
		e.Excerpt = e.Mismatches[0].Excerpt
	}
}

// startOfData returns the start of a success's body without secrets. Unlike the body of an error,
// it is the source's data, which may hold other people's secrets too.
func (c *call) startOfData() []byte {
	return []byte(redact.Data(c.withoutOwnSecrets(string(c.Body[:min(len(c.Body), excerptWindow)]))))
}

// withoutSecrets also hides values with names such as "token", which may have come from the params.
func (c *call) withoutSecrets(text string) string { return redact.Named(c.withoutOwnSecrets(text)) }

// withoutOwnSecrets hides the request's credentials in text from the source, which
// may repeat a rejected token or the whole URL.
func (c *call) withoutOwnSecrets(text string) string {
	secrets := c.conn.auth.Secrets(c.signer)
	if c.request == nil { // a list can fail before its first request is built
		return redact.Secrets(text, secrets, nil)
	}
	// Any header or query value of the connection may be a secret too.
	possible := []string{c.request.Header.Get("Authorization"), c.request.Header.Get("Cookie")}
	if c.conn.keepCookies && c.jar != (signin.Jar{}) {
		for _, cookie := range c.jar.Cookies(c.request.URL) {
			possible = append(possible, cookie.Value)
		}
	}
	for _, set := range []map[string][]string{c.conn.header, c.options.header, c.base.Query()} {
		for _, values := range set {
			possible = append(possible, values...)
		}
	}
	for name, values := range c.base.Query() {
		if slices.ContainsFunc([]string{"key", "token", "secret", "pass", "code", "sig"}, func(word string) bool { return strings.Contains(strings.ToLower(name), word) }) {
			secrets = append(secrets, values...)
		}
	}
	return redact.Secrets(text, secrets, possible)
}
