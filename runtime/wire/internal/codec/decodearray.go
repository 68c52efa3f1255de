package codec

import (
	"cmp"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

func (d *decoder) array(first byte, t *schema.Type, dst unsafe.Pointer) *pathError {
	switch {
	case first == '{':
		return d.odataResults(t, dst)
	case first != '[':
		return d.wrongKind("an array")
	}
	more, err := d.Open()
	switch {
	case err != nil:
		return d.check(err)
	case t.Kind == schema.Tuple:
		d.readLoosely = true
		return d.tuple(t.Model(), dst, more)
	case !more:
		*(*layout.Slice)(dst) = layout.EmptySlice
		return nil
	}
	return d.items(t, (*layout.Slice)(dst), 0)
}

func (d *decoder) tuple(m *schema.Model, dst unsafe.Pointer, more bool) *pathError {
	for i := range m.Fields {
		f := &m.Fields[i]
		if !more {
			if f.Required {
				return errorAt(noExcerpt, errItemMissing).inItem(i)
			}
			continue
		}
		if failure := d.field(f, unsafe.Add(dst, f.Offset)); failure != nil {
			return failure.inItem(i)
		}
		var err error
		if more, err = d.Next(']'); err != nil {
			return d.check(err)
		}
	}
	if !more {
		return nil
	}
	return d.items(m.Extra.Type, (*layout.Slice)(unsafe.Add(dst, m.Extra.Offset)), len(m.Fields))
}

// itemList holds the items of an array while it is being read.
//
// A short array stays in the type's itemBlock. For a longer one, appending would allocate five times
// the final size. So its items go into a reusable buffer, which grows toward an estimate of their
// number. If a large buffer ends up mostly full, it becomes the result; otherwise the result is a
// copy of the right size.
type itemList struct {
	elem       *schema.Type
	cache      *typeCache // of the slice type
	buffer     layout.Slice
	inBlock    bool
	start, end int // the part of the input that may hold the items
	firstIndex int
	failed     *pathError // the first item that was skipped
}

// items reads the rest of an open array. The first item that it reads has the index firstIndex.
func (d *decoder) items(t *schema.Type, dst *layout.Slice, firstIndex int) *pathError {
	cache, size := d.cache(t), t.Elem.Size
	var list itemList
	list.elem, list.cache, list.start, list.end, list.firstIndex = t.Elem, cache, d.Pos, len(d.Data), firstIndex
	list.buffer = d.takeItems(t, cache, firstCapacity)
	list.inBlock = list.buffer.Cap > 0
	more, failure := d.itemsBefore(&list, d.Pos+longArray)
	if more {
		failure = d.restOfLongArray(t, &list)
	}
	switch buffer := list.buffer; {
	case failure != nil:
		return failure
	case list.inBlock && d.Pos-list.start <= maxInputInBlock:
		*dst = layout.Slice{Data: buffer.Data, Len: buffer.Len, Cap: buffer.Len}
		cache.block.giveBack(buffer.Cap - buffer.Len)
	case list.inBlock:
		*dst = cache.mover.Move(buffer, buffer.Len, true)
		cache.block.giveBack(buffer.Cap)
	case !isSmall(buffer, size) && buffer.Len >= buffer.Cap-buffer.Cap/3:
		*dst = buffer
	default:
		*dst = cache.mover.Move(buffer, buffer.Len, true)
		d.keepBuffer(cache, buffer, size)
	}
	return list.failed
}

// itemsBefore reads the items that start before the offset limit, and the comma or bracket after each.
// It reports whether more follow.
func (d *decoder) itemsBefore(list *itemList, limit int) (more bool, _ *pathError) {
	buffer, size := &list.buffer, list.elem.Size
	for more = true; more && d.Pos < limit; {
		if buffer.Len == buffer.Cap {
			d.grow(list, nextCapacity(buffer.Len, d.Pos-list.start, list.end-d.Pos))
		}
		buffer.Len++
		item := d.here()
		if failure := d.value(list.elem, buffer.Item(buffer.Len-1, size)); failure != nil {
			if list.failed = cmp.Or(list.failed, failure.inItem(list.firstIndex+buffer.Len-1)); !d.skipElement(list.elem, item, failure) {
				return false, failure
			}
		}
		var err error
		if more, err = d.Next(']'); err != nil {
			return false, d.check(err)
		}
	}
	return more, nil
}

// grow moves the items to the type's spare buffer if that is larger, and otherwise to a new one of
// the given capacity.
func (d *decoder) grow(list *itemList, capacity int) {
	cache, old, size := list.cache, list.buffer, list.elem.Size
	if list.inBlock {
		cache.block.uses /= 2 // blocks do not pay for a type whose arrays are often this long
	}
	if spare := cache.spareItems; spare.Cap > old.Cap {
		cache.spareItems = layout.Slice{} // an item may hold a slice of the same type
		list.buffer = cache.mover.MoveInto(spare, old, true)
	} else if list.buffer = cache.mover.Move(old, capacity, isSmall(old, size)); !list.inBlock && isSmall(old, size) {
		d.keepBuffer(cache, old, size)
	}
	list.inBlock = false
}

// isSmall reports whether a buffer is small enough for a pooled decoder to keep.
func isSmall(buffer layout.Slice, size uintptr) bool { return uintptr(buffer.Cap)*size <= 8<<10 }

// keepBuffer saves a zeroed buffer for the next array of the same type.
func (d *decoder) keepBuffer(cache *typeCache, buffer layout.Slice, size uintptr) {
	if buffer.Cap <= cache.spareItems.Cap {
		return
	}
	buffer.Len = 0
	cache.spareItems = buffer
	if !isSmall(buffer, size) {
		d.clearOnRelease(cache)
	}
}

const firstCapacity = 4

// nextCapacity estimates the array's length by assuming that the rest of the input holds items
// like those read so far. The array may end much sooner, so one step grows by at most maxFactor,
// and the steps are sized so that the last one reaches the estimate.
func nextCapacity(count, bytesRead, bytesLeft int) int {
	const maxFactor = 32
	if count == 0 {
		return firstCapacity
	}
	estimate := count + int(float64(count)*float64(bytesLeft)/float64(bytesRead)*1.03) + 1
	for estimate > count*maxFactor {
		estimate = estimate/(maxFactor/2) + 1
	}
	return max(estimate, count+count/4)
}
