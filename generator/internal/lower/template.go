package lower

import (
	"regexp"
	"slices"
	"strings"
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
	strayPlaceholder = regexp.MustCompile(`/(:[\pL_][\pL\pN_]*|<[^<>/]+>)`)
)

// template returns the operation's path with each declared path parameter spelled
// {name}, however the spec spells it. Text that names no such parameter stays.
func (op operation) template() string {
	path := op.at.Parent.Name
	declared := map[string]string{}
	for _, ref := range slices.Concat(op.item.Parameters, op.declared.Parameters) {
		if ref.Value.In == "path" {
			declared[foldName(ref.Value.Name)], declared[ref.Value.Name] = ref.Value.Name, ref.Value.Name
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
			continue // matchPath pairs the standard form
		case opening == ':' || opening == '*':
			// The name may be followed by more text, as in :id.json and :from-:to.
			name, word = leadingName(declared, word)
			end = start + 1 + len(word)
			// In /things/{id}:cancel and /{tag}/x:tag, the word is no placeholder.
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
	if name := declared[word]; name != "" {
		return name
	}
	return declared[foldName(word)]
}

// leadingName returns the longest declared name that text opens with, and its
// spelling there. A name ends at a dot, a hyphen or the end of the text.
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
