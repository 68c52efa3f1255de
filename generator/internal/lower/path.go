package lower

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/internal/spelling"
)

var (
	// routePlaceholders match the placeholders of web frameworks that specs are copied
	// from. The first group of each is the name.
	routePlaceholders = regexp.MustCompile(strings.Join([]string{
		`\{\{([^{}/]+)\}\}`, // {{id}}
		`\{:?([^{}:?]+)(?:\?|:(?:[^{}]|\{[^{}]*\})*)?\}`, // {:id}, {id?}, {id:[0-9]{3}}, and {id} itself
		`<(?:\w+:)?([^<>/:]+)>`,                          // <id>, <int:id>
		`\[([^\[\]/]+)\]`,                                // [id]
		`[:*]([\pL\pN_][-.\pL\pN_]*)`,                    // :id, *path
	}, "|"))
	undeclaredPlaceholder = regexp.MustCompile(`/(:[\pL_][\pL\pN_]*|<[^<>/]+>)`)
)

// pathTemplate returns the operation's path with each declared path parameter written as {name},
// whichever syntax the spec uses. Text that names no declared parameter is left unchanged.
func (op operation) pathTemplate() string {
	path := op.at.Parent.Name
	declared := map[string]string{}
	for _, ref := range slices.Concat(op.item.Parameters, op.declared.Parameters) {
		if ref.Value.In == "path" {
			declared[spelling.Fold(ref.Value.Name)], declared[ref.Value.Name] = ref.Value.Name, ref.Value.Name
		}
	}
	braced := map[string]bool{}
	for _, match := range placeholder.FindAllStringSubmatch(path, -1) {
		braced[match[1]] = true
	}

	var out strings.Builder
	rest := 0
	for _, match := range routePlaceholders.FindAllStringSubmatchIndex(path, -1) {
		start, end := match[0], match[1]
		group := 2 + slices.IndexFunc(match[2:], func(i int) bool { return i >= 0 })
		word := path[match[group]:match[group+1]]
		name := declaredName(declared, word)
		switch opening := path[start]; {
		case opening == '{' && (end-start == len(word)+2 || declared[path[start+1:end-1]] != ""):
			continue // bindPathParameters pairs the standard form
		case opening == ':' || opening == '*':
			// The name may be followed by more text, as in :id.json and :from-:to.
			name, word = leadingName(declared, word)
			end = start + 1 + len(word)
			// In /things/{id}:cancel and /{tag}/x:tag, the word is not a placeholder.
			if before := path[:start]; strings.HasSuffix(before, "}") || braced[name] && !strings.HasSuffix(before, "/") {
				continue
			}
		}
		if name != "" {
			out.WriteString(path[rest:start] + "{" + name + "}")
			rest = end
		}
	}
	return out.String() + path[rest:]
}

func declaredName(declared map[string]string, word string) string {
	return cmp.Or(declared[word], declared[spelling.Fold(word)])
}

// leadingName returns the longest declared name that text starts with, and how text spells it. A
// name ends at a dot, a hyphen or the end of the text.
func leadingName(declared map[string]string, text string) (name, spelled string) {
	const longest = 256
	for end := min(len(text), longest); end > 0; end-- {
		if end < len(text) && text[end] != '.' && text[end] != '-' || text[end-1] == '.' || text[end-1] == '-' {
			continue
		}
		if name = declaredName(declared, text[:end]); name != "" {
			return name, text[:end]
		}
	}
	return "", ""
}

// bindPathParameters pairs the placeholders in the path with the declared path parameters.
func (l *lowerer) bindPathParameters(op operation, declared []*model.Field) {
	used := map[*model.Field]bool{}
	var out strings.Builder
	rest := 0
	literal := strings.NewReplacer("{", "%7B", "}", "%7D")
	for _, match := range placeholder.FindAllStringSubmatchIndex(op.Path, -1) {
		before, written, after := op.Path[:match[0]], op.Path[match[2]:match[3]], op.Path[match[1]:]
		name := cmp.Or(strings.Trim(written, "+*"), written) // {path+} may hold slashes
		f := findField(declared, written, name)
		if f == nil && strings.Contains(before, "?") {
			f = findField(op.Params.Fields, written, name)
			if f != nil && f.Input.In == model.InQuery && strings.HasSuffix(before, f.WireName+"=") {
				// The query parameter sends this pair.
				out.WriteString(literal.Replace(strings.TrimSuffix(op.Path[rest:match[0]], f.WireName+"=")))
				rest = match[1] + len(after) - len(strings.TrimPrefix(after, "&"))
				continue
			}
			f = nil
		}
		if f == nil {
			l.report.Warnf(op.at.Position(), "path parameter {%s} is not declared; it is assumed to be a string", written)
			f = &model.Field{Type: model.String, WireName: name, Required: true, Input: &model.Input{In: model.InPath}}
			f.Symbol = model.Symbol{Key: "path:" + name, Words: name, Qualifier: "path"}
			declared = append(declared, f)
		}
		f.Input.Reserved = f.Input.Reserved || name != written
		f.Input.Quoted = strings.HasSuffix(before, "'") && strings.HasPrefix(after, "'")
		used[f] = true
		out.WriteString(literal.Replace(op.Path[rest:match[0]]) + "{" + f.WireName + "}")
		rest = match[1]
	}
	op.Path = strings.TrimRight(out.String()+literal.Replace(op.Path[rest:]), "?&")
	for _, f := range declared {
		if used[f] {
			op.Params.Fields = append(op.Params.Fields, f)
		} else {
			l.report.Warnf(op.at.Position(), "path parameter %q is not in the path; it is left out", f.WireName)
		}
	}
}

// findField finds the parameter for a placeholder by its exact text, or else by name in any case.
func findField(fields []*model.Field, written, name string) *model.Field {
	i := slices.IndexFunc(fields, func(f *model.Field) bool { return f.WireName == written })
	if i < 0 {
		i = slices.IndexFunc(fields, func(f *model.Field) bool { return strings.EqualFold(f.WireName, name) })
	}
	if i < 0 {
		return nil
	}
	return fields[i]
}
