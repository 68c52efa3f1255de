package wire

import (
	"errors"
	"slices"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
)

const (
	odataDeferred = "__deferred"
	odataResults  = "results"
)

// deferred reports whether the object that comes next is the link that OData v2
// sends in place of a related entity or collection, and m can keep that in Extra.
func (d *decoder) deferred(m *modelPlan, f *fieldPlan) bool {
	start := d.here()
	found := d.opensWith(odataDeferred) && d.Skip() == nil && d.Peek() == '}'
	d.seek(start)
	declared := f.plan.content()
	if !found || !declared.structured() || m.other.plan.elem.op != opValue {
		return false
	}
	if declared.op != opObject {
		return true
	}
	_, modelled := indexOf(declared.model(), odataDeferred)
	return !modelled
}

// opensWith moves to the value of the next object's first member, if that is key.
func (d *decoder) opensWith(key string) bool {
	if more, _ := d.Open(); !more || !d.Take(`"`) || !d.Take(key) || !d.Take(`"`) || d.Peek() != ':' {
		return false
	}
	d.Pos++
	return true
}

var errMoreThanResults = errors.New(`want an array; this object has more than its "results", which would be lost`)

// results reads {"results":[...]}, which OData v2 sends for an array. With a
// __next beside it the array would be only the first page.
func (d *decoder) results(p *plan, dst unsafe.Pointer) *fault {
	start := d.here()
	if !d.opensWith(odataResults) || d.Peek() != '[' {
		d.seek(start)
		return d.mismatch("an array")
	}
	d.lenient = true
	if failure := d.value(p, dst); failure != nil {
		return failure.inMember(odataResults)
	}
	more, err := d.Next('}')
	if more {
		return &fault{cause: errMoreThanResults, at: d.Pos}
	}
	return d.check(err)
}

var errMoreThanEnvelope = errors.New(`the content is in an OData envelope that has more than its "d", which would be lost; add the envelope to the description`)

// enveloped reads an object that may be an envelope. A model whose members are all
// optional would take one for its own content, and be left empty.
func (d *decoder) enveloped(p *plan, dst unsafe.Pointer) *fault {
	start := d.here()
	members, err := d.AppendChildren(nil)
	if err != nil {
		return d.check(err)
	}
	end, i := d.here(), slices.IndexFunc(members, func(m jsonscan.Child) bool { return string(m.Key) == "d" })
	declared := func(m jsonscan.Child) bool { _, is := indexOf(p.content().model(), m.Key); return is }
	switch {
	case i < 0:
	case len(members) == 1:
		defer d.seek(end)
		start = bookmark{members[0].Start, start.depth + 1}
	case p.content().op == opObject && d.Data[members[i].Start] == '{' && !slices.ContainsFunc(members, declared):
		return &fault{cause: errMoreThanEnvelope, at: noExcerpt}
	}
	d.seek(start)
	return d.value(p, dst)
}
