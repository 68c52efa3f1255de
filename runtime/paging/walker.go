package paging

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"reflect"
	"sync/atomic"

	"github.com/sturdy/sturdy/runtime/wire"
)

// A Source sends the requests of one iteration. Only package source implements it.
type Source interface {
	// Fetch may be called from several goroutines at once. It never returns nil.
	Fetch(context.Context, Request) *Response
	// Load returns the concurrency limit, the number of requests that are in flight or queued, and
	// the number of calls that all callers have made so far.
	Load() (limit, busy int, calls uint64)
}

// A Request asks a [Source] for one page. Only package source uses it.
type Request struct {
	// Params points to the operation's params struct.
	Params any
	// Link, if set, replaces the URL that would be built from Params.
	Link string
	// Alone leaves out all query parameters and body fields except the rule's Param.
	Alone bool
	// Needed is nil unless the page is read ahead. It becomes true if the walker goes on to use the page.
	Needed *atomic.Bool
}

// A Response is the outcome of a [Request]. Only package source uses it.
type Response struct {
	// Err is set if the request failed. ErrorBody is then the start of the response body.
	Err       error
	ErrorBody []byte
	// Status is the HTTP status as the runtime classified it, or zero if no response arrived.
	Status int
	Header http.Header
	// Result is the body of Size bytes, decoded. NullList is true if its list was JSON null.
	Result   any
	Size     int
	NullList bool
	// Resent is true if the response to an earlier attempt was lost.
	Resent bool
	// Resolve returns a link without credentials, so that it can be stored. A relative link is
	// resolved against base, or else against the page's URL: Resolve("", "") is that URL.
	Resolve func(base, link string) (string, error)
	// Deliver fills in the caller's CaptureResponse and CaptureHeaders from this response.
	Deliver func() error
	// Fail wraps an error that was found in this response with the details of its request.
	Fail func(error) error
}

// Settings are the connection settings that affect paging. Only package source uses them.
type Settings struct {
	Wire wire.Options
	// ReadAhead is the maximum number of pages that are fetched before they are needed.
	ReadAhead int
	// Recheck allows a numbered page to be read again, to check that the list has not shifted.
	Recheck bool
	// Positions is true if the caller receives the position after each page.
	Positions bool
	// MaxEmptyPages limits the number of consecutive pages that have no new items.
	MaxEmptyPages int
	// PageSize, if set, is the $top of each request for an OData list.
	PageSize int
}

// A Walker iterates over the pages of one list. Only package source uses it.
type Walker struct {
	rule     *Rule
	settings Settings
	params   any
	fetcher  fetcher
	pager    pager
	state    state
	seen     seenItems
	resumed  bool
	ended    bool
	err      error // returned once the page before it has been delivered

	// unordered holds the caller's own params, until the first response has accepted orderByKey's.
	unordered any
	// top is the number of items that the caller has asked for with OData's $top, or zero for all.
	top int64

	// lastResponse is the response that errors refer to and that the caller captures.
	lastResponse *Response
	// delivered counts the pages returned to the caller, and emptyPages those since a new item.
	delivered, emptyPages int
	// successCode is the code field, as in {"code": 1, ...}, of the last page that had items.
	successCode int64
	// These are set once an item that was read twice has, or has not, changed in between.
	sawItemChange, sawItemUnchanged bool
}

// A pager implements a group of styles. It is a linkPager, an offsetPager or a timePager.
type pager interface {
	// step makes the requests for one more page and updates the walker's state. It returns a slice
	// of the new items, or noPage. Unless the walker has ended, step is then called again.
	step() (reflect.Value, error)
}

var noPage reflect.Value

// Start returns a walker at the given position in the named operation's list. It sends no request.
// Unless Start fails, the caller must call Close.
func Start(
	ctx context.Context, source Source, rule *Rule, settings Settings, operation string, params any, from Position,
) (*Walker, error) {
	w := &Walker{rule: rule, settings: settings, params: copyParams(params), resumed: from != "", successCode: unknown}
	w.fetcher = fetcher{ctx: ctx, source: source, pending: map[string]*prefetch{}}
	var err error
	if w.state, err = startState(from, operation, rule); err != nil {
		return nil, err
	}
	if err := w.startOData(); err != nil {
		return nil, err
	}
	switch style := rule.Style; {
	case w.state.Done:
		w.ended = true
	case w.state.OffsetStyle != "", style == Offset, style == PageNumber:
		w.pager, err = newOffsetPager(w, cmp.Or(w.state.OffsetStyle, style))
	case w.settings.PageSize > 0:
		w.pager, err = newOffsetPager(w, Offset)
	case style == Link, style == OData, style == LinkHeader, style == Cursor:
		w.pager = &linkPager{Walker: w, visited: map[uint64]bool{}}
	case style == Time:
		w.pager = &timePager{Walker: w}
	default:
		err = fmt.Errorf("paging by %q is unknown to this runtime; upgrade sturdy", style)
	}
	if err != nil {
		return nil, err
	}
	return w, nil
}

