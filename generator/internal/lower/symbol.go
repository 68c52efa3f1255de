package lower

import (
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
	"github.com/sturdy/sturdy/internal/mediatype"
)

// symbolAt returns the symbol for the type at a place, and the operation that contains it, if any.
// The name is that of the enclosing component or operation plus a word for each level, as in
// TagUnit. It depends only on the place, so a new use of a schema cannot rename its type.
func (l *lowerer) symbolAt(at *spec.Place) (model.Symbol, *model.Operation) {
	s := model.Symbol{Key: at.Key(), Qualifier: "Type"}
	var words []string
	var owner *model.Operation
	for p := at; p != nil; p = p.Parent {
		if owner = l.operations[p]; owner != nil {
			s.Base = &owner.Symbol
			break
		}
		if p != at && p.Parent == nil && p.Role == spec.RoleSchema {
			s.Base = l.componentSymbol(p.Name)
			break
		}
		words = append(words, wordFor(p))
	}
	slices.Reverse(words)
	s.Words = strings.Join(words, " ")
	if at.Parent == nil {
		s.Qualifier = qualifiers[at.Role]
	}
	return s, owner
}

var qualifiers = map[spec.Role]string{
	spec.RoleSchema: "Model", spec.RoleSharedParameter: "Param", spec.RoleSharedBody: "Body",
	spec.RoleSharedResponse: "Response", spec.RoleSharedHeader: "Header",
}

// componentSymbol returns a symbol with the name of a component, which may not be declared yet.
func (l *lowerer) componentSymbol(name string) *model.Symbol {
	s := &model.Symbol{Words: name}
	l.afterPending = append(l.afterPending, func() {
		if d := l.components[name]; d != nil {
			s.Base, s.Words = &d.Symbol, ""
		}
	})
	return s
}

func wordFor(p *spec.Place) string {
	switch p.Role {
	case spec.RoleItems:
		return "Item" + p.Name
	case spec.RoleValues:
		return "Value"
	case spec.RoleBody:
		return "Body"
	case spec.RoleContent:
		return ""
	case spec.RoleParameter:
		_, name, _ := strings.Cut(p.Name, ":")
		return name
	case spec.RoleHeader:
		return p.Name + " Header"
	case spec.RoleResponse:
		return responseWord(p)
	case spec.RoleMedia:
		if len(p.Parent.Node.Get("content").Entries()) > 1 && !mediatype.IsJSON(lastListed(p.Name)) {
			return mediaWord(p.Name)
		}
		return ""
	}
	return p.Name
}

func responseWord(p *spec.Place) string {
	statuses := p.Parent.Node.Get("responses").Keys()
	first := slices.IndexFunc(statuses, isSuccess)
	switch status := strings.ToUpper(p.Name); {
	case first >= 0 && statuses[first] == p.Name, first < 0 && status == "DEFAULT":
		return "Response"
	case isSuccess(status):
		return statusWord(status) + " Response"
	case status == "DEFAULT":
		return "Error"
	default:
		return strings.TrimSuffix(statusWord(status), " Error") + " Error"
	}
}

func statusWord(status string) string {
	code, _ := strconv.Atoi(status)
	if text := http.StatusText(code); text != "" {
		return text
	}
	if word := map[string]string{"2XX": "Other", "4XX": "Client", "5XX": "Server"}[status]; word != "" {
		return word
	}
	return "Status " + status
}

func isSuccess(status string) bool { return strings.HasPrefix(status, "2") }

// pathWords names an operation that has no operationId. For example, GET /tags/{id} is GetTagsByID.
func pathWords(method, path string) string {
	words := strings.ToLower(method) + " " + placeholder.ReplaceAllString(keyedPlaceholder.ReplaceAllString(path, "$1"), " by $1 ")
	if strings.Trim(path, "/") == "" {
		words += " root"
	}
	return words
}
