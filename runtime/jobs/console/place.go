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

// A place is a page, and how far one output's failed batches are paged on it.
type place struct {
	page   string
	output string
	offset int
}

func placeOf(query url.Values) place {
	offset, _ := strconv.Atoi(query.Get("offset")) // anything else is the first page
	return place{cmp.Or(query.Get("page"), overviewPage), query.Get("output"), max(offset, 0)}
}

// link returns a reference to the place, with more keys and values in turn.
func (p place) link(more ...string) string {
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

// seeOther leaves the link as it is. http.Redirect would join it to the path that this
// server sees, which need not be the browser's.
func seeOther(w http.ResponseWriter, link string) {
	w.Header().Set("Location", link)
	w.WriteHeader(http.StatusSeeOther)
}

// A subject is what a card shows and a form acts on, such as "input-logs". It is also
// the id of that card.
type subject string

// The kinds of subject. The HTTP settings are the only one of theirs, and have no name.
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

// page returns the one that has the subject's settings.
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
func (s subject) Link() string { return place{page: s.page()}.link() + "#" + url.PathEscape(string(s)) }
