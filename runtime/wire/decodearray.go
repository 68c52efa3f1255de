package wire

import "unsafe"

func (d *decoder) array(first byte, p *plan, dst unsafe.Pointer) *fault {
	switch {
	case first == '{':
		return d.results(p, dst)
	case first != '[':
		return d.mismatch("an array")
	}
	more, err := d.Open()
	switch {
	case err != nil:
		return d.check(err)
	case p.op == opTuple:
		d.lenient = true
		return d.tuple(p.model(), dst, more)
	case !more:
		*(*sliceLayout)(dst) = noItems
		return nil
	}
	return d.items(p, (*sliceLayout)(dst), 0)
}

func (d *decoder) tuple(m *modelPlan, dst unsafe.Pointer, more bool) *fault {
	for i := range m.list {
		f := &m.list[i]
		if !more {
			if f.needed {
				return (&fault{cause: errItemMissing, at: noExcerpt}).inItem(i)
			}
			continue
		}
		if failure := d.field(f, unsafe.Add(dst, f.offset)); failure != nil {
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
	return d.items(m.other.plan, (*sliceLayout)(unsafe.Add(dst, m.other.offset)), len(m.list))
}

// maxSpareBytes bounds the buffer that a pooled decoder keeps for a slice type.
const maxSpareBytes = 8 << 10

// items reads the rest of an open array, of which skipped items are already read.
//
// A slice that grows by appending allocates five times its final size. So the items
// go to a spare buffer, which grows toward a forecast of their number. The result is
// that buffer if it came out nearly full, and else a copy of the right size.
func (d *decoder) items(p *plan, dst *sliceLayout, skipped int) *fault {
	state, size, start := d.state(p), p.elem.size, d.Pos
	buffer := state.spare
	state.spare = sliceLayout{} // an item may hold a slice of the same type
	for more := true; more; {
		if buffer.len == buffer.cap {
			old := buffer
			buffer = state.mover.move(old, nextCapacity(old.len, d.Pos-start, d.inputLeft()), isSmall(old, size))
			if isSmall(old, size) {
				d.spare(state, old, size)
			}
		}
		buffer.len++
		if failure := d.value(p.elem, buffer.item(buffer.len-1, size)); failure != nil {
			return failure.inItem(skipped + buffer.len - 1)
		}
		var err error
		if more, err = d.Next(']'); err != nil {
			return d.check(err)
		}
	}
	if !isSmall(buffer, size) && buffer.len >= buffer.cap-buffer.cap/4 {
		*dst = buffer
		return nil
	}
	*dst = state.mover.move(buffer, buffer.len, true)
	d.spare(state, buffer, size)
	return nil
}

func isSmall(buffer sliceLayout, size uintptr) bool { return uintptr(buffer.cap)*size <= maxSpareBytes }

// spare offers a zeroed buffer to the next array of the type.
func (d *decoder) spare(state *typeState, buffer sliceLayout, size uintptr) {
	if buffer.cap <= state.spare.cap {
		return
	}
	buffer.len = 0
	state.spare = buffer
	if !isSmall(buffer, size) {
		d.tidyLater(state)
	}
}

// nextCapacity forecasts that the array fills the rest of the input with items like
// those read so far. It may well end sooner, so one step grows by at most a bounded
// factor, and the steps are spaced to land on the forecast.
func nextCapacity(count, bytesRead, bytesLeft int) int {
	const maxFactor = 32
	if count == 0 {
		return 4
	}
	forecast := count + int(float64(count)*float64(bytesLeft)/float64(bytesRead)*1.03) + 1
	for forecast > count*maxFactor {
		forecast = forecast/(maxFactor/2) + 1
	}
	return max(forecast, count+count/4)
}
