package codec

import (
	"bytes"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
)

// This file reads a long array on several cores, in rounds. In each round the decoder reads one share
// of the input, and helpers read the shares that follow. A helper can only guess where an item starts.
// Its items count only if the decoder arrives at exactly that place, between two items of the array,
// and if the helper has found nothing wrong. Otherwise the decoder reads that share itself. So results
// and errors are always those of one decoder.

// These are bytes of input. Tests make them small.
var (
	longArray = 16 << 10
	// Below minShare, waking another core and fetching its results takes as long as it saves.
	minShare, maxShare = 256 << 10, 1 << 20
)

const maxCores = 4

// busyCores counts the decoders that are in a round, so that concurrent calls do not crowd each other.
var busyCores atomic.Int64

// parallelState is the part of a decoder that belongs to this file.
type parallelState struct {
	inRound  bool
	isHelper bool
	// metCustom is set by a helper that came to a user's type, whose methods need not be safe for
	// concurrent use.
	metCustom bool
	// wasted counts the shares that were read for nothing. Each doubles the share that is worth a round.
	wasted int
}

// A helper reads one share in each round.
type helper struct {
	*decoder
	list itemList
	done sync.WaitGroup
	// ok is set if list holds the items from list.start up to the helper's position.
	ok, more bool
}

// restOfLongArray is itemsBefore without a limit.
func (d *decoder) restOfLongArray(t *schema.Type, list *itemList) (failure *pathError) {
	var helpers []*helper
	defer func() {
		for _, h := range helpers {
			h.release()
		}
	}()
	for more := true; more; {
		cores, share := d.planRound(list)
		if cores < 2 {
			more, failure = d.itemsBefore(list, d.Pos+min(d.Pos-list.start, maxShare))
			continue
		}
		for len(helpers) < cores-1 {
			helpers = append(helpers, d.newHelper(t))
		}
		more, failure = d.round(list, helpers[:cores-1], share)
	}
	return failure
}

// planRound returns how many cores to use, and the size of a share.
func (d *decoder) planRound(list *itemList) (cores, share int) {
	if d.inRound || d.isHelper || d.isTrial() || d.found != nil || d.tolerance != nil || d.inspect || d.source != "" {
		return 1, 0
	}
	const leastItems, lookAhead = 8, 16
	read := d.Pos - list.start
	itemSize := read / list.buffer.Len
	least := max(minShare<<min(d.wasted, 8), leastItems*itemSize)
	// The array may end at any time, so a share goes only so far beyond what has been read.
	most := lookAhead * min(read, maxShare/lookAhead)
	// Helpers need memory for their items, so together they take at most a fifth of the input.
	forHelpers := len(d.Data) / 5
	if cores = min(maxCores, 1+forHelpers/least, d.inputLeft()/least); cores < 2 || least > most {
		return 1, 0
	}
	if cores = min(cores, runtime.GOMAXPROCS(0)-int(busyCores.Load())); cores < 2 {
		return 1, 0
	}
	fitsInMemory := max(least, maxShare/max(1, int(list.elem.Size)/itemSize))
	return cores, min(most, fitsInMemory, d.inputLeft()/cores, forHelpers/(cores-1))
}

func (d *decoder) newHelper(t *schema.Type) *helper {
	h := &helper{decoder: newDecoder(Options{MaxDepth: d.Limit})}
	h.Reset(d.Data)
	h.times, h.isHelper = d.times, true
	h.list.elem, h.list.cache = t.Elem, h.cache(t)
	return h
}

// round reads one share, and takes over or reads those of the helpers.
func (d *decoder) round(list *itemList, helpers []*helper, share int) (more bool, failure *pathError) {
	d.inRound = true
	busyCores.Add(int64(len(helpers) + 1))
	defer func() { // a user's UnmarshalJSON may panic
		for _, h := range helpers {
			h.done.Wait()
		}
		busyCores.Add(-int64(len(helpers) + 1))
		d.inRound = false
	}()
	from, separator := d.here(), d.separator()
	for i, h := range helpers {
		h.done.Go(func() { h.read(position{from.offset + (i+1)*share, from.depth}, share, separator) })
	}
	more, failure = d.itemsBefore(list, from.offset+share)
	for _, h := range helpers {
		if h.done.Wait(); more && h.ok {
			more, failure = d.itemsBefore(list, h.list.start)
		}
		if !more || !h.ok || d.Pos != h.list.start {
			d.wasted++
			break
		}
		d.takeOver(list, h)
		more = h.more
	}
	return more, failure
}

// separator returns the comma before Pos, with as much of the next item as other items are likely to
// begin with.
func (d *decoder) separator() []byte {
	defer d.seek(d.here())
	comma := d.Pos - 1
	switch d.Peek() {
	case '{':
		d.Pos++
		_, _ = d.Key() // after an error, the separator is only a worse guess
	case '[', '"':
		d.Pos++
	}
	return d.Data[comma:d.Pos]
}

// read reads the items that start in a share. If they end early, it has likely guessed an array
// inside an item, and guesses again.
func (h *helper) read(from position, share int, separator []byte) {
	const maxGuesses = 8
	list, limit := &h.list, from.offset+share
	h.ok, h.Pos = false, from.offset
	for range maxGuesses {
		at := bytes.Index(h.Data[h.Pos:limit], separator)
		if at < 0 {
			return
		}
		list.start, list.end, list.failed = h.Pos+at+1, limit, nil
		h.mismatches, h.hintFailed = mismatches{}, false
		if list.buffer.Len > 0 {
			list.buffer = layout.Slice{}
		}
		h.seek(position{list.start, from.depth})
		more, failure := h.itemsBefore(list, limit)
		h.ok, h.more = failure == nil && list.failed == nil && h.found == nil && !h.metCustom, more
		if h.Pos = max(h.Pos, list.start); h.Pos >= limit-share/2 {
			return
		}
	}
}

// takeOver moves a helper's items to the end of list, and the decoder to where the helper stopped.
func (d *decoder) takeOver(list *itemList, h *helper) {
	d.seek(h.here())
	d.hintFailed = d.hintFailed || h.hintFailed // it decides how exact the path of a later syntax error is
	count := list.buffer.Len + h.list.buffer.Len
	for list.buffer.Cap < count {
		d.grow(list, nextCapacity(count, d.Pos-list.start, d.inputLeft()))
	}
	free := layout.Slice{Data: list.buffer.Item(list.buffer.Len, list.elem.Size), Cap: h.list.buffer.Len}
	list.cache.mover.MoveInto(free, h.list.buffer, true)
	list.buffer.Len, h.list.buffer.Len = count, 0
}
