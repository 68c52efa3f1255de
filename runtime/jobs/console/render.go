package console

import (
	"bytes"
	"crypto/rand"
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
	return template.Must(template.New("").Funcs(template.FuncMap{"nonce": rand.Text}).ParseFS(templateFiles, "templates/*.html"))
})

// render buffers the output, so that a failing template gives an error and not half a page.
func render[Data *page | *retryPreview | signInForm](w http.ResponseWriter, status int, name string, data Data) {
	var body bytes.Buffer
	if err := templates().ExecuteTemplate(&body, name, data); err != nil {
		http.Error(w, "The page could not be made: "+err.Error(), http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_, _ = body.WriteTo(w) // it fails only if the browser has left
}

var assets = map[string]struct{ mediaType, content string }{
	"style":  {"text/css", baseStyle + pageStyle},
	"script": {"text/javascript", script},
	"icon":   {"image/svg+xml", icon},
}

func (req *request) serveAsset(name string) {
	asset, found := assets[name]
	if !found {
		req.notFound()
		return
	}
	req.w.Header().Set("Content-Type", asset.mediaType+"; charset=utf-8")
	_, _ = io.WriteString(req.w, asset.content) // it fails only if the browser has left
}
