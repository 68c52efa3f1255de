package generator

import (
	"cmp"
	"maps"
	"slices"

	"github.com/sturdy/sturdy/generator/diag"
	"github.com/sturdy/sturdy/generator/model"
	"github.com/sturdy/sturdy/generator/tree"
)

// relax loosens the fields in which a source departs from its description. They
// go by their Go names, because that is what the decoder's error can tell.
func relax(c *model.Client, entries []tree.Member, report *diag.List) {
	if entries == nil {
		return
	}
	// The field for what a model does not declare is its Target, and has no Field.
	type target struct {
		decl  *model.Decl
		field *model.Field
	}
	targets := map[string]target{}
	for _, d := range c.Types {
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
			hint := cmp.Or(diag.Suggest(m.Key, slices.Sorted(maps.Keys(targets))), `; write Go names as the error gives them, such as "Sample.Value"`)
			report.Errorf(m.Position(), "%q is no field of a model%s", m.Key, hint)
		case how != "raw" && how != "optional":
			report.Errorf(m.Value.Position(), "%s can be relaxed to optional or raw, not to %q", m.Key, how)
		case f == nil:
			d.Target, d.TargetQuoted = model.Value.In(d.Target.Kind), false
			if d.Form == model.Object {
				d.Target = model.Extra
			}
		case how == "raw":
			f.Type, f.Required, f.NilIsNull, f.Quoted, f.Const = model.Value, false, false, false, ""
		case f.Type.Kind != model.Nullable:
			f.Type, f.Required, f.NilIsNull = f.Type.Optional(), false, false
		}
	}
}
