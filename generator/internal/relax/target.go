package relax

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/sturdy/sturdy/generator/internal/model"
)

// Targets are the parts of a client that relax can change, by their keys:
//
//	Sample.Value   a field of an object or a tuple, or a response header
//	Sample.Extra   the undeclared fields of an object; Rest for a tuple
//	GetTag         the result of a method
//	GetTag.404     the body of one response, for an error or a method with several successes
type Targets struct {
	client *model.Client
	byKey  map[string]*Target
}

// A Target is a field, the Extra or Rest field of a type, or a response's body.
type Target struct {
	Key string
	// Applied is the sum of the changes so far.
	Applied Change

	decl, patch *model.Decl // the type that has the field, and its patch type if it has one
	field       *model.Field
	op          *model.Operation
	response    *model.Response // nil for the result of op as a whole
}

// Find returns the target with a key, or nil.
func (ts *Targets) Find(key string) *Target { return ts.all()[key] }

// ForResponse returns the target for the body of one of an operation's responses, or nil.
func (ts *Targets) ForResponse(op *model.Operation, r *model.Response) *Target {
	if r.Success && r.Field == nil {
		return ts.Find(op.Name)
	}
	return ts.Find(op.Name + "." + r.Status)
}

func (ts *Targets) all() map[string]*Target {
	if ts.byKey != nil {
		return ts.byKey
	}
	ts.byKey = map[string]*Target{}
	add := func(key string, t Target) {
		t.Key = key
		ts.byKey[key] = &t
	}
	patches := map[*model.Decl]*model.Decl{}
	for _, d := range ts.client.Types {
		patches[d.PatchOf] = d
	}
	for _, d := range ts.client.Types {
		rest, ok := map[model.DeclForm]string{model.Object: "Extra", model.Tuple: "Rest", model.Headers: ""}[d.Form]
		if rest != "" {
			add(d.Name+"."+rest, Target{decl: d, patch: patches[d]})
		}
		for i := 0; ok && i < len(d.Fields); i++ {
			add(d.Name+"."+d.Fields[i].Name, Target{decl: d, patch: patches[d], field: d.Fields[i]})
		}
	}
	for _, op := range ts.client.Operations {
		if op.Result != nil && op.Result != model.ReadCloser && !op.Result.Is(model.Result) {
			add(op.Name, Target{op: op})
		}
		for i, r := range op.Responses {
			if r.Body != nil || r.Field != nil && r.Field.Type != model.ReadCloser {
				add(op.Name+"."+r.Status, Target{op: op, response: &op.Responses[i]})
			}
		}
	}
	return ts.byKey
}

// RestoreName undoes the changes of a field's name.
func (t *Target) RestoreName() {
	_ = t.Apply(Change{Name: t.field.DeclaredName}) // the field had that name before
	t.Applied.Name = ""
}

// IsRequired reports whether the target is a field that a response must have.
func (t *Target) IsRequired() bool { return t.field != nil && t.field.Required }

// IsExtra reports whether the target is an Extra or Rest field.
func (t *Target) IsExtra() bool { return t.decl != nil && t.field == nil }

// Type returns the target's type, without the pointer or Nullable that makes it optional. For a
// stream it returns the type of one item.
func (t *Target) Type() *model.Type { return (*t.slot()).Unwrapped() }

// slot returns where the target's type is kept.
func (t *Target) slot() **model.Type {
	switch {
	case t.field != nil:
		return &t.field.Type
	case t.decl != nil:
		return &t.decl.Target
	case t.response != nil && t.response.Field != nil:
		return &t.response.Field.Type
	case t.response != nil:
		return &t.response.Body
	}
	slot := &t.op.Result
	for (*slot).Kind == model.Stream || (*slot).Kind == model.Event {
		copied := **slot // other operations may share the type
		*slot = &copied
		slot = &copied.Elem
	}
	return slot
}

