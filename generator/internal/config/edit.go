package config

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v4"

	"github.com/sturdy/sturdy/generator/internal/diag"
)

// Entry is an entry of a mapping. Its value is always written as a string.
type Entry struct{ Key, Value, Comment string }

// SetEntries opens a file, calls [File.SetEntries] and saves the file if it has changed.
func SetEntries(file string, client int, key string, entries []Entry) error {
	f, err := Open(file)
	if err != nil {
		return err
	}
	before := f.text
	if err := f.SetEntries(client, key, entries); err != nil || f.text == before {
		return err
	}
	return f.Save()
}

// SetEntries sets entries in a mapping, such as "relax", of the client with the given index. It
// creates the mapping if necessary. An entry that exists gets the new value and keeps its comment.
// The other entries are appended with their comments, except that JSON cannot hold comments.
func (f *File) SetEntries(client int, key string, entries []Entry) error {
	if len(entries) == 0 {
		return nil
	}
	entries = lastOfEachKey(entries)
	expect := func(settings map[string]any) {
		mapping := childMapping(settings, key)
		for _, entry := range entries {
			mapping[entry.Key] = entry.Value
		}
	}
	return f.editClient(client, key, expect, func(path []string) error { return f.setEntries(append(path, key), entries) })
}

func lastOfEachKey(entries []Entry) (unique []Entry) {
	index := map[string]int{}
	for _, entry := range entries {
		if i, ok := index[entry.Key]; ok {
			unique[i] = entry
		} else {
			index[entry.Key], unique = len(unique), append(unique, entry)
		}
	}
	return unique
}

func (f *File) setEntries(path []string, entries []Entry) error {
	at, err := f.find(path)
	if err != nil {
		return err
	}
	existing := fieldsOf(at.value)
	var replacements []splice
	var added []item
	for _, entry := range entries {
		switch old, ok := existing[entry.Key]; {
		case !ok:
			added = append(added, item{f.quote(entry.Key) + ": " + f.quote(entry.Value), entry.Comment})
		case old.value.Kind == yaml.MappingNode || old.value.Kind == yaml.SequenceNode:
			return f.errorAt(old.value, "cannot set %q, because its value is a list or a mapping; remove it", entry.Key)
		case old.value.Value != entry.Value || old.value.ShortTag() != "!!str" || old.value.Kind == yaml.AliasNode:
			replacements = append(replacements, f.replaceValue(old, f.quote(entry.Value)))
		}
	}
	if err := f.apply(replacements...); err != nil || added == nil {
		return err
	}
	return f.appendTo(path, yaml.MappingNode, added)
}

// AppendItems appends the values of the entries, with their comments, to a list in a client's
// settings, such as the one at "exclude", "paths". It creates the list if necessary.
func (f *File) AppendItems(client int, keys []string, entries []Entry) error {
	if len(entries) == 0 {
		return nil
	}
	last := len(keys) - 1
	expect := func(settings map[string]any) {
		for _, key := range keys[:last] {
			settings = childMapping(settings, key)
		}
		list, isList := settings[keys[last]].([]any)
		if single := settings[keys[last]]; !isList && single != nil {
			list = []any{single}
		}
		for _, entry := range entries {
			list = append(list, entry.Value)
		}
		settings[keys[last]] = list
	}
	return f.editClient(client, keys[0], expect, func(path []string) error { return f.appendItems(append(path, keys...), entries) })
}

func (f *File) appendItems(path []string, entries []Entry) error {
	at, err := f.find(path)
	if err == nil && at.value != nil && at.value.Kind == yaml.ScalarNode && !isNull(at.value) {
		err = f.apply(f.replaceValue(at, "["+f.quote(at.value.Value)+"]")) // a single value stands for a list of one
	}
	if err != nil {
		return err
	}
	var items []item
	for _, entry := range entries {
		items = append(items, item{f.quote(entry.Value), entry.Comment})
	}
	return f.appendTo(path, yaml.SequenceNode, items)
}

// Enable sets a key of a client to true.
func (f *File) Enable(client int, key string) error {
	return f.editClient(client, key, func(settings map[string]any) { settings[key] = true }, func(path []string) error {
		at, err := f.find(append(path, key))
		switch {
		case err != nil:
			return err
		case at.value != nil:
			return f.apply(f.replaceValue(at, "true"))
		}
		return f.appendTo(path, yaml.MappingNode, []item{{text: f.quote(key) + ": true"}})
	})
}

// editClient edits the settings of one client. change receives the path of the client in the file.
func (f *File) editClient(client int, what string, expect func(settings map[string]any), change func(path []string) error) error {
	root, err := parseTree(f.name, []byte(f.text))
	if err != nil {
		return err
	}
	want := root.Plain()
	top, _ := want.(map[string]any)
	clients, path := []any{want}, []string(nil)
	if list, ok := top["clients"]; ok {
		clients, _ = list.([]any)
		path = []string{"clients", strconv.Itoa(client)}
	}
	var settings map[string]any
	if client >= 0 && client < len(clients) {
		settings, _ = clients[client].(map[string]any)
	}
	if settings == nil {
		return f.errorAt(f.root, "cannot edit %s, because the file has no client number %d", what, client+1)
	}
	expect(settings)
	return f.edit(what, want, func() error { return change(path) })
}

// edit runs change, and undoes it unless the text then has exactly the wanted value. This check
// catches a change that would also reach another client through an anchor, or hide a merged value.
func (f *File) edit(what string, want any, change func() error) error {
	before := f.source
	err := change()
	if err == nil {
		if root, err := parseTree(f.name, []byte(f.text)); err == nil && reflect.DeepEqual(root.Plain(), want) {
			return nil
		}
	}
	f.source = before
	if _, explained := errors.AsType[*diag.Diagnostic](err); explained {
		return err
	}
	return diag.Errorf(diag.Position{File: f.name}, "cannot edit %s without changing other settings; "+
		"write it out in full, without anchors, aliases, merge keys or tags", what)
}

// childMapping returns the mapping under a key of a plain value, and creates it if there is none.
func childMapping(parent map[string]any, key string) map[string]any {
	child, ok := parent[key].(map[string]any)
	if !ok {
		child = map[string]any{}
		parent[key] = child
	}
	return child
}

func (f *File) apply(splices ...splice) error {
	edited, err := f.spliced(splices...)
	if err == nil {
		f.source = edited
	}
	return err
}

var (
	plainScalar = regexp.MustCompile(`^[\pL_][\pL\pN_./-]*$`)
	// keywords are not strings in YAML 1.2, or in the YAML 1.1 that many editors still read.
	keywords = []string{"null", "true", "false", "yes", "no", "on", "off", "y", "n"}
)

func (f *File) quote(text string) string {
	if !f.isJSON && plainScalar.MatchString(text) && !slices.Contains(keywords, strings.ToLower(text)) {
		return text
	}
	return quoted(text)
}

// quoted returns text as a quoted string that is valid in both JSON and YAML.
func quoted(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '"' || r == '\\':
			out.WriteString(`\` + string(r))
		case unicode.IsPrint(r) || r > 0xFFFF: // the two formats have no common escape above U+FFFF
			out.WriteRune(r)
		default:
			fmt.Fprintf(&out, `\u%04X`, r)
		}
	}
	return `"` + out.String() + `"`
}
