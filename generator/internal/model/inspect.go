package model

// Present returns the type inside the wrappers that say only whether a value is there.
// Like the other methods in this file, it accepts nil.
func (t *Type) Present() *Type {
	for t != nil && (t.Kind == Pointer || t.Kind == Nullable) {
		t = t.Elem
	}
	return t
}

// Is reports whether the type is a declaration of the given form.
func (t *Type) Is(form DeclForm) bool {
	t = t.Present()
	return t != nil && t.Kind == Named && t.Decl.Form == form
}

// Item returns the type of a list's items, and nil for any other type.
func (t *Type) Item() *Type {
	if t = t.Present(); t.Is(Defined) {
		t = t.Decl.Target
	}
	if t == nil || t.Kind != Slice || t == Bytes {
		return nil
	}
	return t.Elem
}

// JSONFields returns the fields of an object, or those of all objects in a union. A field
// that is a different list in two variants has the type [Value], as no one list type fits.
func (t *Type) JSONFields() []*Field {
	if t.Is(Object) {
		return t.Present().Decl.Fields
	}
	var fields []*Field
	index := map[string]int{}
	for _, variant := range t.Variants() {
		if !variant.Is(Object) {
			continue
		}
		for _, f := range variant.Decl.Fields {
			i, seen := index[f.Wire]
			if !seen {
				index[f.Wire], fields = len(fields), append(fields, f)
				continue
			}
			merged := *fields[i]
			merged.Type = either(merged.Type.Present(), f.Type.Present())
			fields[i] = &merged
		}
	}
	return fields
}

func either(t, u *Type) *Type {
	switch {
	case t.Equal(u):
		return t
	case t.Struct() != nil && u.Struct() != nil:
		return (&Decl{Form: Union, Fields: []*Field{{Type: t}, {Type: u}}}).Type()
	}
	return Value
}

// Variants returns the types that a union may hold, through any unions inside it.
func (t *Type) Variants() []*Type {
	if !t.Is(Union) {
		return nil
	}
	var variants []*Type
	seen := map[*Decl]bool{}
	for queue := []*Type{t.Present()}; len(queue) > 0; queue = queue[1:] {
		switch next := queue[0]; {
		case !next.Is(Union):
			variants = append(variants, next)
		case !seen[next.Decl]:
			seen[next.Decl] = true
			for _, f := range next.Decl.Fields {
				queue = append(queue, f.Type.Present())
			}
		}
	}
	return variants
}
