package overlay

import (
	"regexp"
	"strings"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/registry"
	"github.com/theory/jsonpath/spec"

	"github.com/sturdy/sturdy/generator/internal/tree"
)

// query returns what a JSONPath query matches, sorted by path, or nil after recording an error.
func (d *document) query(text *tree.Node) jsonpath.LocatedNodeList {
	standard := toStandardSyntax(text.String())
	path, err := parser.Parse(standard)
	if err != nil {
		d.report.Errorf(text.Position(), "%q is not a valid query (%v); write RFC 9535 JSONPath, "+
			"such as $.paths['/tags']['get','put'], without extensions such as @property, ~ or ^", standard, err)
		return nil
	}
	matches := path.SelectLocated(d.plain).Deduplicate()
	if matches.Sort(); len(matches) == 0 {
		// The standard allows this, but a correction that no longer applies must not go unnoticed.
		d.report.Errorf(text.Position(), "%s matches nothing in the spec; correct it, or remove the action", text.Text)
	}
	return matches
}

var parser = newParser()

// newParser corrects the library's match function. That function anchors the pattern a|b as
// ^a|b$, which also matches "ab", although RFC 9535 requires the whole string to match.
func newParser() *jsonpath.Parser {
	functions := registry.New()
	match := *functions.Get("match")
	*functions.Get("match") = *spec.Extension("match", spec.FuncLogical, match.Validate, func(args []spec.PathValue) spec.PathValue {
		if arg := spec.ValueFrom(args[1]); arg != nil {
			if pattern, ok := arg.Value().(string); ok {
				args[1] = spec.Value("(?:" + pattern + ")")
			}
		}
		return match.Evaluate(args)
	})
	return jsonpath.NewParser(jsonpath.WithRegistry(functions))
}

var (
	queryToken = regexp.MustCompile(`'(\\.|[^'\\])*'|"(\\.|[^"\\])*"|\d+\.\d+` + // literals, which stay as they are
		`|[!=]==` +
		`|\.{0,2}\[([^\[\]'"?]*\])?` + // an opening bracket, or brackets that hold no quotes and no filter
		`|\.\.?[^\s.\[\]()=!<>&|,*'"~^]+`) // a name after a dot
	standardName = regexp.MustCompile(`^[\pL_][\pL\w]*$`)
	indexOrSlice = regexp.MustCompile(`^[-\d\s:]*$`)
)

// toStandardSyntax rewrites the spellings that other overlay tools accept and RFC 9535 does not:
// unquoted keys (.x-internal, .200, [get,put]), a dot before a bracket, and === or !==. A number
// in brackets is a list index, except in responses[200], where it is a status code.
func toStandardSyntax(query string) string {
	previous := ""
	return queryToken.ReplaceAllStringFunc(query, func(token string) string {
		inResponses := strings.Trim(previous, `.[]'"`) == "responses"
		previous = token
		body := strings.TrimLeft(token, ".")
		descendant := strings.TrimSuffix(token, body)
		if descendant == "." {
			descendant = ""
		}
		switch {
		case token == "===" || token == "!==":
			return token[:2]
		case body == "[":
			return descendant + body
		case body[0] != '[' && (body == token || standardName.MatchString(body)):
			return token
		}
		selectors := strings.Split(strings.Trim(body, "[]"), ",")
		for i, s := range selectors {
			if s = strings.TrimSpace(s); s != "*" && (body[0] != '[' || inResponses && len(s) == len("200") || !indexOrSlice.MatchString(s)) {
				selectors[i] = tree.Quote(s)
			}
		}
		return descendant + "[" + strings.Join(selectors, ",") + "]"
	})
}
