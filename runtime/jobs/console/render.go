package console

import (
	"bytes"
	"embed"
	"html/template"
	"io"
	"net/http"
	"sync"
)

var (
	//go:embed templates
	templateFiles embed.FS
	//go:embed assets/base.css
	baseStyle string
	//go:embed assets/console.css
	pageStyle string
	//go:embed assets/console.js
	script string
	//go:embed assets/icon.svg
	icon string
)

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.ParseFS(templateFiles, "templates/*.html"))
})

// render sends a whole page or an error, and never a part of a page.
func render[Data *page | *waits | signInForm](w http.ResponseWriter, status int, name string, data Data) {
	var body bytes.Buffer
	if err := templates().ExecuteTemplate(&body, name, data); err != nil {
		http.Error(w, "The page could not be made: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // it fails only if the browser has left
}

func (v *visit) serveAsset(name string) {
	var mediaType, content string
	switch name {
	case "style":
		mediaType, content = "text/css", baseStyle+pageStyle
	case "script":
		mediaType, content = "text/javascript", script
	case "icon":
		mediaType, content = "image/svg+xml", icon
	default:
		v.notFound()
		return
	}
	v.w.Header().Set("Content-Type", mediaType+"; charset=utf-8")
	_, _ = io.WriteString(v.w, content) // as in render
}
