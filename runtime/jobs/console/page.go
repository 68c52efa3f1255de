package console

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs"
)

type tab struct{ Page, Title string }

// Link leads to the tab's page.
func (t tab) Link() string { return place{page: t.Page}.link() }

var tabs = []tab{{overviewPage, "Overview"}, {configurationPage, "Configuration"}, {inputsPage, "Inputs"}, {outputsPage, "Outputs"}}

// A page is all that the template shows. Nothing gets into it that may not be shown.
type page struct {
	Connector, Title, Operator string
	CanSignOut                 bool
	Tabs                       []tab

	// These are set on the pages that have a tab. The script reads Self again and again.
	Page, Self, Node         string
	ReadAt                   *moment
	Verdict                  verdict
	StoreDown                bool
	Inputs, Outputs, Sources []*card
	HTTP                     *card

	Question *question
	Refusal  string
}

// Sections returns the groups of cards on the overview, those with trouble first.
func (p *page) Sections() []section {
	sections := []section{{"Inputs", p.Inputs}, {"Outputs", p.Outputs}, {"Sources", p.Sources}}
	sections = slices.DeleteFunc(sections, func(s section) bool { return len(s.Cards) == 0 })
	slices.SortStableFunc(sections, func(a, b section) int { return worseFirst(a.Cards[0], b.Cards[0]) })
	return sections
}

type section struct {
	Title string
	Cards []*card
}

// feedback is the answer to an action, for the card of its subject.
type feedback struct {
	of     subject
	notice *notice
	draft  *draft
}

func (v *visit) get() {
	switch query := v.r.URL.Query(); {
	case query.Has("asset"):
		v.serveAsset(query.Get("asset"))
	case v.place.page == discardPage:
		v.askToDiscard(query.Get("batch"))
	case v.place.page == waitsFragment:
		v.previewWaits()
	default:
		v.show(http.StatusOK, confirmationIn(query))
	}
}

func (v *visit) newPage(title string) *page {
	return &page{Connector: v.title, Title: title, Operator: v.operator, CanSignOut: hasSession(v.r), Tabs: tabs}
}

func (v *visit) ownClock() clock { return clock{time.Now(), v.zone} }

// show sends one of the pages that have a tab.
func (v *visit) show(status int, f feedback) {
	i := slices.IndexFunc(tabs, func(t tab) bool { return t.Page == v.place.page })
	if i < 0 {
		v.notFound()
		return
	}
	p := v.newPage(tabs[i].Title)
	p.Page, p.Self = v.place.page, v.place.link()
	err := v.fill(p, f)
	if v.noteStore(err); err != nil {
		status, p.StoreDown, p.Verdict = http.StatusServiceUnavailable, true, storeVerdict
		p.Inputs, p.Outputs, p.HTTP = nil, nil, nil
	}
	render(v.w, status, "page", p)
}

// fill reads the state of the connector. If that fails, the page still has the sources.
func (v *visit) fill(p *page, f feedback) error {
	status, err := v.node.Status(v.r.Context())
	own, stores := v.ownClock(), clock{status.Now, v.zone}
	p.Node, p.ReadAt = status.Node, own.at(own.now)
	for _, s := range status.Sources {
		p.Sources = append(p.Sources, sourceCard(s, own))
	}
	p.Sources = troubleFirst(p.Sources)
	if err != nil {
		return err
	}
	for _, in := range status.Inputs {
		p.Inputs = append(p.Inputs, inputCard(in, stores))
	}
	for _, out := range status.Outputs {
		k := outputCard(out, stores)
		if p.Outputs = append(p.Outputs, k); p.Page == outputsPage {
			if k.Batches, err = v.failedBatches(out, stores); err != nil {
				return err
			}
		}
	}
	p.HTTP = &card{Of: httpKind}
	if p.Verdict = verdictOn(slices.Concat(p.Inputs, p.Outputs, p.Sources)); status.StoreError != "" {
		p.Verdict = failingStoreVerdict
	}

	var settings jobs.Settings
	if p.Page == overviewPage {
		// Elsewhere the cards have forms, which must not move while they are filled in.
		p.Inputs, p.Outputs = troubleFirst(p.Inputs), troubleFirst(p.Outputs)
	} else if settings, err = v.node.Settings(v.r.Context()); err != nil {
		return err
	}
	for _, k := range slices.Concat(p.Inputs, p.Outputs, []*card{p.HTTP}) {
		var refused *draft
		if k.Of == f.of {
			k.Notice, refused = f.notice, f.draft
		}
		if k.Button != nil {
			k.Button.Action = p.Self
		}
		if k.Of.page() == p.Page {
			k.Form = editorOf(v.node, settings, k.Of).form(refused)
		} else {
			k.More = k.Of.Link()
		}
	}
	return nil
}

// previewWaits answers the script while a form is being filled in.
func (v *visit) previewWaits() {
	settings, err := v.node.Settings(v.r.Context())
	if err != nil {
		v.cannotRead(err)
		return
	}
	typed := v.r.URL.Query()
	if e := editorOf(v.node, settings, subject(typed.Get("of"))); e != nil {
		if waits := e.preview(typed); waits != nil {
			render(v.w, http.StatusOK, "waits", waits)
			return
		}
	}
	v.notFound()
}

// noteStore logs the start of an outage. A page never shows the store's error, since
// that may say where the store is and with which account.
func (v *visit) noteStore(err error) {
	if browserLeft := errors.Is(v.r.Context().Err(), context.Canceled); !browserLeft && !v.storeDown.Swap(err != nil) && err != nil {
		v.log.Error("console: the store cannot be read", "error", err)
	}
}

func (v *visit) cannotRead(err error) {
	v.noteStore(err)
	v.refuse(http.StatusServiceUnavailable, "The job store cannot be read", "Nothing was changed. The connector's log has the reason.")
}

func (v *visit) notFound() {
	v.refuse(http.StatusNotFound, "Not found", "The console has no such page, input or output. Nothing was changed.")
}

func (v *visit) refuse(status int, title, text string) {
	p := v.newPage(title)
	p.Refusal = text
	render(v.w, status, "page", p)
}
