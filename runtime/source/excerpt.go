package source

import (
	"cmp"
	"encoding/json"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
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
	if strings.Contains(k.contentType(), "html") || strings.ContainsRune(text, 0) {
		return ""
	}
	text = strings.Join(strings.FieldsFunc(k.withoutSecrets(text), func(r rune) bool {
		return unicode.IsSpace(r) || !unicode.IsGraphic(r) || r == utf8.RuneError
	}), " ")
	if runes := []rune(text); len(runes) > excerptRunes {
		return string(runes[:excerptRunes]) + "…"
	}
	return text
}

// withoutSecrets hides the request's credentials in text from the source, which
// may repeat a rejected token or the whole URL.
func (k *call) withoutSecrets(text string) string {
	secrets := k.conn.signIn.Secrets(k.signer)
	// Any header or query value of the connection's may be one too, but not a short
	// one such as a language or a client number.
	const shortest = 8
	guesses := []string{k.request.Header.Get("Authorization"), k.request.Header.Get("Cookie")}
	for _, set := range []map[string][]string{k.conn.header, k.options.header, k.conn.base.Query()} {
		for _, values := range set {
			guesses = append(guesses, values...)
		}
	}
	for name, values := range k.conn.base.Query() {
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
	var forms []string
	for _, secret := range secrets {
		if secret == "" {
			continue
		}
		forms = append(forms, url.QueryEscape(secret), url.PathEscape(secret), html.EscapeString(secret))
		// Encoders of JSON differ in what they escape.
		escaped, _ := json.Marshal(secret) // a string always encodes
		for _, form := range []string{string(escaped), strconv.Quote(secret)} {
			form = form[1 : len(form)-1]
			forms = append(forms, form, strings.ReplaceAll(form, "/", `\/`))
		}
		forms = append(forms, secret)
	}
	for _, form := range forms {
		text = hide(text, form, len(form) < shortest)
	}
	return namedSecret().ReplaceAllString(text, "${1}[hidden]")
}

// namedSecret finds a secret that the caller put into the params, by its name.
var namedSecret = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)((?:passw(?:or)?d|secret|token|api_?key)(?:=|\\?"\s*:\s*\\?"))[^&\s"\\]+`)
})

// hide replaces a secret. A short one, which is part of many words by chance, is
// hidden only where it stands alone.
func hide(text, secret string, alone bool) string {
	pieces := strings.Split(text, secret)
	var b strings.Builder
	for i, piece := range pieces {
		if i > 0 {
			before, _ := utf8.DecodeLastRuneInString(pieces[i-1])
			after, _ := utf8.DecodeRuneInString(piece)
			if alone && (unicode.IsLetter(before) || unicode.IsLetter(after)) {
				b.WriteString(secret)
			} else {
				b.WriteString("[hidden]")
			}
		}
		b.WriteString(piece)
	}
	return b.String()
}
