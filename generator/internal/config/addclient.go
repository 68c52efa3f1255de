package config

import (
	"strings"

	"go.yaml.in/yaml/v4"

	"github.com/sturdy/sturdy/generator/internal/tree"
)

// AddClient appends a client, whose settings are given as a YAML block mapping. If the file has only
// the settings of one client, they become the first item of a new list of clients. The result says
// whether the new client's comments were kept, which is not possible in a list in brackets.
func (f *File) AddClient(settings string) (keptComments bool, err error) {
	root, err := parseTree(f.name, []byte(f.text))
	if err != nil {
		return false, err
	}
	added, err := parseTree(f.name, []byte(settings))
	if err != nil {
		return false, err
	}
	clients := []any{root.Plain()}
	if list := root.Get("clients"); list != nil {
		clients, _ = list.Plain().([]any)
	}
	text, want := strings.TrimRight(settings, "\n"), added.Plain().(map[string]any)
	list := fieldsOf(f.root)["clients"].value
	if keptComments = !isFlow(f.root) && (list == nil || !isFlow(list)); !keptComments {
		var fields []string
		for _, field := range added.Fields {
			if field.Value.Kind == tree.Null { // the key only held comments
				delete(want, field.Key)
			} else {
				fields = append(fields, quoted(field.Key)+": "+field.Value.JSON())
			}
		}
		text = "{" + strings.Join(fields, ", ") + "}"
	}
	return keptComments, f.edit("the list of clients", map[string]any{"clients": append(clients, want)}, func() error {
		if list == nil {
			if err := f.apply(f.nestInClients()...); err != nil {
				return err
			}
		}
		return f.appendTo([]string{"clients"}, yaml.SequenceNode, []item{{text: text}})
	})
}

// nestInClients returns the splices that make the whole file the first item of a list of clients.
func (f *File) nestInClients() []splice {
	start, end := f.start(f.root), f.end(f.root)
	if isFlow(f.root) {
		return []splice{{start, start, `{"clients": [`}, {end, end, "]}"}}
	}
	first := f.start(f.root.Content[0])
	splices := []splice{{first, first, "clients:\n" + f.blockIndent(f.root) + "  - "}}
	for _, line := range f.lineStarts[f.lineAt(first)+1 : f.lineAt(f.blockEnd(end, ""))+1] {
		if f.lineEnd(line) > line {
			splices = append(splices, splice{line, line, "    "})
		}
	}
	return splices
}
