package console

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/sturdy/sturdy/runtime/jobs"
)

type tab struct{ Page, Title string }

// Link leads to the tab's page.
func (t tab) Link() string { return pageLocation{page: t.Page}.link() }

var tabs = []tab{{overviewPage, "Overview"}, {configurationPage, "Configuration"}, {inputsPage, "Inputs"}, {outputsPage, "Outputs"}}

// A page is the data for the template "page". It must hold nothing that an operator may not see.
type page struct {
	Connector, Title, Operator string
	CanSignOut                 bool
	Tabs                       []tab

	// These fields are set on the pages that are refreshed. Self is the URL that console.js polls, and
	// Tab is the page of the current tab.
	Page, Tab, Self, Node string
	ReadAt                *displayTime
	Overall               overallStatus
	StoreDown             bool
	// Inputs holds a card for every input. Those that InputList does not show are brief.
	Inputs, Outputs, Sources []*card
	InputList                inputList
	Keys                     *keyList
	HTTP                     *card

	DiscardPrompt *discardPrompt
	ErrorMessage  string
	UnsavedForm   *form
	FailedForm    *failedForm
}

// Sections returns the groups of cards on the overview, with the worst problems first.
func (p *page) Sections() []section {
	sections := []section{{"Inputs", p.Inputs}, {"Outputs", p.Outputs}, {"Sources", p.Sources}}
	sections = slices.DeleteFunc(sections, func(s section) bool { return len(s.Cards) == 0 })
	slices.SortStableFunc(sections, func(a, b section) int {
		return worseFirst(slices.MinFunc(a.Cards, worseFirst), slices.MinFunc(b.Cards, worseFirst))
	})
	return sections
}

type section struct {
	Title string
	Cards []*card
}

// An actionResult is the outcome of an action, to be shown on the card of the action's subject.
type actionResult struct {
	of       subject
	notice   *notice
	rejected *rejectedForm
}

func (req *request) get() {
	switch query := req.r.URL.Query(); {
	case query.Has("asset"):
		req.serveAsset(query.Get("asset"))
	case req.location.page == discardPage:
		req.confirmDiscard(query.Get("batch"))
	case req.location.page == waitsFragment:
		req.previewWaits()
	default:
		req.show(http.StatusOK, req.takeConfirmation())
	}
}

func (req *request) newPage(title string) *page {
	return &page{Connector: req.title, Title: title, Operator: req.operator, CanSignOut: hasSession(req.r), Tabs: tabs}
}

func (req *request) nodeTimeFormatter() timeFormatter { return timeFormatter{time.Now(), req.zone} }

// show sends one of the pages that have a tab, or the keys of an input.
func (req *request) show(status int, result actionResult) {
	p := req.newPage("")
	p.Page, p.Tab, p.Self = req.location.page, req.location.page, req.location.link()
	switch i := slices.IndexFunc(tabs, func(t tab) bool { return t.Page == p.Page }); {
	case i >= 0:
		p.Title = tabs[i].Title
	case p.Page == keysPage:
		p.Title, p.Tab = "Keys of "+req.location.input, inputsPage
	default:
		req.notFound()
		return
	}
	err := req.fill(p, result)
	if errors.Is(err, jobs.ErrNotFound) {
		req.notFound()
		return
	}
	if req.logStoreOutage(err); err != nil {
		status, p.StoreDown, p.Overall = http.StatusServiceUnavailable, true, storeUnreadableStatus
		p.Inputs, p.InputList, p.Outputs, p.HTTP = nil, inputList{}, nil, nil
	}
	render(req.w, status, "page", p)
}