// Apply changes the target.
func (t *Target) Apply(c Change) error {
	isTaken := func(f *model.Field) bool { return f != t.field && f.WireName == c.Name }
	switch {
	case c.Name != "" && (t.field == nil || t.decl.Form != model.Object):
		return fmt.Errorf("%s has no name in JSON to change", t.Key)
	case c.Name != "" && slices.ContainsFunc(t.decl.Fields, isTaken):
		return fmt.Errorf("%s cannot be named %q, which is the name of another field", t.Key, c.Name)
	case t.IsExtra():
		if err := t.applyToExtra(c); err != nil {
			return err
		}
	case t.field == nil:
		t.applyToResponse(c)
	case t.decl.Form == model.Headers && c.Type != nil && c.Type != model.String:
		return fmt.Errorf("%s is a header, and can be relaxed only to optional or string", t.Key)
	default:
		applyToField(t.field, c)
		// Assume that the source differs from the spec in the same way in a patch.
		if t.patch != nil {
			for _, f := range t.patch.Fields {
				if f.Key == t.field.Key {
					applyToField(f, Change{Name: c.Name, Type: c.Type})
				}
			}
		}
	}
	t.Applied = t.Applied.Then(c)
	return nil
}

func applyToField(f *model.Field, c Change) {
	if c.Name != "" {
		f.DeclaredName, f.WireName = cmp.Or(f.DeclaredName, f.WireName), c.Name
	}
	if c.Type != nil {
		if f.Default == f.Const || c.Type != model.Value {
			f.Default = ""
		}
		// A struct is always behind a pointer, because a type must not contain itself.
		c.Optional = c.Optional || !f.Required || f.NilIsNull || c.Type == model.Value || c.Type.Struct() != nil
		if f.Type.Kind == model.Nullable && c.Type != model.Value {
			c.Type = c.Type.In(model.Nullable)
		}
		f.Type, f.Quoted, f.Const = c.Type, false, ""
	}
	if c.Optional {
		if f.Required, f.NilIsNull = false, false; f.Type.Kind != model.Nullable {
			f.Type = f.Type.Optional()
		}
	}
}

func (t *Target) applyToExtra(c Change) error {
	anything := model.Value.In(model.Slice)
	if t.decl.Form == model.Object {
		anything = model.Extra
	}
	kind := map[model.DeclForm]model.Kind{model.Object: model.Map, model.Tuple: model.Slice}[t.decl.Form]
	switch {
	// Without required keys, all that "optional" can mean is that the values may be null.
	case c.Type == model.Value, c.Type == nil && len(t.decl.RequiredKeys) == 0:
		c = Change{Optional: true, Type: anything}
	case c.Type != nil && c.Type.Kind != kind:
		return fmt.Errorf("%s must stay a map or a slice, such as %s", t.Key, model.String.In(kind))
	}
	for _, d := range []*model.Decl{t.decl, t.patch} {
		if d != nil && c.Optional {
			d.RequiredKeys = nil
		}
		if d != nil && c.Type != nil {
			d.Target, d.TargetQuoted = c.Type, false
		}
	}
	return nil
}

func (t *Target) applyToResponse(c Change) {
	slot := t.slot()
	isError := t.response != nil && !t.response.Success
	isItem := t.response == nil && t.op.Result.Kind == model.Stream
	mayBeNil := c.Optional || c.Type != nil && c.Type.Struct() != nil && !isItem
	for i := range t.op.Responses {
		if r := &t.op.Responses[i]; r.Success && (t.response == nil || t.response == r) {
			r.Nullable, r.Optional = r.Nullable || c.Optional, r.Optional || c.Optional && !isItem
			mayBeNil = mayBeNil || r.Nullable || r.Field != nil || r.Media == "" && !isItem
		}
	}
	if *slot = cmp.Or(c.Type, *slot); mayBeNil && !isError {
		*slot = (*slot).Optional()
	}
}
