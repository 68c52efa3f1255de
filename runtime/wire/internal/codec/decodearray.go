package codec

import (
	"cmp"
	"unsafe"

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
		*(*sliceLayout)(dst) = emptySlice
		return nil
	}
	return d.items(t, (*sliceLayout)(dst), 0)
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
	return d.items(m.Extra.Type, (*sliceLayout)(unsafe.Add(dst, m.Extra.Offset)), len(m.Fields))
}

// items reads the rest of an open array. The first item that it reads has the index firstIndex.
//
// A short array stays in the type's itemBlock. For a longer one, appending would allocate five times
// the final size. So its items go into a reusable buffer, which grows toward an estimate of their
// number. If a large buffer ends up mostly full, it becomes the result; otherwise the result is a
// copy of the right size.
func (d *decoder) items(t *schema.Type, dst *sliceLayout, firstIndex int) *pathError {
	cache, size, start := d.cache(t), t.Elem.Size, d.Pos
	buffer := d.takeItems(t, cache, firstCapacity)
	inBlock := buffer.cap > 0
	var failed *pathError
	for more := true; more; {
		if buffer.len == buffer.cap {
			buffer, inBlock = d.grow(cache, buffer, size, inBlock, nextCapacity(buffer.len, d.Pos-start, d.inputLeft())), false
		}
		buffer.len++
		item := d.here()
		if failure := d.value(t.Elem, buffer.item(buffer.len-1, size)); failure != nil {
			if failed = cmp.Or(failed, failure.inItem(firstIndex+buffer.len-1)); !d.skipElement(t.Elem, item, failure) {
				return failure
			}
		}
		var err error
		if more, err = d.Next(']'); err != nil {
			return d.check(err)
		}
	}
	switch {
	case inBlock && d.Pos-start <= maxInputInBlock:
		*dst = sliceLayout{buffer.data, buffer.len, buffer.len}
		cache.block.giveBack(buffer.cap - buffer.len)
	case inBlock:
		*dst = cache.mover.move(buffer, buffer.len, true)
		cache.block.giveBack(buffer.cap)
	case !isSmall(buffer, size) && buffer.len >= buffer.cap-buffer.cap/3:
		*dst = buffer
	default:
		*dst = cache.mover.move(buffer, buffer.len, true)
		d.keepBuffer(cache, buffer, size)
	}
	return failed
}

// grow moves the items of a full buffer to the type's spare buffer if that is larger, and otherwise
// to a new one of the given capacity.
func (d *decoder) grow(cache *typeCache, full sliceLayout, size uintptr, inBlock bool, capacity int) sliceLayout {
	if inBlock {
		cache.block.uses /= 2 // blocks do not pay for a type whose arrays are often this long
	}
	if spare := cache.spareItems; spare.cap > full.cap {
		cache.spareItems = sliceLayout{} // an item may hold a slice of the same type
		return cache.mover.moveInto(spare, full, true)
	}
	larger := cache.mover.move(full, capacity, isSmall(full, size))
	if !inBlock && isSmall(full, size) {
		d.keepBuffer(cache, full, size)
	}
	return larger
}

// isSmall reports whether a buffer is small enough for a pooled decoder to keep.
func isSmall(buffer sliceLayout, size uintptr) bool { return uintptr(buffer.cap)*size <= 8<<10 }

// keepBuffer saves a zeroed buffer for the next array of the same type.
func (d *decoder) keepBuffer(cache *typeCache, buffer sliceLayout, size uintptr) {
	if buffer.cap <= cache.spareItems.cap {
		return
	}
	buffer.len = 0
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
