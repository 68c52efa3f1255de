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
	return newFinder(secret).replace(text, Hidden, func(neighbor rune) bool { return wholeWord && unicode.IsLetter(neighbor) })
}

// A finder finds one secret, however it is escaped.
type finder struct {
	secret string
	// longestRun is the longest part that no escaping changes. Text without it needs no search.
	longestRun string
	spelled    *regexp.Regexp // compiled on first use
}

func newFinder(secret string) *finder {
	runs := append(strings.FieldsFunc(secret, mayBeEscaped), "")
	return &finder{secret: secret, longestRun: slices.MaxFunc(runs, func(a, b string) int { return cmp.Compare(len(a), len(b)) })}
}

// replace skips each match that has a neighboring character for which continuesWord is true.
func (f *finder) replace(text, replacement string, continuesWord func(rune) bool) string {
	if f.secret == "" || !strings.Contains(text, f.longestRun) {
		return text
	}
	if f.spelled == nil {
		f.spelled = regexp.MustCompile(patternOf(f.secret))
	}
	isLong := len(f.secret) > longestSpelled
	if isLong {
		text = strings.ReplaceAll(text, f.secret, replacement)
	}
	e := editor{text: text}
	for _, at := range f.spelled.FindAllStringIndex(text, -1) {
		before, _ := utf8.DecodeLastRuneInString(text[:at[0]])
		after, _ := utf8.DecodeRuneInString(text[at[1]:])
		// Escaping makes text longer, so a match of the same length only shares a long secret's ends.
		isOther := isLong && at[1]-at[0] <= len(f.secret)
		if !isOther && !continuesWord(before) && !continuesWord(after) {
			e.replace(at[0], at[1], replacement)
		}
	}
	return e.result()
}

// longestSpelled bounds the size of a pattern, since a server chooses the length of a cookie or a token.
const longestSpelled = 256

// patternOf matches a secret in any spelling. It matches a long secret by its two ends.
func patternOf(secret string) string {
	if len(secret) > longestSpelled {
		const end = longestSpelled / 4
		return patternOf(strings.ToValidUTF8(secret[:end], "")) + `[^\s"<>]*?` + patternOf(strings.ToValidUTF8(secret[len(secret)-end:], ""))
	}
	var spelled strings.Builder
	for char := range strings.SplitSeq(secret, "") {
		spelled.WriteString(spellings(char))
	}
	return spelled.String()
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
func Named(text string) string {
	folded := strings.ToLower(strings.ToUpper(text))
	if !slices.ContainsFunc(namedWords, func(word string) bool { return strings.Contains(folded, word) }) {
		return text
	}
	return named().ReplaceAllString(text, "$1$2$3$4"+Hidden)
}

// Each match of named has one of these words. Looking for them is many times faster than the pattern.
var namedWords = []string{"passw", "pwd", "secret", "token", "apikey", "api-key", "api_key", "authorization", "cookie"}

const (
	secretName = `(?:passw(?:or)?d|pwd|secret|token|api[-_]?key)`
	// afterName follows a name in a request, in JSON, or in a printed http.Header.
	afterName = `["\\]*\s*:\s*(?:\[\]string\{)?[\["\\]*`
)

var named = pattern(`(?i)(` + secretName + `\\?"\s*:\s*(?:\[\]string\{|\[)?\\?")(?:[^"\\]|\\.)+` +
	`|(` + secretName + `(?:[=:>]|%3D|&quot;:\s*&quot;))[^&\s"\\<]+` +
	`|(authorization` + afterName + `(?:bearer|basic|negotiate|ntlm|splunk|token) )[^\s"\\\]]+` +
	`|(cookie` + afterName + `)[^\s"=]+=[^\r\n"\\\]]*`)
