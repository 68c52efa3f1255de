package model

import "slices"

// Unwrapped returns the type inside any pointers and Nullables. Like the other methods in this
// file, it accepts a nil receiver.
func (t *Type) Unwrapped() *Type {
	for t != nil && (t.Kind == Pointer || t.Kind == Nullable) {
		t = t.Elem
	}
	return t
}

// Is reports whether the type is a declaration of the given form.
func (t *Type) Is(form DeclForm) bool {
	t = t.Unwrapped()
	return t != nil && t.Kind == Named && t.Decl.Form == form
}

// Item returns the type of a list's items, and nil for any other type.
func (t *Type) Item() *Type {
	if t = t.Unwrapped(); t.Is(Defined) {
		t = t.Decl.Target
	}
	if t == nil || t.Kind != Slice || t == Bytes {
		return nil
	}
	return t.Elem
}

// JSONFields returns the fields of an object, or of all objects in a union. A field on whose type
// two variants disagree has the type [Value], or a union if both types are structs.
func (t *Type) JSONFields() []*Field {
	if t.Is(Object) {
		return t.Unwrapped().Decl.Fields
	}
	var fields []*Field
	index := map[string]int{}
	for _, variant := range t.Variants() {
		if !variant.Is(Object) {
			continue
		}
		for _, f := range variant.Decl.Fields {
			i, seen := index[f.WireName]
			if !seen {
				index[f.WireName], fields = len(fields), append(fields, f)
				continue
			}
			merged := *fields[i]
			merged.Type = commonType(merged.Type.Unwrapped(), f.Type.Unwrapped())
			fields[i] = &merged
		}
	}
	return fields
}

func commonType(t, u *Type) *Type {
	switch {
	case t.Equal(u):
		return t
	case t.Struct() != nil && u.Struct() != nil:
		return (&Decl{Form: Union, Fields: []*Field{{Type: t}, {Type: u}}}).Type()
	}
	return Value
}

// At returns the type at a path of JSON names, or nil if the spec does not declare the path.
func (t *Type) At(path ...string) *Type {
	for _, name := range path {
		fields := t.JSONFields()
		i := slices.IndexFunc(fields, func(f *Field) bool { return f.WireName == name })
		if i < 0 {
			return nil
		}
		t = fields[i].Type
	}
	return t
}

// Variants returns the types that a union may hold. It flattens nested unions.
func (t *Type) Variants() []*Type {
	if !t.Is(Union) {
		return nil
	}
	var variants []*Type
	seen := map[*Decl]bool{}
	for queue := []*Type{t.Unwrapped()}; len(queue) > 0; queue = queue[1:] {
		switch next := queue[0]; {
		case !next.Is(Union):
			variants = append(variants, next)
		case !seen[next.Decl]:
			seen[next.Decl] = true
			for _, f := range next.Decl.Fields {
				queue = append(queue, f.Type.Unwrapped())
			}
		}
	}
	return variants
}
