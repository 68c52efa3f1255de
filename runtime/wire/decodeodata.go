package wire

import (
	"errors"
	"unsafe"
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
	if failure := d.value(p, dst); failure != nil {
		return failure.inMember(odataResults)
	}
	more, err := d.Next('}')
	if more {
		return &fault{cause: errMoreThanResults, at: d.Pos}
	}
	return d.check(err)
}
