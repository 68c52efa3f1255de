// Package relax applies the relax setting of sturdy.yaml, which corrects the model where a server
// differs from its spec. Entries use Go names, because decoding errors report Go names, so this
// stage runs after naming. It imports diag, tree and model.
package relax

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/internal/spelling"
)

// A Change is the value of one entry, such as "optional", "raw" or "optional named user_id []string".
type Change struct {
	Optional bool
	Name     string      // the field's name on the wire, or "" to keep it
	Type     *model.Type // nil to keep the type; model.Value for raw
}

// Then returns the sum of two changes.
func (c Change) Then(next Change) Change {
	return Change{c.Optional || next.Optional, cmp.Or(next.Name, c.Name), cmp.Or(next.Type, c.Type)}
}

// String returns the change as sturdy.yaml spells it.
func (c Change) String() string {
	var words []string
	if c.Optional && c.Type != model.Value {
		words = append(words, "optional")
	}
	if c.Name != "" {
		words = append(words, "named", c.Name)
	}
	if c.Type == model.Value {
		words = append(words, "raw")
	} else if c.Type != nil {
		words = append(words, c.Type.String())
	}
	return strings.Join(words, " ")
}

// Apply changes the model as the entries say, and returns its targets.
func Apply(c *model.Client, entries []tree.Field, report *diag.List) *Targets {
	targets := &Targets{client: c}
	// A key with more literal text comes later, so that its type wins.
	specificity := func(entry tree.Field) int {
		if !strings.Contains(entry.Key, "*") {
			return math.MaxInt
		}
		return len(strings.ReplaceAll(entry.Key, "*", ""))
	}
	bySpecificity := func(a, b tree.Field) int { return cmp.Compare(specificity(a), specificity(b)) }
	for _, entry := range slices.SortedStableFunc(slices.Values(entries), bySpecificity) {
		matches := targets.matching(entry.Key)
		change, err := targets.parse(entry.Value.Text)
		switch {
		case matches == nil:
			hint := spelling.Suggest(entry.Key, slices.Sorted(maps.Keys(targets.all())))
			hint = cmp.Or(hint, `; write Go names, as in "Sample.Value", or a method's name for its result`)
			report.Errorf(entry.Position(), "%q is not a field of a model%s", entry.Key, hint)
		case err != nil:
			report.Errorf(entry.Value.Position(), "%s can be relaxed to optional, raw or a Go type, not to %q: %v",
				entry.Key, entry.Value.Text, err)
		default:
			for _, target := range matches {
				if err := target.Apply(change); err != nil {
					report.Errorf(entry.Value.Position(), "%v", err)
				}
			}
		}
	}
	if entries != nil {
		targets.UpdatePaging()
	}
	return targets
}

// matching returns the target of a key. A key with a * matches the declared fields of the types
// that responses hold. It leaves out types that only requests use, which no server can contradict.
func (ts *Targets) matching(key string) (matches []*Target) {
	if !strings.Contains(key, "*") {
		if target := ts.Find(key); target != nil {
			return []*Target{target}
		}
		return nil
	}
	pattern := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(key), `\*`, ".*") + "$")
	received := ts.receivedTypes()
	for name, target := range ts.all() {
		if target.field != nil && received[target.decl] && pattern.MatchString(name) {
			matches = append(matches, target)
		}
	}
	return matches
}

func (ts *Targets) receivedTypes() map[*model.Decl]bool {
	received := map[*model.Decl]bool{}
	var visit func(*model.Type)
	visit = func(t *model.Type) {
		if t == nil || t.Leaf().Decl == nil || received[t.Leaf().Decl] {
			return
		}
		d := t.Leaf().Decl
		received[d] = true
		visit(d.Target)
		for _, f := range d.Fields {
			visit(f.Type)
		}
	}
	for _, op := range ts.client.Operations {
		visit(op.Result)
		for _, r := range op.Responses {
			visit(r.Body)
		}
	}
	return received
}

