package generator

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sturdy/sturdy/generator/internal/diag"
	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/tree"
	"github.com/sturdy/sturdy/internal/spelling"
)

// relax loosens the fields in which a source departs from its description. They
// go by their Go names, because that is what the decoder's error can tell.
func relax(c *model.Client, entries []tree.Field, report *diag.List) {
	if entries == nil {
		return
	}
	// The field for what a model does not declare is its Target, and has no Field.
	type target struct {
		decl  *model.Decl
		field *model.Field
	}
	targets := map[string]target{}
	patchTypes := map[*model.Decl]*model.Decl{}
	for _, d := range c.Types {
		if d.PatchOf != nil {
			patchTypes[d.PatchOf] = d
		}
		if rest, ok := map[model.DeclForm]string{model.Object: "Extra", model.Tuple: "Rest"}[d.Form]; ok {
			targets[d.Name+"."+rest] = target{decl: d}
			for _, f := range d.Fields {
				targets[d.Name+"."+f.Name] = target{d, f}
			}
		}
	}
	for _, m := range entries {
		d, f := targets[m.Key].decl, targets[m.Key].field
		switch how := m.Value.Text; {
		case d == nil:
			hint := cmp.Or(spelling.Suggest(m.Key, slices.Sorted(maps.Keys(targets))), `; write Go names as the error gives them, such as "Sample.Value"`)
			report.Errorf(m.Position(), "%q is no field of a model%s", m.Key, hint)
		case how != "raw" && how != "optional":
			report.Errorf(m.Value.Position(), "%s can be relaxed to optional or raw, not to %q", m.Key, how)
		case how == "raw":
			makeRaw(d, f)
			// What the source takes in a patch departs from the spec in the same way.
			if patch := patchTypes[d]; patch != nil && f == nil {
				makeRaw(patch, nil)
			} else if patch != nil {
				makeRaw(patch, patch.Fields[slices.IndexFunc(patch.Fields, func(g *model.Field) bool { return g.Key == f.Key })])
			}
		case f == nil && len(d.RequiredKeys) > 0:
			d.RequiredKeys = nil
		case f == nil:
			makeRaw(d, nil)
		case f.Type.Kind != model.Nullable:
			f.Type, f.Required, f.NilIsNull = f.Type.Optional(), false, false
		}
	}
}

// makeRaw lets a field take any value. A nil field stands for the type's Target.
func makeRaw(d *model.Decl, f *model.Field) {
	switch {
	case f != nil:
		if f.Default == f.Const {
			f.Default = ""
		}
		f.Type, f.Required, f.NilIsNull, f.Quoted, f.Const = model.Value, false, false, false, ""
	case d.Form == model.Object:
		d.Target, d.TargetQuoted, d.RequiredKeys = model.Extra, false, nil
	default:
		d.Target, d.TargetQuoted = model.Value.In(d.Target.Kind), false
	}
}
