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

// reportedFailure recognises the common ways in which a 200 response says that it failed, such as
// {"success": false, "items": []}. Such a page would otherwise look like the end of the list.
func (p *page) reportedFailure() error {
	if p.rule.Items == nil {
		return nil
	}
	for _, name := range [...]string{"success", "Success", "ok", "succeeded", "isSuccess"} {
		if ok, known := flagAt(p.Result, name); known && !ok {
			return fmt.Errorf("the page reports a failure: %s is false%s", name, p.excerpt())
		}
	}
	for _, name := range [...]string{"timed_out", "incomplete_results", "incompleteSearch"} {
		if incomplete, _ := flagAt(p.Result, name); incomplete {
			return fmt.Errorf("the page reports that items are missing: %s is true", name)
		}
	}
	if places, _ := p.fieldBesideList("unreachable").AsArray(); len(places) > 0 {
		return fmt.Errorf("the page reports that items are missing: %.80s is unreachable", places[0])
	}
	for _, name := range [...]string{"status", "Status", "stat", "result"} {
		text, _ := p.fieldBesideList(name).AsString()
		if slices.Contains([]string{"error", "fail", "failed", "failure"}, strings.ToLower(text)) {
			return fmt.Errorf("the page reports a failure: %s is %q%s", name, text, p.excerpt())
		}
	}
	if p.len() > 0 {
		return nil // an error field beside items may be a warning, so it counts only on the last page
	}
	return p.checkErrorFields()
}

// fieldBesideList returns a top-level field of the response, unless that field holds the items.
func (p *page) fieldBesideList(name string) wire.Value {
	if p.rule.Items == nil || p.rule.Items[0] == name {
		return wire.Value{}
	}
	return firstField(p.Result, name)
}

var errorFields = []string{
	"error", "Error", "errors", "Errors", "fault", "errorMessage", "error_message",
	"errorCode", "error_code", "errcode", "errCode", "errno",
}

// checkErrorFields fails if one of the errorFields holds something other than "no error".
func (p *page) checkErrorFields() error {
	noError := []string{"false", "0", `"0"`, `""`, "[]", "{}", `"ok"`, `"none"`}
	for _, name := range errorFields {
		if value := p.fieldBesideList(name); !value.IsZero() && !slices.Contains(noError, strings.ToLower(value.String())) {
			return fmt.Errorf("the page reports a failure in %s: %.200s", name, value.String())
		}
	}
	return nil
}

// code returns the status code in the body, as in {"code": 0, "items": [...]}, or unknown.
func (p *page) code() int64 {
	return p.firstCount([][]string{{"code"}, {"Code"}, {"status"}, {"statusCode"}, {"status_code"}, {"ret"}}, nil)
}

// checkCode fails an empty page whose body has a field such as "code" or "status" that is an HTTP error,
// or that is not a 2xx and differs from the pages that had items. A 404 may just mean "no such page".
func (p *page) checkCode(successCode int64) error {
	code := p.code()
	isHTTPError := code >= http.StatusBadRequest && code < 600
	if code == unknown || code == successCode || !isHTTPError && (successCode == unknown || code/100 == 2) {
		return nil
	}
	if code == http.StatusNotFound {
		p.Status = http.StatusNotFound
	}
	return fmt.Errorf("the page reports a failure with the code %d%s", code, p.excerpt())
}

// bodyLacksList reports whether the response has a body, but no list in it.
func (p *page) bodyLacksList() bool { return p.noList && p.Status != http.StatusNoContent }

func (p *page) errNoList() error {
	if p.Status == http.StatusNoContent {
		return errors.New("the page has no content, so it is unknown whether the list has ended")
	}
	return fmt.Errorf("the page has no %s, so it is unknown whether the list has ended%s", dotted(p.rule.Items), p.excerpt())
}

// excerpt returns the start of the body of a page without items, which may explain a failure.
func (p *page) excerpt() string {
	if body := jsonValue(p.Result); p.len() == 0 && !body.IsZero() && body.String() != "{}" {
		return fmt.Sprintf(": %.200s", body.String())
	}
	return ""
}

// hasZeroTotal reports whether the page says that the list is empty. SCIM may then omit the list.
func (p *page) hasZeroTotal() bool { return p.info().total == 0 && !p.hasMessage() }

func (p *page) hasMessage() bool {
	return !firstField(p.Result, "message", "Message", "msg", "detail").IsZero()
}

// isBlank reports whether a page without its list has no message or undeclared field, either of
// which might describe a failure. Protobuf's JSON sends such a blank page for an empty list.
func (p *page) isBlank() bool {
	model := reflect.ValueOf(wire.FieldAt(p.Result, nil))
	// A union has no undeclared fields, but may have a variant named Extra.
	hasExtra := model.Kind() == reflect.Struct && model.FieldByName("Extra").Kind() == reflect.Map && model.FieldByName("Extra").Len() > 0
	return !hasExtra && !p.hasMessage()
}
