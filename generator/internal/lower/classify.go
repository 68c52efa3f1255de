package lower

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/internal/spelling"
)

var (
	ruleKeys      = []string{"status", "header", "field", "equals", "not-equals", "contains", "as"}
	statusPattern = regexp.MustCompile(`^[2-5](\d\d|XX)$`)
)

// classify reads the rules of the source and of each operation, once all types are filled in.
func (l *lowerer) classify(ops []operation) {
	l.client.Rules, l.client.ErrorField = l.rules(l.doc.Root, ops), l.errorField(l.doc.Root, nil, ops)
	for _, op := range ops {
		op.Rules, op.ErrorField = l.rules(op.at.Node, []operation{op}), l.errorField(op.at.Node, op.Result, []operation{op})
		for _, other := range l.otherForms[op.Operation] {
			other.Rules, other.ErrorField = op.Rules, op.ErrorField
		}
	}
	if l.isPI() {
		l.addPIConventions()
	}
}

func (l *lowerer) errorField(owner *tree.Node, result *model.Type, ops []operation) []string {
	if n := owner.Get(factErrorField); n != nil {
		return l.fieldPath(n, factErrorField, result, ops)
	}
	return nil
}

// fieldPath needs no declared field, as those that report failures seldom are. It refuses
// only an undeclared one that is nearly a declared one.
func (l *lowerer) fieldPath(n *tree.Node, key string, result *model.Type, ops []operation) []string {
	path, _ := resolve(result, l.memberNames(n, key))
	if n.Is(tree.List) {
		return path
	}
	if text := n.String(); strings.HasPrefix(text, "$.") || strings.HasPrefix(text, "/") || strings.Contains(text, "[") {
		l.report.Errorf(n.Position(), "%s is not a path of fields; join names and indexes with dots, as in errors.0.code, or write them as a list", n.JSON())
		return path
	} else if strings.Contains(text, "*") {
		return path
	}
	var known []string
	for _, op := range ops {
		types := []*model.Type{op.Result}
		for _, r := range op.Responses {
			types = append(types, r.Body)
		}
		for _, t := range types {
			if typeAt(t, path...) != nil {
				return path
			}
			for _, m := range shallowMembers(t) {
				known = append(known, strings.Join(m.path, "."))
			}
		}
	}
	if hint := spelling.Suggest(n.String(), known); hint != "" {
		l.report.Errorf(n.Position(), "no response declares the field %s%s If it is right, write it as a list of names", n.JSON(), hint)
	}
	return path
}

func (l *lowerer) rules(owner *tree.Node, ops []operation) []model.Rule {
	list := owner.Get(factClassify)
	if list != nil && !list.Is(tree.List) {
		l.report.Errorf(list.Position(), "classify must be a list of rules, such as [{field: success, equals: false, as: failure}]")
	}
	var rules []model.Rule
	for _, n := range list.Elements() {
		rules = append(rules, l.rule(n, ops))
	}
	return rules
}

func (l *lowerer) rule(n *tree.Node, ops []operation) model.Rule {
	for _, m := range n.Entries() {
		if !slices.Contains(ruleKeys, m.Key) {
			l.report.Errorf(m.Position(), "%q is not a key of a rule%s", m.Key, cmp.Or(spelling.Suggest(m.Key, ruleKeys), "; it has "+strings.Join(ruleKeys, ", ")))
			return model.Rule{}
		}
	}
	r := model.Rule{
		Status: l.ruleValues(n, "status"), Equals: l.ruleValues(n, "equals"), NotEquals: l.ruleValues(n, "not-equals"),
		Header: n.Get("header").String(), Contains: n.Get("contains").String(), As: n.Get("as").String(),
	}
	if field := n.Get("field"); field != nil {
		var result *model.Type
		if len(ops) == 1 {
			result = ops[0].Result
		}
		r.Field = l.fieldPath(field, "field", result, ops)
	}
	for i, status := range r.Status {
		if r.Status[i] = strings.ToUpper(status); !statusPattern.MatchString(r.Status[i]) {
			l.report.Errorf(n.Get("status").Position(), "%q is no status; write a code from 200 to 599, or a range such as 4XX", status)
		}
	}
	if problem := ruleProblem(n, r); problem != "" {
		l.report.Errorf(n.Position(), "%s", problem)
	}
	// Error bodies often have the same fields, and a 429 with "success": false is still throttling.
	if r.Status == nil && slices.Contains([]string{"success", "partial", "failure", "status"}, r.As) {
		r.Status = []string{"2XX"}
	}
	return r
}

func ruleProblem(n *tree.Node, r model.Rule) string {
	outcomes := sortedKeys(model.Outcomes)
	hasValue, tests := r.Header != "" || r.Field != nil, r.Equals != nil || r.NotEquals != nil
	switch {
	case model.Outcomes[r.As] == "":
		return "the key as must be one of " + strings.Join(outcomes, ", ") + spelling.Suggest(r.As, outcomes)
	case n.Get("header") != nil && !httpToken.MatchString(r.Header):
		return "header must be the name of a header"
	case n.Get("contains") != nil && r.Contains == "":
		return "contains must be a text"
	case r.Header != "" && r.Field != nil:
		return "a rule tests a header or a field, and not both"
	case !hasValue && (tests || r.As == "status"):
		return "this rule needs a header or a field to take its value from"
	case !hasValue && r.Status == nil && r.Contains == "":
		return "a rule needs a status, a header, a field or contains; this one would match every response"
	}
	return ""
}

// ruleValues reads a scalar or a list of scalars, as the texts that the runtime compares.
func (l *lowerer) ruleValues(rule *tree.Node, key string) []string {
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
			l.report.Errorf(item.Position(), "%s must be a text, a number, true or false, or a list of those", key)
		} else if f, err := strconv.ParseFloat(item.JSON(), 64); err == nil && strings.ContainsAny(text, ".eEx") {
			text = strconv.FormatFloat(f, 'f', -1, 64)
		}
		texts = append(texts, text)
	}
	return texts
}
