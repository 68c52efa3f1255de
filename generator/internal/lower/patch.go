package lower

import (
	"cmp"
	"slices"
	"strings"

	"github.com/sturdy/sturdy/generator/internal/model"
	"github.com/sturdy/sturdy/generator/internal/spec"
)

// patcher makes the body of a patch hold only what its caller has set. A required
// field has no way to be unset, and its zero value would overwrite the server's data.
type patcher struct {
	*lowerer
	usage *spec.Usage
	// reached lists the types that patches can send, and holders those that hold each.
	reached []*model.Decl
	holders map[*model.Decl][]*model.Decl
	// tags are the optional constants that tell a variant from the others of its union.
	tags map[*model.Field]bool
	// copies holds the patch type of each type that needs one.
	copies map[*model.Decl]*model.Decl
}

// settlePatches changes a type that only patches use, and gives any other that would
// send an unset field a patch type beside it. It runs before breakCycles, while a
// required pointer still means a field that may be null.
func (l *lowerer) settlePatches() {
	if l.patches == nil {
		return
	}
	p := &patcher{lowerer: l, usage: l.usage(), holders: map[*model.Decl][]*model.Decl{}, tags: map[*model.Field]bool{}, copies: map[*model.Decl]*model.Decl{}}
	p.reach()

	var queue []*model.Decl
	for _, d := range p.reached {
		if p.sendsUnset(d) {
			queue = append(queue, d)
		}
	}
	for i := 0; i < len(queue); i++ {
		if d := queue[i]; p.copies[d] == nil && !p.onlyInPatches(d) {
			p.copies[d] = p.declareCopy(d)
			queue = append(queue, p.holders[d]...)
		}
	}

	for _, d := range p.reached {
		if patch := p.copies[d]; patch != nil {
			p.loosen(d, patch)
		} else if p.onlyInPatches(d) {
			p.loosen(d, d)
		}
	}
	for _, body := range l.patches {
		body.Type = p.patchType(body.Type)
	}
}

func (p *patcher) reach() {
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
	for _, body := range p.patches {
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
			p.findTags(d)
		}
	}
}

// findTags notes the constants that differ between a union's variants. The caller
// sets such a constant by choosing the variant.
func (p *patcher) findTags(union *model.Decl) {
	constants := map[string][]*model.Field{}
	for _, variant := range union.Fields {
		for _, f := range membersOf(variant.Type) {
			if f.Const != "" {
				constants[f.Wire] = append(constants[f.Wire], f)
			}
		}
	}
	for _, fields := range constants {
		if slices.ContainsFunc(fields, func(f *model.Field) bool { return f.Const != fields[0].Const }) {
			for _, f := range fields {
				p.tags[f] = true
			}
		}
	}
}

// sendsUnset reports whether an object would send, or demand, a field that a patch must not.
func (p *patcher) sendsUnset(d *model.Decl) bool {
	if d.Form != model.Object {
		return false
	}
	own := p.ownRequired(d)
	return slices.ContainsFunc(d.RequiredKeys, func(key string) bool { return !own[key] }) ||
		slices.ContainsFunc(d.Fields, func(f *model.Field) bool {
			return !f.ReadOnly && (f.Required && f.Const == "" && !own[f.Wire] || p.isFilledInNeedlessly(f))
		})
}

// isFilledInNeedlessly reports whether a field is an optional constant that requests
// fill in, which they do with strings.
func (p *patcher) isFilledInNeedlessly(f *model.Field) bool {
	return !f.Required && strings.HasPrefix(f.Const, `"`) && !p.tags[f]
}

// declareCopy names a patch type and its fields after the original's. The braces in
// its key let the lock follow the original when that moves.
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

// loosen changes patch, which is the original itself or its copy.
func (p *patcher) loosen(original, patch *model.Decl) {
	own := p.ownRequired(original)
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
		case p.isFilledInNeedlessly(original.Fields[i]):
			f.Const = ""
		case f.Required && !own[f.Wire]:
			makeOptional(f)
		}
	}
}

// makeOptional keeps a required constant as the default, so that it is still sent.
func makeOptional(f *model.Field) {
	if f.NilIsNull || f.Type.Kind == model.Pointer {
		f.Type = f.Type.Present().In(model.Nullable)
	} else {
		f.Type = f.Type.Optional()
	}
	f.Required, f.NilIsNull, f.Default = false, false, cmp.Or(f.Default, f.Const)
}

// patchType returns t itself if nothing in it has a patch type.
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
