package redact

import (
	"cmp"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
)

const (
	// longSecret is the length from which a value is unlikely to be a word or a short code.
	longSecret = 16
	// maxLearned bounds the secrets that a Scrubber learns, since each costs a search of the text.
	maxLearned = 32
)

// A Scrubber replaces the secrets in one request and its response with placeholders. Unlike the
// functions for error messages, it leaves everything else as it is, and keeps JSON valid and its types
// unchanged, so that the result can be replayed. It is not safe for concurrent use.
type Scrubber struct {
	// HiddenParams are query parameters that are hidden whatever their names and values are.
	HiddenParams []string
	// Cursors are the fields that paging reads. A number in one is kept even if its name is "token".
	Cursors []string

	secrets []knownSecret // longest first, since one may contain another
	learned int
}

type knownSecret struct {
	*finder
	placeholder string
	// isWord is set for a secret, such as "password", that may also be the name of a field.
	isWord bool
}

// Add makes the Scrubber hide a secret wherever it appears.
func (s *Scrubber) Add(secret string) {
	if secret == "" || IsPlaceholder(secret) || s.knows(secret) {
		return
	}
	isWord := len(secret) < longSecret && !strings.ContainsFunc(secret, func(r rune) bool { return !unicode.IsLetter(r) })
	at, _ := slices.BinarySearchFunc(s.secrets, len(secret), func(k knownSecret, length int) int { return cmp.Compare(length, len(k.secret)) })
	s.secrets = slices.Insert(s.secrets, at, knownSecret{newFinder(secret), Placeholder(secret), isWord})
}

func (s *Scrubber) knows(secret string) bool {
	return slices.ContainsFunc(s.secrets, func(k knownSecret) bool { return k.secret == secret })
}

// Learn is Add for a value that is probably a secret. It ignores one that is short enough to appear
// by chance. The Scrubber itself learns each value that it hides because of its name.
func (s *Scrubber) Learn(value string) {
	if len(value) >= shortSecret && s.learned < maxLearned && !isTime(value) && !HasPlaceholder(value) && !s.knows(value) {
		s.learned++
		s.Add(value)
	}
}

// Learned returns how many secrets have been learned. If it has grown, earlier results may hold one.
func (s *Scrubber) Learned() int { return s.learned }

// Text scrubs text of any format, such as a URL, a header, XML or a message.
func (s *Scrubber) Text(text string) string {
	if isTime(text) {
		return text // a password such as "2024" must not make every date unreadable
	}
	// Hiding by name would cut a secret that contains a delimiter, so that its rest is not found.
	// A word has no delimiter, but replacing it first might remove a name.
	text = s.hideNamedValues(hideTokens(s.hideKnown(text, false)))
	return s.hideKnown(text, true)
}

// hideKnown hides either the secrets that are words, or the others.
func (s *Scrubber) hideKnown(text string, words bool) string {
	for _, k := range s.secrets {
		if k.isWord == words && len(text) >= len(k.secret) {
			text = k.replace(text, k.placeholder, func(neighbor rune) bool {
				return len(k.secret) < shortSecret && (unicode.IsLetter(neighbor) || unicode.IsDigit(neighbor))
			})
		}
	}
	return text
}

// tokenShapes are the secrets that can be recognized without a name. Each has a marker, which is
// much quicker to look for than its pattern. The pattern's group is the secret.
var tokenShapes = []struct {
	marker  string
	pattern func() *regexp.Regexp
}{
	{"eyJ", pattern(`(eyJ[\w-]{8,}\.[\w-]*\.[\w.-]*[\w-])`)}, // a JSON Web Token
	{"earer ", pattern(`[Bb]earer ([\w.~+/-]{16,}=*)`)},
	{"PRIVATE KEY", pattern(`-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----((?:-?[^-])+)`)},
}

func hideTokens(text string) string {
	for _, shape := range tokenShapes {
		if strings.Contains(text, shape.marker) {
			e := editor{text: text}
			for _, at := range shape.pattern().FindAllStringSubmatchIndex(text, -1) {
				e.replace(at[2], at[3], Placeholder(text[at[2]:at[3]]))
			}
			text = e.result()
		}
	}
	return text
}

// Query scrubs the query of a URL, or a form. A parameter without a secret keeps its exact spelling.
func (s *Scrubber) Query(query string) string {
	pairs := strings.Split(query, "&")
	for i, pair := range pairs {
		rawName, rawValue, _ := strings.Cut(pair, "=")
		name, value := unescape(rawName), unescape(rawValue)
		hidden, ok := s.hideParam(name, value)
		if !ok {
			hidden = s.scrubString(value, 0)
		}
		if hidden != value {
			pair = rawName + "=" + url.QueryEscape(hidden)
		}
		pairs[i] = s.hideKnown(rawName, false) + pair[len(rawName):]
	}
	return strings.Join(pairs, "&")
}

// hideParam returns a placeholder for the value of a parameter, if the parameter is to be hidden.
func (s *Scrubber) hideParam(name, value string) (placeholder string, ok bool) {
	if IsSecretParam(name, value) {
		s.Learn(value)
	} else if !slices.Contains(s.HiddenParams, name) {
		return "", false
	}
	return Placeholder(value), true
}

// hideField returns what replaces the value of a field that has the name of a secret. The value may
// be the text of a boolean, a number or a time, and it must still be readable as one.
func (s *Scrubber) hideField(name, value string) string {
	switch {
	case strings.TrimSpace(value) == "", value == "true", value == "false", value == "null", isTime(value):
		return value
	case !isNumber(value):
		s.Learn(value)
		return Placeholder(value)
	case strings.HasSuffix(name, "s"), slices.Contains(s.Cursors, name): // a plural, such as "maxTokens", is a count
		return value
	}
	return "0"
}

// TrimCut removes the end of a text that was cut off, if that end may be the start of a secret.
func (s *Scrubber) TrimCut(text string) string {
	const harmless, longestWord, longestStart = 3, 256, 16 << 10
	end := len(text)
	if i := strings.LastIndexAny(text, " \t\r\n\"',<>&"); i >= 0 && end-i <= longestWord {
		end = i + 1
	}
	for _, k := range s.secrets {
		for n := min(len(k.secret), len(text), longestStart); n > max(harmless, len(text)-end); n-- {
			if strings.HasSuffix(text, k.secret[:n]) {
				end = len(text) - n
			}
		}
	}
	return text[:end]
}

func unescape(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}

func isNumber(text string) bool {
	const longest = 24 // a longer run of digits is a key
	return len(text) <= longest && strings.ContainsAny(text, "0123456789") && strings.Trim(text, "0123456789.+-") == ""
}

// isTime reports whether text is a date or a time in the style of RFC 3339 or of OData version 2.
func isTime(text string) bool {
	const longest = len(time.RFC3339Nano)
	if milliseconds, ok := strings.CutPrefix(text, "/Date("); ok {
		return isNumber(strings.TrimSuffix(milliseconds, ")/"))
	}
	return len(text) >= len(time.DateOnly) && len(text) <= longest && text[4] == '-' && text[7] == '-' &&
		strings.Trim(text, "0123456789-+:.TZ ") == ""
}
