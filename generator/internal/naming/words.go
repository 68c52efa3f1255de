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

// maxName keeps a name made from a sentence readable. A name longer than this many bytes gains no
// more words, and a word is cut to this many letters.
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

var punctuationWords = map[rune]string{
	'+': "Plus", '-': "Minus", '<': "Less", '>': "Greater", '=': "Equal", '!': "Not", '%': "Percent", '*': "Star",
	'@': "At", '$': "Dollar", '#': "Hash", '&': "And", '|': "Pipe", '/': "Slash", '\\': "Backslash", '.': "Dot",
	',': "Comma", ':': "Colon", ';': "Semicolon", '?': "Question", '~': "Tilde", '^': "Caret", '_': "Underscore",
	'\'': "Quote", '"': "DoubleQuote", '`': "Backtick", ' ': "Space", '\t': "Tab", '\n': "Newline", '\r': "Return",
	'(': "Open", ')': "Close", '[': "OpenBracket", ']': "CloseBracket", '{': "OpenBrace", '}': "CloseBrace", '°': "Degree",
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

// words splits text at punctuation and at changes of case, and capitalizes each word as Go does.
// With keepPunctuation, punctuation other than separators becomes words too, so "@id" is At, ID.
func words(text string, keepPunctuation bool) []string {
	runes := []rune(norm.NFC.String(text))
	// In text that has lower case too, a word in capitals is an abbreviation and stays as it is.
	allCaps := !strings.ContainsFunc(text, unicode.IsLower)
	var out []string
	for i := 0; i < len(runes); {
		if !isWordRune(runes[i]) {
			if word := punctuationWord(runes, i, keepPunctuation); word != "" {
				out = append(out, word)
			}
			i++
			continue
		}
		end := i + 1
		for end < len(runes) && (isWordRune(runes[end]) || unicode.IsMark(runes[end])) {
			end++
		}
		out = append(out, camelWords(runes[i:end], allCaps)...)
		i = end
	}
	return out
}

func punctuationWord(runes []rune, i int, keepPunctuation bool) string {
	r := runes[i]
	before, after := i > 0 && isWordRune(runes[i-1]), i+1 < len(runes) && isWordRune(runes[i+1])
	digitAfter := after && unicode.IsDigit(runes[i+1])
	switch {
	case r == '.' && digitAfter && before && unicode.IsDigit(runes[i-1]):
		return "_" // 1.5 is not 15
	case i == 0 && digitAfter && (r == '-' || r == '+'):
	case r == '/' && after && i > 0 && runes[i-1] == ' ': // the start of a path
		return ""
	case !keepPunctuation, before && after && strings.ContainsRune("_-. /:", r), r == ' ' && len(runes) > 1:
		return ""
	}
	if word := punctuationWords[r]; word != "" {
		return word
	}
	return fmt.Sprintf("U%04X", r)
}

// camelWords splits a run of letters and digits: getHTTPUrls is get, HTTP, Urls.
func camelWords(run []rune, allCaps bool) []string {
	run = slices.DeleteFunc(slices.Clone(run), unicode.IsMark) // Go identifiers cannot hold combining marks
	var out []string
	start := 0
	for i := 1; i <= len(run); i++ {
		if i < len(run) && !startsWord(run, i) {
			continue
		}
		out = append(out, capitalize(string(run[start:min(i, start+maxName)]), allCaps))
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

func capitalize(word string, allCaps bool) string {
	lower := strings.ToLower(word)
	if known := initialisms[lower]; known != "" {
		return known
	}
	if stem := strings.TrimRight(lower, "0123456789"); initialisms[stem] != "" {
		return initialisms[stem] + lower[len(stem):]
	}
	if allCaps {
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

// exported prefixes X to a name that starts with a digit, or in a script that has no capitals.
func exported(name string) string {
	if !token.IsExported(name) {
		return "X" + name
	}
	return name
}

// FileWord converts text for a file name: lower case, so that no two names differ only in case, and
// without underscores or dots, so that it never implies a test or a build constraint.
func FileWord(text string) string {
	var kept []string
	size := 0
	for _, word := range words(strings.NewReplacer("OData", "Odata", "OAuth", "Oauth").Replace(text), false) {
		word = strings.Map(func(r rune) rune {
			if r < utf8.RuneSelf && isWordRune(r) {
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

// Package makes a package name from a directory's name, or returns "" if that is not possible.
func Package(dir string) string {
	name := strings.ReplaceAll(FileWord(dir), "-", "")
	if name != "" && !ValidPackage(name) {
		return "api" + name
	}
	return name
}

// ValidPackage reports whether a client can be imported under the name.
func ValidPackage(name string) bool {
	return token.IsIdentifier(name) && !slices.Contains([]string{"_", "main", "init", "documentation"}, name) &&
		!strings.HasSuffix(name, "_test")
}
