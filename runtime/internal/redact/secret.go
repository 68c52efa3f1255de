package redact

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

// shortSecret is the length below which a value, such as "en" or "100", turns up in text by chance.
const shortSecret = 8

// Secrets hides the known secrets in text, however JSON, XML or a URL has escaped them. It also
// hides the possible ones, such as a request's headers, unless they are short. A value such as
// "Bearer abc" or "a=1; b=2" is looked for both whole and in parts.
func Secrets(text string, known, possible []string) string {
	secrets := slices.Clone(known)
	for _, value := range slices.Concat(possible, known) {
		parts := append(strings.FieldsFunc(value, func(r rune) bool { return r == ' ' || r == ';' || r == '=' }), value)
		secrets = append(secrets, slices.DeleteFunc(parts, func(part string) bool { return len(part) < shortSecret })...)
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range secrets {
		text = Secret(text, secret, len(secret) < shortSecret)
	}
	return text
}

// Secret hides one secret. With wholeWord it does so only where no letter is next to it.
func Secret(text, secret string, wholeWord bool) string {
	runs := append(strings.FieldsFunc(secret, mayBeEscaped), "")
	if secret == "" || !strings.Contains(text, slices.MaxFunc(runs, func(a, b string) int { return cmp.Compare(len(a), len(b)) })) {
		return text
	}
	var spelled, hidden strings.Builder
	for char := range strings.SplitSeq(secret, "") {
		spelled.WriteString(spellings(char))
	}
	done := 0
	for _, at := range regexp.MustCompile(spelled.String()).FindAllStringIndex(text, -1) {
		before, _ := utf8.DecodeLastRuneInString(text[:at[0]])
		after, _ := utf8.DecodeRuneInString(text[at[1]:])
		if !wholeWord || !unicode.IsLetter(before) && !unicode.IsLetter(after) {
			hidden.WriteString(text[done:at[0]] + Hidden)
			done = at[1]
		}
	}
	return hidden.String() + text[done:]
}

func mayBeEscaped(r rune) bool {
	return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

// spellings returns a pattern for one character, which may have been escaped twice.
func spellings(char string) string {
	r, _ := utf8.DecodeRuneInString(char)
	if !mayBeEscaped(r) {
		return string(r)
	}
	var units, bytes string
	for _, unit := range utf16.AppendRune(nil, r) {
		units += fmt.Sprintf(`\\+u%04x`, unit)
	}
	for _, b := range []byte(char) {
		bytes += fmt.Sprintf(`%%(?:25)?%02x`, b)
	}
	forms := fmt.Sprintf(`%s|%s|&(?:amp;)?(?:#0*%d|#x0*%[3]x|[a-z]+);`, units, bytes, r)
	if r == ' ' || r == '+' {
		forms += `|[+ ]` // a form encodes a space as a plus sign
	} else if unicode.IsControl(r) {
		forms += `|\\+[bfnrt]`
	}
	return fmt.Sprintf(`(?:(?i:%s)|\\*\x{%x})`, forms, r)
}

// Named hides the values of names such as "password" and "token" in a query, in JSON, or in a header.
func Named(text string) string { return named().ReplaceAllString(text, "$1$2$3$4"+Hidden) }

const (
	secretName = `(?:passw(?:or)?d|pwd|secret|token|api[-_]?key)`
	// afterName follows a name in a request, in JSON, or in a printed http.Header.
	afterName = `["\\]*\s*:\s*(?:\[\]string\{)?[\["\\]*`
)

var named = pattern(`(?i)(` + secretName + `\\?"\s*:\s*(?:\[\]string\{|\[)?\\?")(?:[^"\\]|\\.)+` +
	`|(` + secretName + `(?:[=:>]|%3D|&quot;:\s*&quot;))[^&\s"\\<]+` +
	`|(authorization` + afterName + `(?:bearer|basic|negotiate|ntlm|splunk|token) )[^\s"\\\]]+` +
	`|(cookie` + afterName + `)[^\s"=]+=[^\r\n"\\\]]*`)
