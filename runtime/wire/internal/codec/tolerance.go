package codec

import (
	"slices"

	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// A Tolerance lets required fields be missing or null. Such a field keeps its zero value.
// Both functions take a field's Go name after that of its type, as in "Sample.Value".
type Tolerance struct {
	Allows func(field string) bool
	// Used is called once for each field that was missing in a document that was then accepted.
	Used func(field string, times int)
}

// toleratedField is what a decoder knows about one required field that it has found missing.
type toleratedField struct {
	name    string
	allowed bool
	times   int
}

func (d *decoder) lookUpTolerance(m *schema.Model, f *schema.Field) *toleratedField {
	t := d.tolerated[f]
	if t == nil {
		t = &toleratedField{name: m.Type.Name + "." + f.GoName}
		t.allowed = d.tolerance.Allows(t.name)
		put(&d.tolerated, f, t)
	}
	return t
}

// tolerate reports whether a required field may be missing, and counts it if so.
func (d *decoder) tolerate(m *schema.Model, f *schema.Field) bool {
	if d.tolerance == nil {
		return false
	}
	t := d.lookUpTolerance(m, f)
	if t.allowed {
		t.times++
	}
	return t.allowed
}

// toleratesAll reports whether an object may lack all the required fields that are not in seen.
func (d *decoder) toleratesAll(m *schema.Model, seen fieldSet) bool {
	if d.tolerance == nil || slices.Max(seen) == 0 {
		return false
	}
	for i := range m.Fields {
		if f := &m.Fields[i]; f.Required && !seen.has(i) && !d.lookUpTolerance(m, f).allowed {
			return false
		}
	}
	return true
}

func (d *decoder) reportTolerated() {
	for _, t := range d.tolerated {
		if t.times > 0 {
			d.tolerance.Used(t.name, t.times)
		}
	}
}
