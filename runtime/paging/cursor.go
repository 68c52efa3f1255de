package paging

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
)

func (w *Walker) followCursor(a Answer, items reflect.Value) error {
	more := valueAt(a.Result, w.rule.More)
	promised, err := more.AsBool()
	if err != nil && !more.IsZero() {
		return fmt.Errorf("%s does not say whether there are more pages: %w", strings.Join(w.rule.More, "."), err)
	}
	if !promised && !more.IsZero() {
		return w.finish()
	}

	cursor := valueAt(a.Result, w.rule.Next)
	if w.rule.Last != nil && items.Len() > 0 {
		cursor = valueAt(items.Index(items.Len()-1).Addr().Interface(), w.rule.Last)
		promised = true // only an empty page ends this kind
	}
	if cursor.IsZero() || cursor.String() == `""` {
		if promised {
			return fmt.Errorf("there are more pages, but no %s to ask for them with", strings.Join(slices.Concat(w.rule.Next, w.rule.Last), "."))
		}
		return w.finish()
	}
	from := w.state.Param
	if from.IsZero() {
		from = valueAt(w.params, w.rule.Param)
	}
	if err := w.visit(from.String(), cursor.String()); err != nil {
		return err
	}
	w.state.Param = cursor
	return nil
}
