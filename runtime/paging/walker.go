package paging

import (
	"context"
	"fmt"
	"reflect"

	"github.com/sturdy/sturdy/runtime/wire"
)

// A Walker goes through the pages of one list. Only the runtime uses it.
type Walker struct {
	rule     *Rule
	settings Settings
	params   any
	fetcher  fetcher
	strategy strategy
	state    state
	resumed  bool

	// latest is the last response, in whose name a fault is reported.
	latest *Response
	// delivered counts the pages that the caller has had, and idle those since the last new item.
	delivered, idle int
	ended           bool
	// stuck is why the page that was delivered last has no successor.
	stuck error

	// usualCode is the code in the envelope of the last page that had items.
	usualCode int64

	seen seenItems
	// volatile is set once an item has been seen to change between two responses.
	// steady is set once one has been seen not to.
	volatile, steady bool
}

// A strategy is one way from a page to the next: a follower, a counter or a timeline.
type strategy interface {
	// step makes the requests for one more page, and updates the walker's state. It returns
	// the slice of the new items, or the invalid value if there is no page to deliver.
	step() (reflect.Value, error)
}

// noPage is what a step returns if it has nothing for the caller.
var noPage reflect.Value

// Start returns a walker at the given position of the named operation's list. It sends
// nothing. Close must follow unless there is an error.
func Start(ctx context.Context, source Source, rule *Rule, settings Settings, operation string, params any, from Position) (*Walker, error) {
	w := &Walker{rule: rule, settings: settings, params: copyOf(params), state: state{Operation: operation, Style: rule.Style}, resumed: from != "", usualCode: unknown}
	if w.resumed {
		if err := w.state.resume(from, rule); err != nil {
			return nil, err
		}
	}
	var err error
	switch style := rule.Style; {
	case w.state.Done:
		w.ended = true
	case w.state.Counting != "":
		w.strategy, err = newCounter(w, w.state.Counting)
	case style == Offset, style == PageNumber:
		w.strategy, err = newCounter(w, style)
	case style == Link, style == OData, style == LinkHeader, style == Cursor:
		w.strategy = &follower{Walker: w, visited: map[uint64]bool{}}
	case style == Time:
		w.strategy = &timeline{Walker: w}
	default:
		err = fmt.Errorf("paging by %q is unknown to this runtime; upgrade sturdy", style)
	}
	if err != nil {
		return nil, err
	}
	w.fetcher = fetcher{ctx: ctx, source: source, pending: map[string]*fetch{}}
	return w, nil
}

// copyOf keeps the pages that are read ahead from seeing what the caller does to its
// params meanwhile. Nil becomes a pointer to the zero params.
func copyOf(params any) any {
	given := reflect.ValueOf(params)
	copied := reflect.New(given.Type().Elem())
	if !given.IsNil() {
		copied.Elem().Set(given.Elem())
	}
	return copied.Interface()
}

// Next returns the slice of the next page's items, or the invalid value after the last page.
func (w *Walker) Next() (reflect.Value, error) {
	for w.stuck == nil && !w.ended {
		items, err := w.strategy.step()
		if err != nil {
			w.stuck = err
		} else if items.IsValid() {
			w.delivered++
			return items, w.deliver()
		}
	}
	err := w.deliver()
	switch {
	case w.stuck == nil:
		return noPage, err
	case w.latest == nil:
		return noPage, w.stuck
	}
	return noPage, w.latest.Fail(w.stuck)
}

func (w *Walker) deliver() error {
	if w.latest == nil {
		return nil
	}
	return w.latest.Deliver()
}

// Position returns the place after the pages that have been delivered.
func (w *Walker) Position() Position { return w.state.position() }

// Close ends the requests for pages that were read ahead, and waits for them.
func (w *Walker) Close() { w.fetcher.close() }

// get returns a page. Its error is that of the request, or the failure that the page reports.
func (w *Walker) get(a address) (*page, error) {
	request, err := w.request(a)
	if err != nil {
		return &page{Response: &Response{}, unfit: true}, err
	}
	response, early := w.fetcher.get(a.key(), request)
	w.latest = response
	if response.Err != nil {
		return &page{Response: response, early: early}, response.Err
	}
	p := newPage(response, w.rule)
	p.early, p.neighbours = early, w.state.Tail[max(len(w.state.Tail)-tailLength, 0):]
	if err := p.reportedFailure(); err != nil || w.rule.Items == nil {
		return p, err
	}
	if p.len() == 0 {
		return p, p.failingCode(w.usualCode)
	}
	w.usualCode = p.code()
	return p, nil
}

// An address is what sets one page's request apart: a link, or a value for an input. The
// zero address is the request that the caller's params give.
type address struct {
	link  string
	input []string
	value wire.Value
}

func (a address) key() string { return a.link + " " + a.value.String() }

func (w *Walker) request(a address) (Request, error) {
	if a.value.IsZero() {
		return Request{Params: w.params, Link: a.link}, nil
	}
	params, err := wire.WithField(w.params, a.input, a.value)
	if err != nil {
		return Request{}, fmt.Errorf("the next page's position does not fit %s: %w", dotted(a.input), err)
	}
	return Request{Params: params, Alone: w.rule.Alone && w.state.Counting == ""}, nil
}

// noteProgress counts a page with so many new items, and refuses an endless run of empty ones.
func (w *Walker) noteProgress(items int) error {
	if w.idle++; items > 0 {
		w.idle = 0
	}
	if w.idle > w.settings.MaxEmptyPages {
		return fmt.Errorf("%d pages in a row have nothing new, and the source still says that there is more (MaxEmptyPages)", w.idle)
	}
	return nil
}

// limit returns the size of page that was asked for, or zero if that is not known.
func (w *Walker) limit() int {
	if w.rule.Style == OData {
		return 0
	}
	if n, err := valueAt(w.params, w.rule.Limit).AsInt64(); err == nil && n > 0 {
		return int(n)
	}
	return w.rule.DefaultLimit
}
