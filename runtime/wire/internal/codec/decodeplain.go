package codec

import (
	"time"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
	"github.com/sturdy/sturdy/runtime/wire/internal/timetext"
)

// takePlain reads what most values are: a scalar that is written as its type declares, with no
// white space before it. For any other value it reports false and does not move. It leaves
// conversions and errors to [decoder.value], and that is what makes it fast.
func (d *decoder) takePlain(t schema.Plain, dst unsafe.Pointer) bool {
	switch t.Kind {
	case schema.String:
		if !d.At('"') {
			return false
		}
		n, whole := d.CopyText(d.blocks.freeText())
		if !whole {
			return d.takeString(t, dst, n)
		}
		if t.Indirect {
			dst = point(dst, d.blocks.strings.next(d))
		}
		*(*string)(dst) = d.blocks.keepText(n)
		return true
	case schema.Bool:
		if b, ok := d.TakeBool(); ok {
			*(*bool)(d.wordAt(t, dst)) = b
			return true
		}
	case schema.Int:
		if n, ok := d.TakeInt(int(8 * t.Size)); ok {
			layout.StoreUint(d.wordAt(t, dst), uintptr(t.Size), uint64(n))
			return true
		}
	case schema.Float:
		if f, ok := d.TakeFloat(int(8 * t.Size)); ok && t.Size == 8 {
			*(*float64)(d.wordAt(t, dst)) = f
			return true
		} else if ok {
			*(*float32)(d.wordAt(t, dst)) = float32(f)
			return true
		}
	case schema.Time:
		return d.takeTime(t, dst)
	}
	return false
}

// takeString is for a string of which only the first n bytes are known to be plain.
func (d *decoder) takeString(t schema.Plain, dst unsafe.Pointer, n int) bool {
	start := d.Pos
	text, err := d.TextAfter(n)
	if err != nil {
		d.Pos = start
		return false
	}
	if t.Indirect {
		dst = point(dst, d.blocks.strings.place(len(text), d))
	}
	*(*string)(dst) = d.copyString(text)
	return true
}

func (d *decoder) takeTime(t schema.Plain, dst unsafe.Pointer) bool {
	if !d.At('"') {
		return false
	}
	var at time.Time
	start := d.Pos
	text, err := d.Text()
	if err == nil {
		at, err = timetext.Parse(text, d.timeRules())
	}
	if err != nil {
		d.Pos = start
		return false
	}
	if t.Indirect {
		dst = point(dst, d.blocks.times.next(d))
	}
	*(*time.Time)(dst) = at
	return true
}

// takePlainVariant is takePlain for a union that has only one variant for the next value's kind.
func (d *decoder) takePlainVariant(first byte, union *schema.Type, dst unsafe.Pointer) bool {
	variant := union.Model().HintByKind[jsonscan.KindOf(first)].Variant
	return variant != nil && d.takePlain(variant.Type.Plain, unsafe.Add(dst, variant.Offset))
}

// wordAt returns where the boolean or the number at dst is stored, and allocates it if t is a pointer.
func (d *decoder) wordAt(t schema.Plain, dst unsafe.Pointer) unsafe.Pointer {
	if !t.Indirect {
		return dst
	}
	return point(dst, d.blocks.words.next(d))
}

// point sets the pointer at dst, and returns its new value.
func point[T any](dst unsafe.Pointer, to *T) unsafe.Pointer {
	*(**T)(dst) = to
	return unsafe.Pointer(to)
}
