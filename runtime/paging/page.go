package paging

import (
	"errors"
	"fmt"
	"net/http"
	"reflect"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/runtime/wire"
)

// A page is a response with its list of items.
type page struct {
	*Response
	rule  *Rule
	items reflect.Value
	// missing says that the response lacks the list, which is not the same as an empty one.
	missing bool
	// early says that the page was read ahead, so it may be older than the one before it.
	early bool
	// unfit says that no request was sent, since the position does not fit its input.
	unfit bool
	identities
}

func newPage(response *Response, rule *Rule) *page {
	p := &page{Response: response, rule: rule, items: reflect.ValueOf(wire.FieldAt(response.Result, rule.Items))}
	if !p.items.IsValid() {
		// Go servers write an empty list as null.
		p.items = reflect.ValueOf([]struct{}(nil))
		p.missing = response.Status == http.StatusNoContent || rule.Items != nil && !response.NullList
	}
	return p
}

// len is zero for a page that failed.
func (p *page) len() int {
	if !p.items.IsValid() {
		return 0
	}
	return p.items.Len()
}

func (p *page) item(i int) any { return p.items.Index(i).Addr().Interface() }

// from returns the items from the given index on.
func (p *page) from(i int) reflect.Value { return p.items.Slice(i, p.len()) }

func (p *page) errMissing() error {
	if p.Status == http.StatusNoContent {
		return errors.New("the page has no content, so it is unknown whether the list has ended")
	}
	return fmt.Errorf("the page has no %s, so it is unknown whether the list has ended%s", dotted(p.rule.Items), p.quote())
}

// quote returns the start of a page that has no items, which is where the source says why.
func (p *page) quote() string {
	value, _ := wire.ValueOf(p.Result) // it was decoded, so it encodes
	if p.len() > 0 || value.IsZero() || value.String() == "{}" {
		return ""
	}
	return fmt.Sprintf(": %.200s", value.String())
}

// reportedFailure recognises the usual ways in which a 200 says that it failed, so that no
// rule in sturdy.yaml is needed to keep such a page from passing for the end.
func (p *page) reportedFailure() error {
	if p.rule.Items == nil {
		return nil
	}
	for _, name := range [...]string{"success", "Success", "ok", "succeeded", "isSuccess"} {
		if ok, known := flagAt(p.Result, name); known && !ok {
			return fmt.Errorf("the page reports a failure: %s is false%s", name, p.quote())
		}
	}
	for _, name := range [...]string{"timed_out", "incomplete_results", "incompleteSearch"} {
		if incomplete, _ := flagAt(p.Result, name); incomplete {
			return fmt.Errorf("the page reports that items are missing: %s is true", name)
		}
	}
	if places, _ := valueAt(p.Result, []string{"unreachable"}).AsArray(); len(places) > 0 && p.rule.Items[0] != "unreachable" {
		return fmt.Errorf("the page reports that items are missing: %.80s is unreachable", places[0])
	}
	for _, name := range [...]string{"status", "Status", "stat", "result"} {
		if name == p.rule.Items[0] {
			continue
		}
		if text, _ := valueAt(p.Result, []string{name}).AsString(); slices.Contains([]string{"error", "fail", "failed", "failure"}, strings.ToLower(text)) {
			return fmt.Errorf("the page reports a failure: %s is %q%s", name, text, p.quote())
		}
	}
	// Beside items, errors may be only warnings. They count if the page turns out to be the last.
	if p.len() > 0 {
		return nil
	}
	return p.listedErrors()
}

// code returns the number by which an envelope says how the request went, or unknown.
func (p *page) code() int64 {
	return p.count([][]string{{"code"}, {"Code"}, {"status"}, {"statusCode"}, {"status_code"}, {"ret"}}, nil)
}

// failingCode returns an error for an empty page whose code is that of an HTTP error, or is
// not the one that came with items. A 404 may only mean that there is no such page.
func (p *page) failingCode(usual int64) error {
	code := p.code()
	isStatus := code >= http.StatusBadRequest && code < 600
	if code == unknown || code == usual || !isStatus && (usual == unknown || code/100 == 2) {
		return nil
	}
	if code == http.StatusNotFound {
		p.Status = http.StatusNotFound
	}
	return fmt.Errorf("the page reports a failure with the code %d%s", code, p.quote())
}

// listedErrors returns an error if the page has a field for errors that is set.
func (p *page) listedErrors() error {
	for _, name := range [...]string{"error", "Error", "errors", "Errors", "fault", "errorMessage", "error_message", "errorCode", "error_code", "errcode", "errCode", "errno"} {
		if p.rule.Items == nil || p.rule.Items[0] == name {
			continue
		}
		value := valueAt(p.Result, []string{name})
		if !value.IsZero() && !slices.Contains([]string{"false", "0", `"0"`, `""`, "[]", "{}", `"ok"`, `"none"`}, strings.ToLower(value.String())) {
			return fmt.Errorf("the page reports a failure in %s: %.200s", name, value.String())
		}
	}
	return nil
}

// countsNone reports whether a page without its list says that there are no items, as SCIM allows.
func (p *page) countsNone() bool { return p.signals().total == 0 && !p.hasMessage() }

func (p *page) hasMessage() bool {
	return slices.ContainsFunc([]string{"message", "Message", "msg", "detail"}, func(name string) bool { return wire.FieldAt(p.Result, []string{name}) != nil })
}

// isBlank reports whether a page without its list has nothing in its place. Protobuf's JSON
// leaves an empty list out, but a message or an undeclared field may explain a failure.
func (p *page) isBlank() bool {
	model := reflect.ValueOf(wire.FieldAt(p.Result, nil))
	if model.Kind() == reflect.Struct && model.FieldByName("Extra").IsValid() && model.FieldByName("Extra").Len() > 0 {
		return false
	}
	return !p.hasMessage()
}

// valueAt returns the JSON at a path, which is absent for null and for the nil path.
func valueAt(v any, path []string) wire.Value {
	if path == nil {
		return wire.Value{}
	}
	member := wire.FieldAt(v, path)
	if member == nil {
		return wire.Value{}
	}
	value, _ := wire.ValueOf(member) // it was decoded, or will fail when it is sent
	return value
}

func number(n int64) wire.Value {
	value, _ := wire.ValueOf(n) // an integer always encodes
	return value
}

func dotted(path []string) string { return strings.Join(path, ".") }
