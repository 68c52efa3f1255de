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

// relax applies the relax setting, which loosens the fields that a source sends differently from
// its spec. Entries use Go names, because decoding errors report Go names.
func relax(c *model.Client, entries []tree.Field, report *diag.List) {
	if entries == nil {
		return
	}
	// A target without a field is the Extra or Rest field of a type, which the model calls Target.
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
	for _, entry := range entries {
		d, f := targets[entry.Key].decl, targets[entry.Key].field
		switch how := entry.Value.Text; {
		case d == nil:
			hint := cmp.Or(spelling.Suggest(entry.Key, slices.Sorted(maps.Keys(targets))), `; write Go names, as in "Sample.Value"`)
			report.Errorf(entry.Position(), "%q is not a field of a model%s", entry.Key, hint)
		case how != "raw" && how != "optional":
			report.Errorf(entry.Value.Position(), "%s can be relaxed to optional or raw, not to %q", entry.Key, how)
		case how == "raw":
			makeRaw(d, f)
			// Assume that the source differs from the spec in the same way in a patch.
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

// makeRaw lets a field hold any value. If f is nil, it changes the type's Extra or Rest field.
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
