// Package templates holds the templates for the files of "sturdy init", the reference page of a
// client, and the change report. It imports no other package of this module.
package templates

import (
	"bytes"
	"embed"
	"strconv"
	"strings"
	"text/template"
	"unicode"
)

//go:embed *.tmpl
var files embed.FS

var parsed = template.Must(template.New("").
	Funcs(template.FuncMap{"line": oneLine, "text": markdownText, "code": markdownCode, "quote": strconv.Quote, "plural": plural,
		"join": strings.Join}).
	ParseFS(files, "*.tmpl"))

// Render fills in the template for the named file.
func Render(name string, data any) ([]byte, error) {
	var out bytes.Buffer
	err := parsed.ExecuteTemplate(&out, name+".tmpl", data)
	return out.Bytes(), err
}

func plural(n int, one, many string) string {
	if n == 1 {
		return "1 " + one
	}
	return strconv.Itoa(n) + " " + many
}

// oneLine puts text from a spec on one line, and removes its control characters.
func oneLine(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }), " ")
}

// markdownText escapes s so that it is not read as Markdown or HTML, even in a table.
func markdownText(s string) string {
	var b strings.Builder
	for _, r := range oneLine(s) {
		if strings.ContainsRune("\\`*_[]<>|&~#!$@", r) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}

// markdownCode returns s as a code span in a table cell, neither of which s can end early.
func markdownCode(s string) string {
	s = strings.ReplaceAll(oneLine(s), "|", `\|`)
	if !strings.Contains(s, "`") {
		return "`" + s + "`"
	}
	fence := strings.Repeat("`", strings.Count(s, "`")+1)
	return fence + " " + s + " " + fence
}