// copyParams makes a shallow copy, so that the caller may change its params while pages are being
// read ahead. A nil pointer becomes a pointer to the zero params.
func copyParams(params any) any {
	given := reflect.ValueOf(params)
	copied := reflect.New(given.Type().Elem())
	if !given.IsNil() {
		copied.Elem().Set(given.Elem())
	}
	return copied.Interface()
}

// Next returns the next page's items as a slice, or the zero Value after the last page.
func (w *Walker) Next() (reflect.Value, error) {
	for w.err == nil && !w.ended {
		items, err := w.pager.step()
		if err != nil {
			w.err = err
		} else if items.IsValid() {
			w.delivered++
			return items, w.captureResponse()
		}
	}
	err := w.captureResponse()
	if w.err != nil && w.lastResponse != nil {
		return noPage, w.lastResponse.Fail(w.err)
	}
	return noPage, cmp.Or(w.err, err)
}

func (w *Walker) captureResponse() error {
	if w.lastResponse == nil {
		return nil
	}
	return w.lastResponse.Deliver()
}

// Position returns the position after the pages that have been delivered.
func (w *Walker) Position() Position { return w.state.encode() }

// Close cancels the requests for pages that were read ahead, and waits for them to end.
func (w *Walker) Close() {
	w.fetcher.cancelAllExcept()
	w.fetcher.group.Wait()
}

// fetch returns the page at an address. The page is never nil. The error is the request's, or a
// failure that the body reports.
func (w *Walker) fetch(a pageAddress) (*page, error) {
	request, err := w.request(a)
	if err != nil {
		return &page{Response: &Response{}, notSent: true}, err
	}
	response, prefetched := w.fetcher.get(a.key(), request)
	if w.dropRefusedOrder(response) {
		return w.fetch(a)
	}
	w.lastResponse = response
	if response.Err != nil {
		return &page{Response: response, prefetched: prefetched}, response.Err
	}
	p, err := newPage(response, w.rule)
	if err != nil {
		return p, err
	}
	p.prefetched, p.previous = prefetched, w.state.Tail[max(len(w.state.Tail)-tailLength, 0):]
	if err := p.reportedFailure(); err != nil || w.rule.Items == nil {
		return p, err
	}
	if p.len() == 0 {
		return p, p.checkCode(w.successCode)
	}
	w.successCode = p.code()
	return p, nil
}

// A pageAddress identifies a page: by a link, or by a value for the input at a path in the params.
// The zero address is the page that the caller's own params request.
type pageAddress struct {
	link  string
	input []string
	value wire.Value
}

func (a pageAddress) exists() bool { return a.link != "" || !a.value.IsZero() }

func (a pageAddress) key() string { return a.link + " " + a.value.String() }

func (w *Walker) request(a pageAddress) (Request, error) {
	if a.value.IsZero() {
		return Request{Params: w.params, Link: a.link}, nil
	}
	params, err := wire.WithField(w.params, a.input, a.value)
	if err != nil {
		return Request{}, fmt.Errorf("the next page's position cannot be sent in %s: %w", dotted(a.input), err)
	}
	return Request{Params: params, Alone: w.rule.Alone && w.state.OffsetStyle == ""}, nil
}

// checkProgress records a page, and fails after too many consecutive pages without new items.
func (w *Walker) checkProgress(newItems int) error {
	if w.emptyPages++; newItems > 0 {
		w.emptyPages = 0
	}
	if w.emptyPages > w.settings.MaxEmptyPages {
		return fmt.Errorf("%d pages in a row have nothing new, and the source still says that there is more (MaxEmptyPages)",
			w.emptyPages)
	}
	return nil
}

// limit returns the requested page size, or zero if it is unknown.
func (w *Walker) limit() int {
	if w.rule.Style == OData {
		return w.settings.PageSize
	}
	if n, err := valueAt(w.params, w.rule.Limit).AsInt64(); err == nil && n > 0 {
		return int(n)
	}
	return w.rule.DefaultLimit
}
