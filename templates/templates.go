// Package templates holds the text that sturdy writes and that is not Go syntax:
// the files of "sturdy init", a client's reference page, and the change report. It
// imports no other package of this module.
package templates

import (
	"bytes"
	"embed"
	"strconv"
	"strings"
	"sync"
	"text/template"
	"unicode"
)

//go:embed *.tmpl
var files embed.FS

var parsed = sync.OnceValue(func() *template.Template {
	functions := template.FuncMap{"line": line, "text": text, "code": code, "quote": strconv.Quote}
	return template.Must(template.New("").Funcs(functions).ParseFS(files, "*.tmpl"))
})

// Render fills in the template for the named file.
func Render(name string, data any) ([]byte, error) {
	var out bytes.Buffer
	err := parsed().ExecuteTemplate(&out, name+".tmpl", data)
	return out.Bytes(), err
}

// line puts text from a description on one line, without control characters.
func line(s string) string {
	return strings.Join(strings.FieldsFunc(s, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) }), " ")
}

// text keeps s from being read as Markdown or HTML, in a table too.
func text(s string) string {
	var b strings.Builder
	for _, r := range line(s) {
		if strings.ContainsRune("\\`*_[]<>|&~#!$@", r) {
			b.WriteByte('\\')
		}
		b.WriteRune(r)
	}
	return b.String()
}

// code makes s a code span that nothing inside it can end, for a table's cell.
func code(s string) string {
	s = strings.ReplaceAll(line(s), "|", `\|`)
	if !strings.Contains(s, "`") {
		return "`" + s + "`"
	}
	fence := strings.Repeat("`", strings.Count(s, "`")+1)
	return fence + " " + s + " " + fence
}
