package codec

import (
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// mapEntries writes the entries of a map, except those for which skip returns true. They are sorted
// by key, so that equal values give identical bodies.
func (e *Encoder) mapEntries(
	b []byte, t *schema.Type, src unsafe.Pointer, quoted bool, skip func(string) bool,
) (_ []byte, failure *pathError) {
	if isUnset(t, src) {
		return b, nil
	}
	c := copyMap(t, src)
	start, order := len(b), c.sorted()
	for i, ref := range order {
		key := c.keys[ref.index]
		if skip != nil && skip(key) {
			continue
		}
		before := len(b)
		var err error
		if b, err = jsonscan.AppendString(b, key); err != nil {
			return b, encodeError(err).inKey(key)
		}
		if b, failure = e.valueOrNull(append(b, ':'), t.Elem, c.elem(ref.index), quoted); failure != nil {
			return b, failure.inKey(key)
		}
		if b = append(b, ','); cap(b)-len(b) < 2*(len(b)-before) {
			b = growFor(b, len(b)-start, i+1, len(order)-i-1)
		}
	}
	c.release()
	return b, nil
}

// mapCopy holds the keys and elements of a map, in no particular order. Copying the elements is
// faster than looking each one up, and gives them addresses.
type mapCopy struct {
	keys     []string
	elems    sliceHandle
	elemType *schema.Type
	refs     []keyRef

	elemsByType map[*schema.Type]sliceHandle // the slices to reuse for elems
}

var mapCopies = sync.Pool{New: func() any { return &mapCopy{elemsByType: map[*schema.Type]sliceHandle{}} }}

const maxPooledEntries = 1 << 18

func copyMap(t *schema.Type, src unsafe.Pointer) *mapCopy {
	c := mapCopies.Get().(*mapCopy)
	if c.elemType != t.Elem {
		if c.elems, c.elemType = c.elemsByType[t.Elem], t.Elem; c.elems.layout == nil {
			c.elems = newSliceHandle(reflect.SliceOf(t.Elem.Go))
			c.elemsByType[t.Elem] = c.elems
		}
	}
	accessMap(t).copyTo(c, src)
	return c
}

func (c *mapCopy) elem(i int) unsafe.Pointer { return c.elems.layout.item(i, c.elemType.Size) }

// sorted returns the indexes of the entries in the order of their keys.
func (c *mapCopy) sorted() []keyRef {
	n := len(c.keys)
	c.refs = slices.Grow(c.refs[:0], 2*n)[:2*n]
	for i := range n {
		c.refs[i].index = i
	}
	if n > 1 {
		sortKeys(c.keys, c.refs[:n], c.refs[n:], 0)
	}
	return c.refs[:n]
}

// release empties c, so that the pool does not keep the caller's values alive.
func (c *mapCopy) release() {
	if len(c.keys) > maxPooledEntries {
		return
	}
	clear(c.keys)
	c.elems.value.Clear()
	c.keys, c.elems.layout.len = c.keys[:0], 0
	mapCopies.Put(c)
}

func (typedMap[T]) copyTo(c *mapCopy, m unsafe.Pointer) {
	entries, into := *(*map[string]T)(m), (*[]T)(unsafe.Pointer(c.elems.layout))
	keys, elems := slices.Grow(c.keys, len(entries)), slices.Grow(*into, len(entries))
	for key, elem := range entries {
		keys, elems = append(keys, key), append(elems, elem)
	}
	c.keys, *into = keys, elems
}

func (r reflectedMap) copyTo(c *mapCopy, m unsafe.Pointer) {
	entries := valueAt(r.t, m)
	n := entries.Len()
	c.elems.value.Grow(n)
	c.keys, c.elems.layout.len = slices.Grow(c.keys, n)[:n], n
	keys := reflect.ValueOf(&c.keys).Elem()
	for i, entry := 0, entries.MapRange(); entry.Next(); i++ {
		keys.Index(i).SetIterKey(entry)
		c.elems.value.Index(i).SetIterValue(entry)
	}
}
