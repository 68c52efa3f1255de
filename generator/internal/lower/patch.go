package lower

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
)

// patcher makes a patch body send only the fields that its caller has set. A required field cannot
// be left unset, and sending its zero value would overwrite the server's data.
type patcher struct {
	*lowerer
	usage *spec.Usage
	// reached lists the types that patches can send, and holders the types that contain each.
	reached []*model.Decl
	holders map[*model.Decl][]*model.Decl
	// variantConstants are the const fields that tell a variant from the others in its union.
	variantConstants map[*model.Field]bool
	// copies holds the patch type of each type that needs one.
	copies map[*model.Decl]*model.Decl
}

// makePatchTypes makes required fields optional in the types that patches send. A type that only
// patches use is changed in place; any other gets a copy, such as TagPatch. It must run before
// breakCycles, while a required pointer still means a field that may be null.
func (l *lowerer) makePatchTypes() {
	if l.patchBodies == nil {
		return
	}
	p := &patcher{
		lowerer: l, usage: l.usage(), holders: map[*model.Decl][]*model.Decl{},
		variantConstants: map[*model.Field]bool{}, copies: map[*model.Decl]*model.Decl{},
	}
	p.findReachable()

	queue := slices.DeleteFunc(slices.Clone(p.reached), func(d *model.Decl) bool { return !p.sendsUnset(d) })
	for i := 0; i < len(queue); i++ {
		if d := queue[i]; p.copies[d] == nil && !p.onlyInPatches(d) {
			p.copies[d] = p.declareCopy(d)
			queue = append(queue, p.holders[d]...)
		}
	}

	for _, d := range p.reached {
		if patch := p.copies[d]; patch != nil {
			p.makePartial(d, patch)
		} else if p.onlyInPatches(d) {
			p.makePartial(d, d)
		}
	}
	for _, body := range l.patchBodies {
		body.Type = p.patchType(body.Type)
	}
}

func (p *patcher) findReachable() {
	visit := func(t *model.Type, holder *model.Decl) {
		for t != nil && t.Elem != nil && !isOperationList(t) {
			t = t.Elem
		}
		if t == nil || t.Kind != model.Named {
			return
		}
		holders, seen := p.holders[t.Decl]
		if !seen {
			p.reached = append(p.reached, t.Decl)
		}
		if holder != nil {
			holders = append(holders, holder)
		}
		p.holders[t.Decl] = holders
	}
	for _, body := range p.patchBodies {
		visit(body.Type, nil)
	}
	for i := 0; i < len(p.reached); i++ {
		d := p.reached[i]
		visit(d.Target, d)
		for _, f := range d.Fields {
			if !f.ReadOnly {
				visit(f.Type, d)
			}
		}
		if d.Form == model.Union {
			p.findVariantConstants(d)
		}
	}
}

// findVariantConstants records the constants that differ between a union's variants. A patch still
// sends such a constant, because the caller sets it by choosing the variant.
func (p *patcher) findVariantConstants(union *model.Decl) {
	constants := map[string][]*model.Field{}
	for _, variant := range union.Fields {
		for _, f := range objectFields(variant.Type) {
			if f.Const != "" {
				constants[f.WireName] = append(constants[f.WireName], f)
			}
		}
	}
	for _, fields := range constants {
		differ := slices.ContainsFunc(fields, func(f *model.Field) bool { return f.Const != fields[0].Const })
		for _, f := range fields {
			p.variantConstants[f] = p.variantConstants[f] || differ
		}
	}
}

// sendsUnset reports whether an object would send or require a field that the caller has not set.
func (p *patcher) sendsUnset(d *model.Decl) bool {
	if d.Form != model.Object {
		return false
	}
	own := p.requiredInPatch(d)
	return slices.ContainsFunc(d.RequiredKeys, func(key string) bool { return !own[key] }) ||
		slices.ContainsFunc(d.Fields, func(f *model.Field) bool {
			return !f.ReadOnly && (f.Required && f.Const == "" && !own[f.WireName] || p.isOptionalConstant(f))
		})
}

// isOptionalConstant reports whether a field is an optional string constant. A request would fill
// in such a field, but a patch should leave it out.
func (p *patcher) isOptionalConstant(f *model.Field) bool {
	return !f.Required && strings.HasPrefix(f.Const, `"`) && !p.variantConstants[f]
}

// declareCopy declares a patch type, named after the original. The braces in its key let the lock
// follow the original if that moves.
func (p *patcher) declareCopy(d *model.Decl) *model.Decl {
	patch := *d
	patch.Symbol = model.Symbol{Key: d.Key + "{patch}", Base: &d.Symbol, Words: "Patch", Qualifier: "Partial"}
	patch.PatchOf, patch.Component, patch.Fields = d, false, nil
	for _, f := range d.Fields {
		field := *f
		field.Symbol = model.Symbol{Key: f.Key, Base: &f.Symbol, Qualifier: f.Qualifier}
		patch.Fields = append(patch.Fields, &field)
	}
	return p.add(&patch)
}

// makePartial makes the fields of patch optional. patch is either the original itself or its copy.
func (p *patcher) makePartial(original, patch *model.Decl) {
	own := p.requiredInPatch(original)
	// Making fields optional would break the callers of a type that sends nothing unset.
	keep := original == patch && !p.sendsUnset(original) || patch.Form != model.Object
	patch.Target = p.patchType(patch.Target)
	patch.RequiredKeys = slices.DeleteFunc(slices.Clone(patch.RequiredKeys), func(key string) bool { return !own[key] })
	for i, f := range patch.Fields {
		if !f.ReadOnly {
			f.Type = p.patchType(f.Type)
		}
		switch {
		case keep:
		case p.isOptionalConstant(original.Fields[i]):
			f.Const = ""
		case f.Required && !own[f.WireName]:
			makeOptional(f)
		}
	}
}

// makeOptional turns a required constant into the field's default, so that it is still sent.
func makeOptional(f *model.Field) {
	if f.NilIsNull || f.Type.Kind == model.Pointer {
		f.Type = f.Type.Unwrapped().In(model.Nullable)
	} else {
		f.Type = f.Type.Optional()
	}
	f.Required, f.NilIsNull, f.Default = false, false, cmp.Or(f.Default, f.Const)
}

// patchType replaces the type inside t with its patch type. It returns t itself if there is none.
func (p *patcher) patchType(t *model.Type) *model.Type {
	switch {
	case t == nil || isOperationList(t):
	case t.Kind == model.Named && p.copies[t.Decl] != nil:
		return p.copies[t.Decl].Type()
	case t.Elem != nil:
		if elem := p.patchType(t.Elem); elem != t.Elem {
			return elem.In(t.Kind)
		}
	}
	return t
}
