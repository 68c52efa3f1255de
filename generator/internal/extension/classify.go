package extension

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/internal/spelling"
)

var (
	ruleKeys      = []string{"status", "header", "field", "equals", "not-equals", "contains", "as"}
	statusPattern = regexp.MustCompile(`^[2-5](\d\d|XX)$`)
)

// rules reads the x-sturdy-classify of the spec's root or of one operation.
func (r Reader) rules(owner *tree.Node, ops []Operation) (rules []model.Rule) {
	list := owner.Get(classifyKey)
	if list != nil && !list.Is(tree.List) {
		r.Report.Errorf(list.Position(), "classify must be a list of rules, such as [{field: success, equals: false, as: failure}]")
	}
	for _, n := range list.Elements() {
		if r.HasOnlyKeys(n, "a rule", ruleKeys) {
			rules = append(rules, r.rule(n, ops))
		}
	}
	return rules
}

func (r Reader) rule(n *tree.Node, ops []Operation) model.Rule {
	var result *model.Type
	if len(ops) == 1 {
		result = ops[0].Result
	}
	rule := model.Rule{
		Status: r.ruleValues(n, "status"), Equals: r.ruleValues(n, "equals"), NotEquals: r.ruleValues(n, "not-equals"),
		Header: n.Get("header").String(), Contains: n.Get("contains").String(), As: n.Get("as").String(),
		Field: r.responseField(n, "field", result, ops),
	}
	for i, status := range rule.Status {
		if rule.Status[i] = strings.ToUpper(status); !statusPattern.MatchString(rule.Status[i]) {
			r.Report.Errorf(n.Get("status").Position(), "%q is not a status; write a code from 200 to 599, or a range such as 4XX", status)
		}
	}
	if problem := ruleProblem(n, rule); problem != "" {
		r.Report.Errorf(n.Position(), "%s", problem)
	}
	// These outcomes apply only to 2XX responses by default. Error bodies often have the same
	// fields, and a 429 with "success": false must still count as throttling.
	if rule.Status == nil && slices.Contains([]string{"success", "partial", "failure", "status"}, rule.As) {
		rule.Status = []string{"2XX"}
	}
	return rule
}

func ruleProblem(n *tree.Node, r model.Rule) string {
	outcomes := slices.Sorted(maps.Keys(model.Outcomes))
	hasValue, compares := r.Header != "" || r.Field != nil, r.Equals != nil || r.NotEquals != nil
	switch {
	case model.Outcomes[r.As] == "":
		return "the key \"as\" must be one of " + strings.Join(outcomes, ", ") + spelling.Suggest(r.As, outcomes)
	case n.Get("header") != nil && !httpguts.ValidHeaderFieldName(r.Header):
		return "header must be the name of a header"
	case n.Get("contains") != nil && r.Contains == "":
		return "contains must be a non-empty string"
	case r.Header != "" && r.Field != nil:
		return "a rule tests a header or a field, but not both"
	case !hasValue && (compares || r.As == "status"):
		return "this rule needs a header or a field to take its value from"
	case !hasValue && r.Status == nil && r.Contains == "":
		return "a rule needs a status, a header, a field or contains; this one would match every response"
	}
	return ""
}

// ruleValues reads a scalar or a list of scalars, as the strings that the runtime compares.
func (r Reader) ruleValues(rule *tree.Node, key string) []string {
	n := rule.Get(key)
	if n == nil {
		return nil
	}
	items := n.Elements()
	if len(items) == 0 {
		items = []*tree.Node{n}
	}
	var texts []string
	for _, item := range items {
		text := item.String()
		if !item.Scalar() {
			r.Report.Errorf(item.Position(), "%s must be a string, a number, a boolean, or a list of those", key)
		} else if f, err := strconv.ParseFloat(item.JSON(), 64); err == nil && strings.ContainsAny(text, ".eEx") {
			text = strconv.FormatFloat(f, 'f', -1, 64)
		}
		texts = append(texts, text)
	}
	return texts
}
