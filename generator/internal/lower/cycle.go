package lower

import "github.com/sturdy/sturdy/generator/internal/model"

// breakCycles turns each field through which a struct would contain itself into a pointer. It
// changes all fields of a cycle, so that the result does not depend on where the search began. It
// uses Tarjan's algorithm for strongly connected components.
func breakCycles(types []*model.Decl) {
	type mark struct{ index, low, component int }
	marks := map[*model.Decl]*mark{}
	var stack []*mark
	var visit func(d *model.Decl) *mark
	visit = func(d *model.Decl) *mark {
		if m := marks[d]; m != nil {
			return m
		}
		m := &mark{index: len(marks) + 1, low: len(marks) + 1}
		marks[d] = m
		depth := len(stack)
		stack = append(stack, m)
		for _, f := range d.Fields {
			if inner := f.Type.Struct(); inner != nil {
				if next := visit(inner); next.component == 0 {
					m.low = min(m.low, next.low)
				}
			}
		}
		if m.low == m.index {
			for _, other := range stack[depth:] {
				other.component = m.index
			}
			stack = stack[:depth]
		}
		return m
	}
	for _, d := range types {
		m := visit(d)
		for _, f := range d.Fields {
			if inner := f.Type.Struct(); inner != nil && marks[inner].component == m.component {
				f.Type = f.Type.In(model.Pointer)
			}
		}
	}
}
