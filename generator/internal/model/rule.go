package model

import "strings"

// Rule classifies the responses that meet all of its conditions. The runtime's
// source.Rule says what each field means.
type Rule struct {
	Status            []string
	Header            string
	Field             []string
	Equals, NotEquals []string
	Contains          string
	As                string
}

// Outcomes maps each value of a rule's As to the runtime's constant for it.
var Outcomes = map[string]string{
	"success": "AsSuccess", "partial": "AsPartial", "failure": "AsFailure", "retry": "AsRetry",
	"throttled": "AsThrottled", "credentials-rejected": "AsRejected", "status": "AsStatus",
}

// String formats the rule on one line: "2XX field success = false is failure".
func (r Rule) String() string {
	var words []string
	add := func(prefix, text string) {
		if text != "" {
			words = append(words, prefix+text)
		}
	}
	add("", strings.Join(r.Status, "|"))
	add("header ", r.Header)
	add("field ", strings.Join(r.Field, "."))
	add("= ", strings.Join(r.Equals, "|"))
	add("!= ", strings.Join(r.NotEquals, "|"))
	add("contains ", r.Contains)
	add("is ", r.As)
	return strings.Join(words, " ")
}
