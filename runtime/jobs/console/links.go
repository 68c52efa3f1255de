package console

import (
	"cmp"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// The values of "page" in a query.
const (
	overviewPage      = "overview"
	configurationPage = "configuration"
	inputsPage        = "inputs"
	outputsPage       = "outputs"
	discardPage       = "discard"
	waitsFragment     = "waits"
)

// A pageLocation is a page, with the offset into one output's list of failed batches.
type pageLocation struct {
	page   string
	output string
	offset int
}

func locationOf(query url.Values) pageLocation {
	offset, _ := strconv.Atoi(query.Get("offset")) // an invalid number gives the first page
	return pageLocation{cmp.Or(query.Get("page"), overviewPage), query.Get("output"), max(offset, 0)}
}

// link returns a relative URL of the location. more holds alternating keys and values to add.
func (p pageLocation) link(more ...string) string {
	query := url.Values{"page": {p.page}}
	if p.output != "" {
		query.Set("output", p.output)
	}
	if p.offset > 0 {
		query.Set("offset", strconv.Itoa(p.offset))
	}
	for i := 0; i+1 < len(more); i += 2 {
		query.Set(more[i], more[i+1])
	}
	return "?" + query.Encode()
}

// seeOther redirects to a relative link. http.Redirect would resolve it against the path that this
// server sees, which behind a proxy is not the browser's path.
func seeOther(w http.ResponseWriter, link string) {
	w.Header().Set("Location", link)
	w.WriteHeader(http.StatusSeeOther)
}

// A subject is what a card shows and a form acts on, such as "input-logs". It is also
// the id of that card.
type subject string

// The kinds of subject. There is only one subject of httpKind, so it has no name.
const (
	httpKind   = "http"
	inputKind  = "input"
	outputKind = "output"
	sourceKind = "source"
)

func subjectOf(kind, name string) subject { return subject(kind + "-" + name) }

func (s subject) split() (kind, name string) {
	kind, name, _ = strings.Cut(string(s), "-")
	return kind, name
}

// page returns the page that has the subject's settings.
func (s subject) page() string {
	switch kind, _ := s.split(); kind {
	case inputKind:
		return inputsPage
	case outputKind:
		return outputsPage
	case httpKind:
		return configurationPage
	}
	return overviewPage
}

// Link leads to the subject's card.
func (s subject) Link() string {
	return pageLocation{page: s.page()}.link() + "#" + url.PathEscape(string(s))
}