// fill loads the state of the connector into p. If the store fails, p still has the sources.
func (req *request) fill(p *page, result actionResult) error {
	status, err := req.node.Summary(req.r.Context())
	nodeTimes, storeTimes := req.nodeTimeFormatter(), timeFormatter{status.Now, req.zone}
	p.Node, p.ReadAt = status.Node, nodeTimes.format(nodeTimes.now)
	for _, s := range status.Sources {
		p.Sources = append(p.Sources, sourceCard(s, nodeTimes))
	}
	p.Sources = sortedBySeverity(p.Sources)
	if err != nil {
		return err
	}
	p.Inputs = briefInputCards(status.Inputs, storeTimes)
	markPaused(p.Inputs, status)
	for _, out := range status.Outputs {
		if p.Page == overviewPage || p.Page == outputsPage {
			if out.Recent, err = req.node.OutputAttempts(req.r.Context(), out.Name); err != nil {
				return err
			}
		}
		c := outputCard(out, storeTimes)
		if p.Outputs = append(p.Outputs, c); p.Page == outputsPage {
			if c.Batches, err = req.failedBatches(out, storeTimes); err != nil {
				return err
			}
		}
	}
	p.HTTP = &card{Of: httpKind}
	if p.Overall = overallStatusOf(slices.Concat(p.Inputs, p.Outputs, p.Sources)); status.StoreError != "" {
		p.Overall = storeFailingStatus
	} else if status.InputsPaused != "" {
		p.Overall = inputsPausedStatus(status.InputsPaused)
	}

	switch p.Page {
	case keysPage:
		p.Keys, err = req.listKeys(status.Inputs, storeTimes, result)
		return err
	case overviewPage, inputsPage:
		if p.InputList, err = req.listInputs(p.Inputs, status.Inputs, storeTimes); err != nil {
			return err
		}
	}
	return req.addForms(p, result)
}

// addForms gives the cards that p shows their forms, links and notices.
func (req *request) addForms(p *page, result actionResult) (err error) {
	var settings jobs.Settings
	if p.Page == overviewPage {
		p.Outputs = sortedBySeverity(p.Outputs)
	} else if settings, err = req.node.Settings(req.r.Context()); err != nil {
		return err
	}
	for _, c := range slices.Concat(p.InputList.shown(), p.Outputs, []*card{p.HTTP}) {
		var rejected *rejectedForm
		if c.Of == result.of {
			c.Notice, rejected = result.notice.given(c.RejectedUntil), result.rejected
		}
		if c.cardState == pausedState {
			c.Button = nil
		} else if c.Button != nil {
			c.Button.Action = p.Self
		}
		if c.Of.page() == p.Page {
			c.Form = editorOf(req.node, settings, c.Of).form(req.location.showing(c.Of).link(), rejected)
			c.Version += fmt.Sprint(" ", c.Form.Revision)
		} else {
			c.SettingsLink = c.Of.Link()
		}
	}
	return nil
}

// previewWaits serves the preview that console.js requests while the operator types.
func (req *request) previewWaits() {
	settings, err := req.node.Settings(req.r.Context())
	if err != nil {
		req.storeUnreadable(err)
		return
	}
	typed := req.r.URL.Query()
	if e := editorOf(req.node, settings, subject(typed.Get("of"))); e != nil {
		if waits := e.preview(typed); waits != nil {
			render(req.w, http.StatusOK, "waits", waits)
			return
		}
	}
	req.notFound()
}

// logStoreOutage logs the start of an outage. A page never shows the store's error, which may reveal
// the store's address and account.
func (req *request) logStoreOutage(err error) {
	browserLeft := errors.Is(req.r.Context().Err(), context.Canceled)
	if !browserLeft && !req.storeDown.Swap(err != nil) && err != nil {
		req.log.Error("console: the store cannot be read", "error", cmp.Or(req.sessionCheckErr, err))
	}
}

func (req *request) storeUnreadable(err error) {
	req.logStoreOutage(err)
	req.showError(http.StatusServiceUnavailable, "The job store cannot be read",
		"Nothing was changed. The connector's log has the reason.")
}

func (req *request) notFound() {
	req.showError(http.StatusNotFound, "Not found", "The console has no such page, input or output. Nothing was changed.")
}

func (req *request) showError(status int, title, text string) {
	p := req.newPage(title)
	p.ErrorMessage = text
	render(req.w, status, "page", p)
}
