package source

import (
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/runtime/source/internal/inspect"
	"github.com/sturdy/sturdy/runtime/wire"
)

// An Outcome is what a [Rule] says of a response. Only generated code uses it.
type Outcome string

// The outcomes, as sturdy.yaml spells them.
const (
	AsSuccess   Outcome = "success"
	AsPartial   Outcome = "partial"
	AsFailure   Outcome = "failure"
	AsRetry     Outcome = "retry"
	AsThrottled Outcome = "throttled"
	AsRejected  Outcome = "credentials-rejected"
	// AsStatus takes the value of the rule's field or header for the response's status.
	AsStatus Outcome = "status"
)

// A Rule classifies the responses that meet all of its conditions. Only generated code
// fills it in.
type Rule struct {
	// Status lists codes, and ranges such as "4XX". Nil allows any.
	Status []string
	// Header or Field, a path for [wire.Find], names a value that the response must have.
	Header string
	Field  []string
	// Equals, NotEquals and Contains test the text of that value. Without a test, a field
	// must be set: not false, zero or empty. Without either name, Contains tests the body.
	Equals, NotEquals []string
	Contains          string
	As                Outcome
}

// match returns the text of the value that the rule names, if the response meets the rule.
func (r *Rule) match(response *inspected) (text string, ok bool) {
	if r.Status != nil && !slices.ContainsFunc(r.Status, func(s string) bool { return statusMatches(s, response.StatusCode) }) {
		return "", false
	}
	switch {
	case r.Header != "":
		values := response.Header.Values(r.Header)
		if i := slices.IndexFunc(values, r.accepts); i >= 0 {
			return values[i], true
		}
		return "", false
	case r.Field == nil:
		return "", r.Contains == "" || r.accepts(string(response.body[:min(len(response.body), reportBytes)]))
	case !inspect.MayHaveField(response.body, r.Field[len(r.Field)-1]):
		return "", false
	}
	tests := r.Equals != nil || r.NotEquals != nil || r.Contains != ""
	found := wire.Find(response.document(), r.Field, func(v wire.Value) bool {
		if tests {
			return r.accepts(textOf(v))
		}
		return !isUnset(v, response.allText())
	})
	return textOf(found), !found.IsZero()
}

func statusMatches(pattern string, status int) bool {
	var buffer [3]byte
	code := strconv.AppendInt(buffer[:0], int64(status), 10)
	return pattern == string(code) || strings.HasSuffix(pattern, "XX") && pattern[0] == code[0]
}

func (r *Rule) accepts(text string) bool {
	equal := func(want string) bool { return strings.EqualFold(text, want) }
	return (r.Equals == nil || slices.ContainsFunc(r.Equals, equal)) && !slices.ContainsFunc(r.NotEquals, equal) &&
		(r.Contains == "" || strings.Contains(strings.ToLower(text), strings.ToLower(r.Contains)))
}

// textOf returns a string without its quotes, a whole number in plain digits, and
// anything else as JSON.
func textOf(v wire.Value) string {
	switch v.Kind() {
	case wire.KindString:
		if text, err := v.AsString(); err == nil {
			return text
		}
	case wire.KindNumber:
		if n, err := v.AsInt64(); err == nil {
			return strconv.FormatInt(n, 10)
		}
	}
	return v.String()
}

func isUnset(v wire.Value, allText bool) bool {
	if v.Kind() == wire.KindNumber {
		n, err := v.AsFloat64()
		return n == 0 && err == nil
	}
	text := v.String()
	return slices.Contains([]string{"false", `""`, "[]", "{}"}, text) || allText && (text == `"0"` || text == `"false"`)
}
