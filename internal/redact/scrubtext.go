package redact

import (
	"slices"
	"strings"
)

// A textScan finds named secrets in text of an unknown format. It knows these forms:
//
//	https://user:password@host/path?token=value
//	password=value;  password="value"  password: value  "password": "value"
//	<password>value</password>  <input name="password" value="value">
//
// Each of its methods takes the index of a separator, and returns the index at which to go on.
type textScan struct {
	*Scrubber
	editor
	// secretTag is the name of the tag that is open, if that is the name of a secret.
	secretTag string
	// hasSecretLabel is set once an attribute of the open tag has named a secret.
	hasSecretLabel bool
}

func (s *Scrubber) hideNamedValues(text string) string {
	t := textScan{Scrubber: s, editor: editor{text: text}}
	for i := 0; i < len(text); {
		switch rest := text[i:]; {
		case rest[0] == '=':
			i = t.afterEquals(i)
		case rest[0] == ':' && strings.HasPrefix(rest, "://"):
			i = t.userinfo(i)
		case rest[0] == ':':
			i = t.afterColon(i)
		case rest[0] == '%' && (strings.HasPrefix(rest, "%3D") || strings.HasPrefix(rest, "%3d")):
			i = t.afterEscapedEquals(i)
		case rest[0] == '<':
			i = t.tagStart(i)
		case rest[0] == '>':
			i = t.tagEnd(i)
		default:
			i++
		}
	}
	return t.result()
}

func isNameByte(c byte) bool {
	return 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || strings.IndexByte("_-.$%[]", c) >= 0
}

// nameBefore returns the name in front of a separator, and the text in front of that name.
func (t *textScan) nameBefore(separator int) (name, before string) {
	text := t.text[max(0, separator-2*longestName):separator]
	text = strings.TrimRight(strings.TrimSuffix(text, "&quot;"), ` "'\`)
	start := len(text)
	for start > 0 && isNameByte(text[start-1]) {
		start--
	}
	return text[start:], text[:start]
}

// endOf returns the index of the first of the delimiters from start on, or the text's length.
func (t *textScan) endOf(start int, delimiters string) int {
	if n := strings.IndexAny(t.text[start:], delimiters); n >= 0 {
		return start + n
	}
	return len(t.text)
}

// valueAt returns the bounds of a value, which ends with its quotes or else at one of the delimiters.
func (t *textScan) valueAt(at int, delimiters string) (start, end int) {
	start = len(t.text) - len(strings.TrimLeft(t.text[at:], " \t"))
	for _, quote := range [...]string{`"`, `'`, `\"`, "&quot;"} {
		if !strings.HasPrefix(t.text[start:], quote) {
			continue
		}
		start += len(quote)
		for end = start; end < len(t.text) && t.text[end] != '\n' && !strings.HasPrefix(t.text[end:], quote); end++ {
			if t.text[end] == '\\' {
				end++
			}
		}
		return start, min(end, len(t.text))
	}
	return start, t.endOf(start, delimiters)
}

func (t *textScan) hideValue(name string, start, end int) (next int) {
	t.replace(start, end, t.hideField(name, t.text[start:end]))
	return end
}

const paramDelimiters = "&#\"<>\\ \t\r\n"

func (t *textScan) afterEquals(i int) int {
	name, before := t.nameBefore(i)
	switch {
	case name == "":
	case strings.EqualFold(name, "jsessionid"): // Java puts it at the end of the path
		return t.hideValue(name, i+1, t.endOf(i+1, "?;'"+paramDelimiters))
	case endsWithAny(before, []string{"?", "&", "#", "&amp;"}):
		return t.param(unescape(name), i+1, "&")
	case IsSecretName(name), isLabeled(name) && (t.hasSecretLabel || t.secretTag != ""):
		start, end := t.valueAt(i+1, ";\"<> \t\r\n")
		return t.hideValue(name, start, end)
	case isLabel(name):
		label := strings.TrimLeft(t.text[i+1:min(i+longestName, len(t.text))], `"'`)
		if end := strings.IndexAny(label, `"' >`); end >= 0 && IsSecretName(label[:end]) {
			t.hasSecretLabel = true
		}
	}
	return i + 1
}

// afterEscapedEquals handles a URL that is the value of another URL's parameter.
func (t *textScan) afterEscapedEquals(i int) int {
	name, _ := t.nameBefore(i)
	name = unescape(name)
	return t.param(name[strings.LastIndexAny(name, "?&")+1:], i+len("%3D"), "%26")
}

// param hides the value of a URL's parameter if it is a secret.
func (t *textScan) param(name string, start int, ampersand string) (next int) {
	// Looking for the end of every value would take quadratic time, since the scan goes on inside it.
	if !slices.Contains(t.HiddenParams, name) && !IsSecretParam(name, t.text[start:]) {
		return start
	}
	end := start
	for end < len(t.text) && strings.IndexByte(paramDelimiters, t.text[end]) < 0 && !strings.HasPrefix(t.text[end:], ampersand) {
		end++
	}
	if placeholder, ok := t.hideParam(name, unescape(t.text[start:end])); ok {
		t.replace(start, end, placeholder)
	}
	return end
}

func (t *textScan) afterColon(i int) int {
	// A colon with no space or quote next to it is part of a name or a time, as in urn:token:1.
	isSeparator := i+1 < len(t.text) && strings.IndexByte(" \t\"'\\&[", t.text[i+1]) >= 0 || i > 0 && t.text[i-1] == '"'
	if !isSeparator {
		return i + 1
	}
	name, before := t.nameBefore(i)
	if !IsSecretName(name) {
		return i + 1
	}
	delimiters := ",}]\"< \t\r\n"
	// The value of a header, or of a line in a configuration file, may hold spaces.
	if strings.HasSuffix(strings.TrimRight(before, " \t"), "\n") || endsWithAny(plainName(name), []string{"authorization", "cookie"}) {
		delimiters = "]\"<\r\n"
	}
	at := len(t.text) - len(strings.TrimLeft(t.text[i+1:], " \t["))
	if strings.HasPrefix(t.text[at:], "{") {
		return at
	}
	start, end := t.valueAt(at, delimiters)
	return t.hideValue(name, start, end)
}

func (t *textScan) userinfo(i int) int {
	start := i + len("://")
	if length := strings.LastIndexByte(t.text[start:t.endOf(start, "/?#\"<>\\ \t\r\n")], '@'); length > 0 {
		t.replace(start, start+length, Placeholder(t.text[start:start+length]))
		return start + length
	}
	return start
}

func (t *textScan) tagStart(i int) int {
	end := i + 1
	for end < len(t.text) && (isNameByte(t.text[end]) || t.text[end] == ':') {
		end++
	}
	if t.secretTag, t.hasSecretLabel = "", false; IsSecretName(t.text[i+1 : end]) {
		t.secretTag = t.text[i+1 : end]
	}
	return i + 1
}

func (t *textScan) tagEnd(i int) int {
	name, start := t.secretTag, i+1
	if t.secretTag, t.hasSecretLabel = "", false; name == "" || t.text[i-1] == '/' {
		return start
	}
	if content, ok := strings.CutPrefix(t.text[start:], "<![CDATA["); ok {
		value, _, _ := strings.Cut(content, "]]>")
		start = len(t.text) - len(content)
		return t.hideValue(name, start, start+len(value))
	}
	// An element has an end tag, unlike the "<token>" in a usage message.
	if end := t.endOf(start, "<"); strings.HasPrefix(t.text[end:], "</") {
		return t.hideValue(name, start, end)
	}
	return start
}
