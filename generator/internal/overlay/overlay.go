// Package overlay applies OpenAPI Overlay files to the tree of a spec. Every value keeps its
// position in the spec or in the overlay that added it. The package imports only tree and diag.
package overlay

import (
	"net/url"
	"slices"
	"strings"

	"github.com/go-openapi/jsonpointer"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/internal/spelling"
)

// fileKey is the key of an action that edits another file of the spec than the main one. Its value
// names the file as a $ref in the main file would.
const fileKey = "x-sturdy-file"

// Edits are the actions for one file of a spec.
type Edits struct {
	// File is the value of x-sturdy-file, or nil for the main file.
	File    *tree.Node
	actions []*tree.Node
}

// Read returns the actions of overlay files, grouped by the file that they edit. unsaved holds the
// content of those overlay files that are not on disk yet.
func Read(files []string, unsaved map[string][]byte, report *diag.List) (main Edits, others []*Edits) {
	byFile := map[string]*Edits{"": &main}
	for _, name := range files {
		for _, action := range readActions(name, unsaved[name], report) {
			file := action.Get(fileKey)
			if byFile[file.String()] == nil {
				others = append(others, &Edits{File: file})
				byFile[file.String()] = others[len(others)-1]
			}
			byFile[file.String()].actions = append(byFile[file.String()].actions, action)
		}
	}
	return main, others
}

// Apply returns root with the actions applied to a copy of it, or nil if the report has an error.
func (e Edits) Apply(root *tree.Node, report *diag.List) *tree.Node {
	if report.Failed() {
		return nil
	}
	if e.actions == nil {
		return root
	}
	values, _ := root.Size()
	// A deep copy shares no nodes, so an edit cannot reach the other uses of a YAML anchor.
	d := &document{root.DeepCopy(), root.Plain(), values + maxAddedValues, report}
	for _, action := range e.actions {
		d.apply(action)
	}
	if report.Failed() {
		return nil
	}
	return d.root
}

// readActions returns the actions of an overlay file, or nil after recording an error. It reads the
// file if data is nil.
func readActions(name string, data []byte, report *diag.List) []*tree.Node {
	if data == nil {
		var err error
		if data, err = tree.ReadFile(name); err != nil {
			report.Errorf(diag.Position{File: name}, "cannot read the overlay: %v", err)
			return nil
		}
	}
	root := tree.Parse(name, data, report)
	if root == nil {
		return nil
	}
	actions := slices.Clone(root.Get("actions").Elements())
	if !strings.HasPrefix(root.Get("overlay").String(), "1.") || len(actions) == 0 {
		report.Errorf(root.Position(), `not an overlay: it needs a version such as "overlay: 1.1.0" and a list of actions`)
	}
	for i, action := range actions {
		// In Overlay 1.2, an action may take its fields from a reusable action.
		if ref := action.Get("$ref"); ref != nil {
			key, _ := url.PathUnescape(strings.TrimPrefix(ref.Text, "#/components/actions/"))
			reusable := root.Get("components").Get("actions").Get(jsonpointer.Unescape(key))
			if reusable == nil {
				report.Errorf(ref.Position(), "$ref %q not found under components/actions of this overlay", ref.Text)
			}
			actions[i] = action.MergedWith(reusable.Get("fields"))
		}
		checkAction(actions[i], report)
	}
	if report.Failed() {
		return nil
	}
	return actions
}

var actionKeys = []string{"target", "description", "update", "remove", "copy", "$ref", fileKey}

// checkAction reports the mistakes that would make an action silently do less than was meant.
func checkAction(action *tree.Node, report *diag.List) {
	for _, field := range action.Fields {
		if !slices.Contains(actionKeys, field.Key) && (!strings.HasPrefix(field.Key, "x-") || strings.HasPrefix(field.Key, "x-sturdy")) {
			report.Errorf(field.Position(), "%q is not a key of an action%s", field.Key, spelling.Suggest(field.Key, actionKeys))
		}
	}
	switch update, remove, source := action.Get("update"), action.Get("remove"), action.Get("copy"); {
	case report.Failed(): // a misspelt key would also be reported as missing
	case action.Get("target") == nil || update == nil && remove == nil && source == nil:
		report.Errorf(action.Position(), "an action needs a target, and one of update, remove or copy")
	case remove != nil && remove.Kind != tree.Bool:
		report.Errorf(remove.Position(), "remove must be true or false, not %s", remove.Kind)
	case action.Get(fileKey) != nil && action.Get(fileKey).String() == "":
		report.Errorf(action.Get(fileKey).Position(), "%s must name a file of the spec", fileKey)
	case update != nil && source != nil && !remove.True():
		report.Errorf(action.Position(), "this action has both update and copy; split it into two actions")
	}
}