func (ts *Targets) parse(text string) (c Change, err error) {
	text, c.Optional = strings.CutPrefix(strings.TrimSpace(text)+" ", "optional ")
	if rest, ok := strings.CutPrefix(strings.TrimSpace(text), "named "); ok {
		c.Name, text, _ = strings.Cut(strings.TrimSpace(rest), " ")
	}
	switch text = strings.TrimSpace(text); {
	case text == "raw":
		c.Type = model.Value
	case text != "" || c == Change{}:
		c.Type, err = ts.parseType(text, 0)
	}
	if c.Type != nil && c.Type.Kind == model.Pointer { // *string is how a Go programmer says "optional string"
		c.Optional, c.Type = true, c.Type.Elem
	}
	return c, err
}

var builtins = []*model.Type{
	model.String, model.Bool, model.Int64, model.Float64, model.Bytes, model.Time, model.Date, model.Decimal, model.Value,
	model.Int, {Name: "int32"}, {Name: "uint32"}, {Name: "uint64"}, {Name: "float32"},
}

// CanSpell reports whether an entry can name a type that the client does not declare.
func CanSpell(t *model.Type) bool {
	return t == model.Bytes.Elem || slices.ContainsFunc(builtins, t.Equal)
}

func (ts *Targets) parseType(text string, depth int) (*model.Type, error) {
	const maxDepth = 32
	var names []string
	for _, t := range builtins {
		if names = append(names, t.String()); text == t.String() {
			return t, nil
		}
	}
	for prefix, kind := range map[string]model.Kind{"[]": model.Slice, "map[string]": model.Map, "*": model.Pointer} {
		if rest, ok := strings.CutPrefix(text, prefix); ok && depth < maxDepth {
			elem, err := ts.parseType(rest, depth+1)
			switch {
			case err != nil:
				return nil, err
			case kind == model.Pointer && elem.CanBeAbsent():
				return nil, fmt.Errorf("%s can be null already, and needs no pointer", elem)
			}
			return elem.In(kind), nil
		}
	}
	for _, d := range ts.client.Types {
		if d.Form > model.Tuple && d.Form < model.Enum {
			continue // an operation's params, headers or result
		}
		if names = append(names, d.Name); text == d.Name && d.Form == model.Alias {
			return d.Target, nil
		} else if text == d.Name {
			return d.Type(), nil
		}
	}
	return nil, fmt.Errorf("there is no type %s%s", text, spelling.Suggest(text, append(names, "optional", "raw")))
}

// UpdatePaging makes each paging rule follow the changes to its result. It returns the operations
// that are no longer paged, because their list has become something else.
func (ts *Targets) UpdatePaging() (lost []*model.Operation) {
	for _, op := range ts.client.Operations {
		p := op.Paging
		if p == nil {
			continue
		}
		for _, path := range []*[]string{&p.Items, &p.Next, &p.More, &p.Done, &p.Total, &p.PageCount} {
			*path = respelled(op.Result, *path)
		}
		// A list that has moved into or out of an envelope can be followed, unless the cursor was beside it.
		if itemsAt(op.Result, p.Items) == nil && p.Next == nil && p.Style != model.ODataStyle {
			p.Items = onlyList(op.Result)
		}
		if p.Item = itemsAt(op.Result, p.Items); p.Item == nil {
			op.Paging, op.LooksPaged, lost = nil, true, append(lost, op)
		}
		p.Last = respelled(p.Item, p.Last)
	}
	return lost
}

// respelled returns a path of JSON names with the names that its fields now have.
func respelled(t *model.Type, path []string) []string {
	path = slices.Clone(path)
	for i, name := range path {
		for _, f := range t.JSONFields() {
			if f.DeclaredName == name {
				path[i] = f.WireName
			}
		}
		t = t.At(path[i])
	}
	return path
}

// onlyList returns the path of an object's list, if it has exactly one, and otherwise nil.
func onlyList(t *model.Type) []string {
	lists := slices.DeleteFunc(slices.Clone(t.JSONFields()), func(f *model.Field) bool { return f.Type.Item() == nil })
	if len(lists) != 1 {
		return nil
	}
	return []string{lists[0].WireName}
}

func itemsAt(t *model.Type, path []string) *model.Type {
	switch t = t.Unwrapped(); {
	case t == nil, t == model.Value:
		return t
	case len(path) == 0:
		return t.Item()
	case t.Kind == model.Map && t.Elem == model.Value: // an unknown object, which need not hold the list
		return nil
	case t.Kind == model.Map:
		return itemsAt(t.Elem, path[1:])
	}
	return itemsAt(t.At(path[0]), path[1:])
}
