package paging

import (
	"errors"
	"fmt"
	"hash/fnv"
	"net/http"
	"reflect"
	"strings"

	"github.com/sturdy/sturdy/runtime/wire"
)

// Walker goes through the pages of one result. Only the runtime uses it.
type Walker struct {
	rule    *Rule
	params  any
	options wire.Options
	state   state
	ended   bool
	// stuck is why the page that was just read has no successor to go on with.
	stuck error

	// visited has a hash for each link or cursor that was followed.
	visited map[uint64]bool
	// envelope has the undeclared members of the pages that had their list.
	envelope map[string]bool
	counter  counter
	// instead, if set, is sent in place of the position's Param.
	instead wire.Value
	history history
}

// Answer is one page as it came.
type Answer struct {
	// Result is the decoded body, and NoContent says that there was none.
	Result    any
	NoContent bool
	// Untyped reads the body again, with all that it holds.
	Untyped func() (wire.Value, error)
	Header  http.Header
	// Resolve makes a link storable, or says why it must not be followed.
	Resolve func(link string) (string, error)
}

// Start returns a walker at the given position of the named operation's result.
func Start(rule *Rule, operation string, params any, from Position, o wire.Options) (*Walker, error) {
	w := &Walker{rule: rule, params: params, options: o, state: state{Operation: operation, Style: rule.Style}, visited: map[uint64]bool{}, envelope: map[string]bool{}}
	if from != "" {
		if err := w.state.resume(from); err != nil {
			return nil, err
		}
	}
	w.ended = w.state.Done
	return w, nil
}

// Ended reports whether all pages have been read.
func (w *Walker) Ended() bool { return w.ended }

// Position returns the place after the pages that have been read.
func (w *Walker) Position() Position { return w.state.position() }

// Stuck returns why the walk cannot go on after the page that was just read.
func (w *Walker) Stuck() error { return w.stuck }

// Request returns the params of the next page, and the link to it if there is one.
func (w *Walker) Request() (params any, link string, err error) {
	value := w.state.Param
	if !w.instead.IsZero() {
		value = w.instead
	}
	if value.IsZero() {
		return w.params, w.state.Link, nil
	}
	if params, err = wire.WithMember(w.params, w.rule.Param, value); err != nil {
		return nil, "", fmt.Errorf("the next page's position does not fit %s: %w", strings.Join(w.rule.Param, "."), err)
	}
	return params, "", nil
}

// Advance reads a page, and returns the slice of its items that are new. That is
// the invalid value if the page is not one to hand to the caller.
func (w *Walker) Advance(a Answer) (reflect.Value, error) {
	items, err := w.itemsOf(a)
	if err != nil {
		return items, err
	}
	switch w.rule.Style {
	case Link, OData, LinkHeader:
		w.stuck = w.followLink(a, items.Len())
	case Cursor:
		w.stuck = w.followCursor(a, items)
	case Offset, PageNumber:
		return w.count(a, items)
	case Time:
		return w.afterLastTime(items)
	default:
		return items, fmt.Errorf("paging by %q is unknown to this runtime; upgrade sturdy", w.rule.Style)
	}
	return items, nil
}

func (w *Walker) finish() error {
	w.ended, w.state = true, state{Operation: w.state.Operation, Style: w.state.Style, Done: true}
	return nil
}

// visit refuses a link or cursor that leads back to a page that was read.
func (w *Walker) visit(from, to string) error {
	w.visited[hashOf([]byte(from))] = true
	if w.visited[hashOf([]byte(to))] {
		return errors.New("the next page is one that was read before, so the pages form a loop")
	}
	return nil
}

func hashOf(parts ...[]byte) uint64 {
	h := fnv.New64a()
	for _, part := range parts {
		h.Write(part)
	}
	return h.Sum64()
}

// itemJSON is an item as it was decoded, which always encodes.
func itemJSON(items reflect.Value, i int) []byte {
	text, _ := wire.Marshal(items.Index(i).Addr().Interface())
	return text
}

// valueAt returns the JSON at a path, which is absent for null too.
func valueAt(v any, path []string) wire.Value {
	member := wire.Member(v, path)
	if member == nil || path == nil {
		return wire.Value{}
	}
	value, _ := wire.ValueOf(member) // it was decoded, or will fail when it is sent
	return value
}
