package overlay

import (
	"slices"

	"github.com/theory/jsonpath"
	"github.com/theory/jsonpath/spec"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/tree"
)

// maxAddedValues is how many values overlays may add to a spec, besides doubling it. Without a
// limit, a few dozen actions that copy the spec into itself would use up all memory.
const maxAddedValues = 2_000_000

// document is the spec being edited, in two forms. The tree has the positions, and the JSONPath
// library can only query plain maps and slices. Each edit changes both forms in place, so the
// whole spec is converted only once.
type document struct {
	root       *tree.Node
	plain      any
	valuesLeft int // how many values actions may still add
	report     *diag.List
}

func (d *document) apply(action *tree.Node) {
	switch targets := d.query(action.Get("target")); {
	case len(targets) == 0:
	case action.Get("remove").True():
		d.remove(action, targets)
	case action.Get("update") != nil:
		d.update(action, targets, action.Get("update"))
	case action.Get("copy") != nil:
		if sources := d.query(action.Get("copy")); len(sources) > 1 {
			d.report.Errorf(action.Get("copy").Position(), "copy must match one value, but it matches %d", len(sources))
		} else if len(sources) == 1 {
			source, _, _ := d.locate(sources[0].Path)
			d.update(action, targets, source.DeepCopy()) // the source may be one of the targets
		}
	}
}

func (d *document) remove(action *tree.Node, targets jsonpath.LocatedNodeList) {
	// In reverse order, no removal changes the path of a target that is still to be removed.
	for _, target := range slices.Backward(targets) {
		last := len(target.Path) - 1
		if last < 0 {
			d.report.Errorf(action.Position(), "an action cannot remove the whole spec; correct its target")
			return
		}
		switch parent, plain, replace := d.locate(target.Path[:last]); step := target.Path[last].(type) {
		case spec.Index:
			parent.Items = slices.Delete(parent.Items, int(step), int(step)+1)
			replace(slices.Delete(plain.([]any), int(step), int(step)+1))
		case spec.Name:
			parent.Delete(string(step))
			delete(plain.(map[string]any), string(step))
		}
	}
}

func (d *document) update(action *tree.Node, targets jsonpath.LocatedNodeList, update *tree.Node) {
	values, depth := update.Size()
	first, _, _ := d.locate(targets[0].Path)
	for _, target := range targets {
		d.valuesLeft -= values
		switch n, plain, replace := d.locate(target.Path); {
		case !compatible(n, first):
			d.report.Errorf(action.Position(), "the target matches both %s and %s; split the action", first.Kind, n.Kind)
		case d.valuesLeft < 0 || len(target.Path)+depth >= tree.MaxDepth:
			d.report.Errorf(action.Position(), "this action makes the spec too large or too deep; share values with $ref")
		case n.Kind == tree.List && update.Kind != tree.List:
			replace(d.merge(action, n, plain, update.NewList(update)))
		default:
			replace(d.merge(action, n, plain, update))
		}
	}
}

// merge merges update into n and into n's plain form, and returns the new plain form. Mappings are
// merged key by key, lists are concatenated, and any other value is replaced.
func (d *document) merge(action, n *tree.Node, plain any, update *tree.Node) any {
	switch {
	case !compatible(n, update):
		d.report.Errorf(action.Position(), "cannot merge %s (%s) into %s; remove the old value in an earlier action",
			update.Kind, update.Position(), n.Kind)
		return plain
	case n.Kind == tree.List:
		n.Items = append(n.Items, update.DeepCopy().Items...)
		return append(plain.([]any), update.Plain().([]any)...)
	case n.Kind != tree.Map:
		*n = *update
		return update.Plain()
	}
	object := plain.(map[string]any)
	for _, field := range update.Fields {
		if existing := n.Get(field.Key); existing != nil {
			object[field.Key] = d.merge(action, existing, object[field.Key], field.Value)
		} else {
			field.Value, object[field.Key] = field.Value.DeepCopy(), field.Value.Plain()
			n.SetField(field)
		}
	}
	return object
}

// compatible reports whether a and b are two mappings, two lists or two primitive values.
func compatible(a, b *tree.Node) bool {
	return a.Kind == b.Kind || a.Kind < tree.List && b.Kind < tree.List
}

// locate returns both forms of the value at path, and a function that replaces the plain form.
func (d *document) locate(path spec.NormalizedPath) (n *tree.Node, plain any, replace func(any)) {
	n, plain, replace = d.root, d.plain, func(v any) { d.plain = v }
	for _, step := range path {
		switch parent := plain.(type) {
		case []any:
			i := step.(spec.Index)
			n, plain, replace = n.Items[i], parent[i], func(v any) { parent[i] = v }
		case map[string]any:
			key := string(step.(spec.Name))
			n, plain, replace = n.Get(key), parent[key], func(v any) { parent[key] = v }
		}
	}
	return n, plain, replace
}
