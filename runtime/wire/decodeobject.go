package wire

import (
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
)

// objectInHand is an object that is being read.
type objectInHand struct {
	start bookmark
	// agreed is set once every repeated key is known to repeat its value too, as
	// Jackson's discriminators do.
	agreed bool
}

func (d *decoder) object(first byte, p *plan, dst unsafe.Pointer) *fault {
	if first != '{' {
		return d.mismatch("an object")
	}
	m, successor := p.model(), d.state(p).successor
	var few [2]uint64
	seen := fieldSet(few[:])
	if len(m.list) > 64*len(few) {
		seen = make(fieldSet, len(m.list)/64+1)
	}
	object := objectInHand{start: d.here()}
	missing, previous := m.required, 0

	more, err := d.Open()
	for ; more; more, err = d.Next('}') {
		i := int(successor[previous])
		if d.Peek(); i == len(m.list) || !d.TakePrefix(&m.list[i].prefix) && !d.Take(m.list[i].key) {
			key, err := d.Key()
			if err != nil {
				return d.check(err)
			}
			var declared bool
			if i, declared = indexOf(m, key); !declared {
				if failure := d.entry(m.other.plan, unsafe.Add(dst, m.other.offset), key, &object); failure != nil {
					return failure
				}
				continue
			}
			successor[previous] = int32(i)
		}
		previous = i + 1
		f := &m.list[i]
		if seen.has(i) {
			if failure := d.repeated(&object); failure != nil {
				return failure
			}
			_ = d.Skip() // repeated has checked the whole object
			continue
		}
		seen.add(i)
		if f.needed {
			missing--
		}
		var failure *fault
		switch first := d.Peek(); {
		case first == '{' && d.deferred(m, f):
			failure = d.entry(m.other.plan, unsafe.Add(dst, m.other.offset), []byte(f.name), &object)
		case first == 'n' || first == '"' && f.blankable:
			failure = d.field(f, unsafe.Add(dst, f.offset))
		default:
			failure = d.value(f.plan, unsafe.Add(dst, f.offset))
		}
		if failure != nil {
			return failure.inField(p, f)
		}
	}
	if err != nil || missing == 0 {
		return d.check(err)
	}
	i := 0
	for !m.list[i].needed || seen.has(i) {
		i++
	}
	return (&fault{cause: errMemberMissing, at: noExcerpt}).inField(p, &m.list[i])
}

type fieldSet []uint64

func (s fieldSet) has(i int) bool { return s[i>>6]&(1<<(i&63)) != 0 }
func (s fieldSet) add(i int)      { s[i>>6] |= 1 << (i & 63) }

func (d *decoder) entries(first byte, p *plan, dst unsafe.Pointer) *fault {
	if first != '{' {
		return d.mismatch("an object")
	}
	p.entries.create(dst)
	object := objectInHand{start: d.here()}
	more, err := d.Open()
	for ; more; more, err = d.Next('}') {
		key, err := d.Key()
		if err != nil {
			return d.check(err)
		}
		if failure := d.entry(p, dst, key, &object); failure != nil {
			return failure
		}
	}
	return d.check(err)
}

// entry reads a member's value into the map at dst.
func (d *decoder) entry(p *plan, dst unsafe.Pointer, name []byte, object *objectInHand) *fault {
	if *(*unsafe.Pointer)(dst) == nil {
		p.entries.create(dst)
	}
	key, elem := d.slabs.keep(name, d.inputLeft()), d.borrow(p.elem)
	if failure := d.value(p.elem, elem); failure != nil {
		return failure.inMember(key)
	}
	added := p.entries.move(dst, key, elem)
	d.state(p.elem).temporary = elem
	if added {
		return nil
	}
	return d.repeated(object)
}

// repeated checks that no key of the object has two values, since either could be
// the one that the server means.
func (d *decoder) repeated(object *objectInHand) *fault {
	if object.agreed {
		return nil
	}
	resume := d.here()
	d.seek(object.start)
	members, err := d.AppendChildren(nil)
	if err != nil {
		return d.check(err)
	}
	values := make(map[string][]byte, len(members))
	for _, m := range members {
		value := d.Data[m.Start:m.End]
		if earlier, ok := values[string(m.Key)]; ok && !jsonscan.Equal(earlier, value) {
			return (&fault{cause: errKeyRepeated, at: m.Start}).inMember(string(m.Key))
		}
		values[string(m.Key)] = value
	}
	d.seek(resume)
	object.agreed = true
	return nil
}
