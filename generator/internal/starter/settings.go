package starter

import (
	"cmp"
	"fmt"
	"go/token"
	"slices"
	"strconv"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/naming"
)

// A setting is a field of the program's settings, which the configuration takes from a variable.
type setting struct {
	Name, Type, Variable string
	// JSON is its value in the configuration.
	JSON string
}

func (p *program) variable(word string) string {
	name := strings.ToUpper(strings.ReplaceAll(p.Name+"-"+word, "-", "_"))
	if !token.IsIdentifier(name) {
		return "_" + name
	}
	return name
}

// addSetting returns the setting's name, which gets a number if the configuration could not tell it
// from an earlier one. format is its JSON, with %s for the variable.
func (p *program) addSetting(name, goType, format string) string {
	word := cmp.Or(naming.FileWord(name), "setting")
	fold := func(name string) string { return strings.ReplaceAll(name, "_", "") }
	s := setting{Name: name, Type: goType, Variable: p.variable(word)}
	isSame := func(other setting) bool {
		return other.Variable == s.Variable || strings.EqualFold(fold(other.Name), fold(s.Name))
	}
	for n := 2; s.Variable == p.URLVariable || slices.ContainsFunc(p.Settings, isSame); n++ {
		s.Name, s.Variable = name+strconv.Itoa(n), p.variable(word+strconv.Itoa(n))
	}
	s.JSON = fmt.Sprintf(format, "${"+s.Variable+"}")
	p.Settings = append(p.Settings, s)
	return s.Name
}

// addArguments gives a value to each parameter that the input sets.
func (p *program) addArguments() {
	for _, f := range []*model.Field{p.From, p.To} {
		if f == nil {
			continue
		}
		value := "to"
		if f == p.From {
			value = "from"
		}
		if f.Type.Kind == model.Pointer {
			value = "&" + value
		}
		p.Arguments = append(p.Arguments, f.Name+": "+value)
	}
	for _, f := range p.Op.Params.Fields {
		switch {
		case slices.Contains(p.required, f):
			name := p.addSetting(f.Name, p.Go(f.Type), jsonFormat(f.Type))
			p.Arguments = append(p.Arguments, f.Name+": s."+name)
			p.TestSettings = append(p.TestSettings, name+": "+p.testValue(f.Type))
		case f.Required && f.Const == "" && p.isPageSize(f):
			p.Arguments = append(p.Arguments, f.Name+": "+strconv.Itoa(cmp.Or(p.Op.Paging.DefaultLimit, 100)))
		}
	}
}

func isNumber(t *model.Type) bool {
	return t.Kind == model.Builtin && t.Import == "" && t != model.String && t != model.Bool
}

// isSimple reports whether one variable can hold a value of the type.
func isSimple(t *model.Type) bool {
	if t.Kind == model.Slice && t != model.Bytes {
		t = t.Elem
	}
	return t.Kind == model.Builtin && t.Import == "" || t == model.Time || t == model.Date || t.Kind == model.Named && t.Is(model.Enum)
}

// jsonFormat returns the JSON of a simple type, with %s for its variable.
func jsonFormat(t *model.Type) string {
	switch {
	case t.Kind == model.Slice:
		return "[" + jsonFormat(t.Elem) + "]"
	case t.Kind == model.Named:
		return jsonFormat(t.Decl.Target)
	case isNumber(t), t == model.Bool:
		return "%s"
	}
	return `"%s"`
}

// testValue returns a Go value of a simple type.
func (p *program) testValue(t *model.Type) string {
	switch {
	case t.Kind == model.Slice:
		return p.Go(t) + "{" + p.testValue(t.Elem) + "}"
	case t.Kind == model.Named && len(t.Decl.Values) > 0:
		return p.Package + "." + t.Decl.Values[0].Name
	case t.Kind == model.Named:
		return p.testValue(t.Decl.Target)
	case t == model.Time:
		return "from"
	case t == model.Date:
		return "wire.DateOf(from)"
	case t == model.Bool:
		return "true"
	case isNumber(t):
		return "1"
	}
	return `"example"`
}
