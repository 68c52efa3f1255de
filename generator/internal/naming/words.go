package naming

import (
	"fmt"
	"go/token"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxName keeps a name made from a sentence readable: past so many bytes it gains
// no further word. It is also the most letters that one word keeps.
const maxName = 120

// initialisms maps a word in lower case to the way Go spells it.
var initialisms = func() map[string]string {
	m := map[string]string{}
	for word := range strings.FieldsSeq(`ACL API ASCII CPU CSS CSV DNS EOF GPG GUID HTML HTTP HTTPS ID IP JSON JSONL JWT
		MD5 NDJSON OAuth OData OK PDF PNG QPS RAM RPC SHA SLA SMS SMTP SQL SSH SSL SSO TCP TLS TTL UDP UI UID URI URL UTC
		UTF UUID VM XML XSRF XSS YAML CSRF ETag IPv4 IPv6`) {
		m[strings.ToLower(word)] = word
	}
	for word := range strings.FieldsSeq("ACL API CPU GUID ID IP UID URI URL UUID VM") {
		m[strings.ToLower(word)+"s"] = word + "s"
	}
	return m
}()

var symbolWords = map[rune]string{
	'+': "Plus", '-': "Minus", '<': "Less", '>': "Greater", '=': "Equal", '!': "Not", '%': "Percent", '*': "Star",
	'@': "At", '$': "Dollar", '#': "Hash", '&': "And", '|': "Pipe", '/': "Slash", '\\': "Backslash", '.': "Dot",
	',': "Comma", ':': "Colon", ';': "Semicolon", '?': "Question", '~': "Tilde", '^': "Caret", '_': "Underscore",
	'\'': "Quote", '"': "DoubleQuote", '`': "Backtick", ' ': "Space", '\t': "Tab", '\n': "Newline", '\r': "Return",
	'(': "Open", ')': "Close", '[': "OpenBracket", ']': "CloseBracket", '{': "OpenBrace", '}': "CloseBrace", '°': "Degree",
}

func inWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// words splits text at punctuation and at changes of case, and spells each word
// as Go does. With symbols set, punctuation that is more than a separator becomes
// words too: that tells "+1" from "-1", and "@id" from "id".
func words(text string, symbols bool) []string {
	runes := []rune(norm.NFC.String(text))
	// Capitals in SCREAMING_CASE say nothing, but elsewhere they mark an abbreviation.
	screaming := !strings.ContainsFunc(text, unicode.IsLower)
	var out []string
	for i := 0; i < len(runes); {
		if !inWord(runes[i]) {
			if word := symbolWord(runes, i, symbols); word != "" {
				out = append(out, word)
			}
			i++
			continue
		}
		end := i + 1
		for end < len(runes) && (inWord(runes[end]) || unicode.IsMark(runes[end])) {
			end++
		}
		out = append(out, camelWords(runes[i:end], screaming)...)
		i = end
	}
	return out
}

func symbolWord(runes []rune, i int, symbols bool) string {
	r := runes[i]
	before, after := i > 0 && inWord(runes[i-1]), i+1 < len(runes) && inWord(runes[i+1])
	digitAfter := after && unicode.IsDigit(runes[i+1])
	switch {
	case r == '.' && digitAfter && before && unicode.IsDigit(runes[i-1]):
		return "_" // 1.5 is not 15
	case i == 0 && digitAfter && (r == '-' || r == '+'):
	case r == '/' && after && i > 0 && runes[i-1] == ' ': // the start of a path
		return ""
	case !symbols, before && after && strings.ContainsRune("_-. /:", r), r == ' ' && len(runes) > 1:
		return ""
	}
	if word := symbolWords[r]; word != "" {
		return word
	}
	return fmt.Sprintf("U%04X", r)
}

// camelWords splits a run of letters and digits: getHTTPUrls is get, HTTP, Urls.
func camelWords(run []rune, screaming bool) []string {
	run = slices.DeleteFunc(slices.Clone(run), unicode.IsMark) // Go allows none in a name
	var out []string
	start := 0
	for i := 1; i <= len(run); i++ {
		if i < len(run) && !startsWord(run, i) {
			continue
		}
		out = append(out, spell(string(run[start:min(i, start+maxName)]), screaming))
		start = i
	}
	return out
}

func startsWord(run []rune, i int) bool {
	if !unicode.IsUpper(run[i]) {
		return false
	}
	if !unicode.IsUpper(run[i-1]) {
		return true
	}
	lowerNext := i+1 < len(run) && unicode.IsLower(run[i+1])
	plural := lowerNext && run[i+1] == 's' && (i+2 == len(run) || !unicode.IsLower(run[i+2])) // IDs
	return lowerNext && !plural
}

func spell(word string, screaming bool) string {
	lower := strings.ToLower(word)
	if known := initialisms[lower]; known != "" {
		return known
	}
	if stem := strings.TrimRight(lower, "0123456789"); initialisms[stem] != "" {
		return initialisms[stem] + lower[len(stem):]
	}
	if screaming {
		word = lower
	}
	first, size := utf8.DecodeRuneInString(word)
	return string(unicode.ToUpper(first)) + word[size:]
}

// join appends words to a name without stutter: Tag and "tag type" give TagType.
func join(name string, more []string) string {
	for n := min(len(more)-1, 8); n > 0 && name != ""; n-- {
		if strings.HasSuffix(name, strings.Join(more[:n], "")) && unicode.IsLetter([]rune(more[n])[0]) {
			more = more[n:]
			break
		}
	}
	for _, word := range more {
		if len(name) > maxName {
			break
		}
		name += word
	}
	return name
}

// exported makes a name start with a capital, which digits and many scripts lack.
func exported(name string) string {
	if !token.IsExported(name) {
		return "X" + name
	}
	return name
}

// FileWord spells text for a file name: in lower case, so that no two differ only
// in case, and without underscores or dots, so that none reads as a test or as a
// build constraint.
func FileWord(text string) string {
	var kept []string
	size := 0
	for _, word := range words(strings.NewReplacer("OData", "Odata", "OAuth", "Oauth").Replace(text), false) {
		word = strings.Map(func(r rune) rune {
			if r < utf8.RuneSelf && inWord(r) {
				return unicode.ToLower(r)
			}
			return -1
		}, norm.NFD.String(word))
		if size += len(word) + 1; word != "" && size <= 64 {
			kept = append(kept, word)
		}
	}
	return strings.Join(kept, "-")
}

// Package makes a package name from a folder's name, or returns "" if there is none in it.
func Package(folder string) string {
	name := strings.ReplaceAll(FileWord(folder), "-", "")
	if name != "" && !ValidPackage(name) {
		return "api" + name
	}
	return name
}

// ValidPackage reports whether a client can be imported under the name.
func ValidPackage(name string) bool {
	return token.IsIdentifier(name) && name != "_" && name != "main" && name != "init" && name != "documentation" && !strings.HasSuffix(name, "_test")
}
