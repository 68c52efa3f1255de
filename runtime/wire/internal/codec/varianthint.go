package codec

import (
	"slices"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// maxHintDepth limits how deeply tryHint nests, because each level may read its value twice.
const maxHintDepth = 8

// tryHint is a fast path for long lists of unions. It reads the value as the variant that a
// schema.Hint names, and keeps the result only if package unionrule would choose the same
// variant. After one wrong hint for an array or an object, no more are tried for the rest of the
// document; otherwise each level of nesting could double the time.
func (d *decoder) tryHint(t *schema.Type, dst unsafe.Pointer) (done bool, failure *pathError) {
	m, first := t.Model(), d.Peek()
	v := jsonValue{d: d, start: d.here(), kind: jsonscan.KindOf(first)}
	hint, nested := &m.HintByKind[v.kind], v.kind.IsNested()
	if nested && (d.hintFailed || d.hintDepth == maxHintDepth) {
		return false, nil
	}
	if v.kind == jsonscan.KindObject && m.HintByField != nil {
		hint = d.findFieldHint(m.HintByField)
		d.seek(v.start)
	}
	if hint == nil || hint.Variant == nil {
		return false, nil
	}
	variant := unsafe.Add(dst, hint.Variant.Offset)
	d.readLoosely = false
	d.hintDepth++
	failure = d.value(hint.Variant.Type, variant)
	d.hintDepth--
	if failure == nil && (!nested || v.confirms(hint, variant)) || failure.isSyntax() {
		return true, failure
	}
	d.hintFailed = d.hintFailed || nested
	layout.ValueAt(t, dst).SetZero()
	d.seek(v.start)
	return false, nil
}

// confirms reports whether the hint still holds now that v has been read into the variant.
func (v jsonValue) confirms(hint *schema.Hint, variant unsafe.Pointer) bool {
	if hint.Unless != nil {
		extra := extraOf(hint.Variant.Type.Elem.Model(), *(*unsafe.Pointer)(variant))
		if extra != nil && slices.ContainsFunc(hint.Unless, func(name string) bool { return extra[name] != nil }) {
			return false
		}
	}
	if !v.d.readLoosely {
		return true
	}
	defer v.d.seek(v.d.here())
	_, ok := v.scanAndScore(hint.Variant.Type, hint.Variant.Quoted)
	return ok
}

// findFieldHint returns the hint of the next object's first field that gives one, or nil. It leaves
// syntax errors for the actual read to report.
func (d *decoder) findFieldHint(hints map[string]*schema.FieldHint) *schema.Hint {
	for more, _ := d.Open(); more; more, _ = d.Next('}') {
		key, err := d.Key()
		if err != nil {
			return nil
		}
		field := hints[string(key)]
		if field != nil && field.Variant != nil {
			return &field.Hint
		}
		d.Peek()
		start := d.Pos
		if d.Skip() != nil {
			return nil
		}
		if field != nil {
			if hint := field.ByValue[string(d.Data[start:d.Pos])]; hint != nil {
				return hint
			}
		}
	}
	return nil
}
