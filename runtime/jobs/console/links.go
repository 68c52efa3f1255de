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
	keysPage          = "keys"
	discardPage       = "discard"
	waitsFragment     = "waits"
)

// A pageLocation is a page, and the part of its list that is shown.
type pageLocation struct {
	page string
	// input is the input whose keys are listed, or that a list of inputs must show.
	input string
	// output is the output whose failed batches offset applies to.
	output        string
	search, state string
	offset        int
}

func locationOf(query url.Values) pageLocation {
	offset, _ := strconv.Atoi(query.Get("offset")) // an invalid number gives the first page
	text := func(key string) string { return strings.TrimSpace(strings.ToValidUTF8(query.Get(key), "\uFFFD")) }
	return pageLocation{
		page: cmp.Or(query.Get("page"), overviewPage), input: text("input"), output: query.Get("output"),
		search: text("search"), state: strings.ToLower(text("state")), offset: max(offset, 0),
	}
}

// on returns the location if it is on the given page, and otherwise the start of that page.
func (p pageLocation) on(page string) pageLocation {
	if p.page != page {
		return pageLocation{page: page}
	}
	return p
}

// showing makes sure that the location shows a subject of its page. Only inputs can be left out.
func (p pageLocation) showing(s subject) pageLocation {
	if kind, name := s.split(); kind == inputKind {
		p.input = name
	}
	return p
}

// link returns a relative URL of the location. more holds alternating keys and values to add.
func (p pageLocation) link(more ...string) string {
	query := url.Values{"page": {p.page}}
	for key, value := range map[string]string{"input": p.input, "output": p.output, "search": p.search, "state": p.state} {
		if value != "" {
			query.Set(key, value)
		}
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
	return pageLocation{page: s.page()}.showing(s).link() + "#" + url.PathEscape(string(s))
}
