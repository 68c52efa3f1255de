package codec

import (
	"reflect"
	"slices"
	"sync"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/keysort"
	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// mapEntries writes the entries of a map, except those for which skip returns true. They are sorted
// by key, so that equal values give identical bodies.
func (e *Encoder) mapEntries(
	b []byte, t *schema.Type, src unsafe.Pointer, quoted bool, skip func(string) bool,
) (_ []byte, failure *pathError) {
	if layout.IsUnset(t, src) {
		return b, nil
	}
	c := e.copyMap(t, src)
	start, order := len(b), c.sorted()
	for i, ref := range order {
		key := c.keys[ref.Index]
		if skip != nil && skip(key) {
			continue
		}
		before := len(b)
		var err error
		if b, err = jsonscan.AppendString(b, key); err != nil {
			return b, encodeError(err).inKey(key)
		}
		if b, failure = e.valueOrNull(append(b, ':'), t.Elem, c.elem(ref.Index), quoted); failure != nil {
			return b, failure.inKey(key)
		}
		if b = append(b, ','); cap(b)-len(b) < 2*(len(b)-before) {
			b = growFor(b, len(b)-start, i+1, len(order)-i-1)
		}
	}
	e.keepSpare(c)
	return b, nil
}

// mapCopy holds the keys and elements of a map, in no particular order. Copying the elements is
// faster than looking each one up, and gives them addresses.
type mapCopy struct {
	keys     []string
	elems    layout.SliceHandle
	elemType *schema.Type
	refs     []keysort.Ref
	used     int // how many of the keys and elements hold values from this or an earlier map

	elemsByType map[*schema.Type]layout.SliceHandle // the slices to reuse for elems
}

var mapCopies = sync.Pool{New: func() any { return &mapCopy{elemsByType: map[*schema.Type]layout.SliceHandle{}} }}

const maxPooledEntries = 1 << 18

func (e *Encoder) copyMap(t *schema.Type, src unsafe.Pointer) *mapCopy {
	c := e.spareCopy
	if e.spareCopy = nil; c == nil {
		c = mapCopies.Get().(*mapCopy)
	}
	if c.elemType != t.Elem {
		c.clear()
		if c.elems, c.elemType = c.elemsByType[t.Elem], t.Elem; c.elems.Layout == nil {
			c.elems = layout.NewSliceHandle(reflect.SliceOf(t.Elem.Go))
			c.elemsByType[t.Elem] = c.elems
		}
	}
	accessMap(t).copyTo(c, src)
	c.used = max(c.used, len(c.keys))
	return c
}

// keepSpare keeps c, which may be nil, for the next map. The copy that was kept returns to the pool.
func (e *Encoder) keepSpare(c *mapCopy) {
	if old := e.spareCopy; old != nil && cap(old.keys) <= maxPooledEntries {
		old.clear()
		mapCopies.Put(old)
	}
	e.spareCopy = c
}

func (c *mapCopy) elem(i int) unsafe.Pointer { return c.elems.Layout.Item(i, c.elemType.Size) }

// sorted returns the indexes of the entries in the order of their keys.
func (c *mapCopy) sorted() []keysort.Ref {
	c.refs = keysort.Sort(c.keys, c.refs)
	return c.refs
}

// clear stops c from keeping the caller's values alive.
func (c *mapCopy) clear() {
	if c.used > 0 {
		clear(c.keys[:c.used])
		c.elems.Layout.Len, c.used = c.used, 0
		c.elems.Value.Clear()
	}
}

func (typedMap[T]) copyTo(c *mapCopy, m unsafe.Pointer) {
	entries, into := *(*map[string]T)(m), (*[]T)(unsafe.Pointer(c.elems.Layout))
	keys, elems := slices.Grow(c.keys[:0], len(entries)), slices.Grow((*into)[:0], len(entries))
	for key, elem := range entries {
		keys, elems = append(keys, key), append(elems, elem)
	}
	c.keys, *into = keys, elems
}

func (r reflectedMap) copyTo(c *mapCopy, m unsafe.Pointer) {
	entries := layout.ValueAt(r.t, m)
	n := entries.Len()
	c.elems.Value.SetLen(0)
	c.elems.Value.Grow(n)
	c.keys, c.elems.Layout.Len = slices.Grow(c.keys[:0], n)[:n], n
	keys := reflect.ValueOf(&c.keys).Elem()
	for i, entry := 0, entries.MapRange(); entry.Next(); i++ {
		keys.Index(i).SetIterKey(entry)
		c.elems.Value.Index(i).SetIterValue(entry)
	}
}
