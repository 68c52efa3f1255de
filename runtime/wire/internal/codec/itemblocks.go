package codec

import (
	"reflect"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// itemBlock does for objects behind a pointer, and for short slices, what blocks does for scalars.
// Each pointer type and slice type has its own, once a document has used that type several times.
//
// To keep one item is to keep its neighbors and all that they refer to. Two rules bound that. A value
// with a long text stays out of the block. And all values in a block have the same depth in the
// document, so that the blocks of a type that contains itself do not link up into a chain.
type itemBlock struct {
	items layout.Slice // Len counts those that are taken
	depth int
	uses  int
}

const (
	usesBeforeBlock = 8
	maxInputInBlock = 1024 // the JSON of one object or slice
)

// takeItems returns an empty slice with room for at least the given number of t's elements, or
// with none if the value at Pos cannot be in a block. The caller may give back what it does not use.
func (d *decoder) takeItems(t *schema.Type, cache *typeCache, least int) layout.Slice {
	b := &cache.block
	if b.uses++; (b.items.Cap-b.items.Len < least || b.depth != d.Depth) && !d.renewBlock(t, cache, least) {
		return layout.Slice{}
	}
	free := layout.Slice{Data: b.items.Item(b.items.Len, t.Elem.Size), Cap: b.items.Cap - b.items.Len}
	b.items.Len = b.items.Cap
	return free
}

func (b *itemBlock) giveBack(count int) { b.items.Len -= count }

// renewBlock sizes a block by the uses so far, so that little of it is wasted.
func (d *decoder) renewBlock(t *schema.Type, cache *typeCache, least int) bool {
	b := &cache.block
	if len(d.Data) < blockSize {
		b.uses = 0
		return false
	}
	d.clearOnRelease(cache)
	count := min(b.uses*least, blockSize/max(1, int(t.Elem.Size)))
	if b.uses < usesBeforeBlock || count < 4*least || b.items.Data != nil && b.depth != d.Depth {
		return false
	}
	if cache.mover == (layout.SliceMover{}) {
		cache.mover = layout.NewSliceMover(reflect.SliceOf(t.Elem.Go))
	}
	b.items, b.depth = cache.mover.Move(layout.Slice{}, count, false), d.Depth
	return true
}

// objectPointer reads an object into new memory, for the pointer or the Nullable t.
func (d *decoder) objectPointer(first byte, t *schema.Type, dst *unsafe.Pointer) *pathError {
	cache, start := d.cache(t), d.Pos
	free := d.takeItems(t, cache, 1)
	if free.Cap == 0 {
		*dst = layout.New(t.Elem)
		return d.valueStarting(first, t.Elem, *dst)
	}
	failure := d.valueStarting(first, t.Elem, free.Data)
	if free.Len = 1; d.Pos-start > maxInputInBlock {
		*dst = cache.mover.Move(free, 1, true).Data
		cache.block.giveBack(free.Cap)
	} else {
		*dst = free.Data
		cache.block.giveBack(free.Cap - 1)
	}
	return failure
}
