package lower

import "github.com/sturdy/sturdy/generator/internal/model"

// breakCycles makes a pointer of each field through which a struct would contain
// itself. All the fields of a cycle are changed, so that the result does not depend
// on where the search began. This is Tarjan's search for strongly connected parts.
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
			for _, member := range stack[depth:] {
				member.component = m.index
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
