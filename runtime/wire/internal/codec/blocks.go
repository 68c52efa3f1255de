package codec

import (
	"time"
	"unsafe"
)

// blocks allocates the small values of one response from shared blocks, which is much cheaper
// than allocating each one. A value that the caller keeps also keeps its block alive, so blocks
// are small and are never used for a second response.
//
// A new block is sized by inputLeft, the number of bytes of input that are expected to follow.
type blocks struct {
	streamed int // in a stream, about how much input came before this item

	text     []byte
	textUsed int
	words    block[uint64]
	strings  block[string]
	times    block[time.Time]
	values   block[RawValue]
}

const (
	blockSize      = 4096
	maxTextInBlock = 512
	maxBlockItems  = 32
)

// string returns a copy of text.
func (b *blocks) string(text []byte, inputLeft int) string {
	n := len(text)
	if n <= 1 || n > maxTextInBlock {
		return string(text)
	}
	if n > len(b.text)-b.textUsed {
		b.text, b.textUsed = make([]byte, min(blockSize, n+inputLeft/2)), 0
	}
	copy(b.freeText(), text)
	return b.keepText(n)
}

// freeText returns the unused part of the text block.
func (b *blocks) freeText() []byte { return b.text[b.textUsed:] }

// keepText turns the first n bytes of freeText into a string.
func (b *blocks) keepText(n int) string {
	if n == 0 {
		return "" // which keeps no block alive
	}
	b.textUsed += n
	return unsafe.String(&b.text[b.textUsed-n], n)
}

type block[T any] struct {
	items []T
	used  int
}

func (b *block[T]) next(d *decoder) *T {
	if b.used == len(b.items) {
		const bytesPerField = 32 // an estimate; being wrong costs little
		b.items, b.used = make([]T, min(maxBlockItems, 1+d.inputExpected()/bytesPerField)), 0
	}
	b.used++
	return &b.items[b.used-1]
}

// place returns a zero value that will refer to textSize bytes of text. A value with a long text
// stays out of the block, where a pointer to any of its neighbors would keep the text alive.
func (b *block[T]) place(textSize int, d *decoder) *T {
	if textSize > maxTextInBlock {
		return new(T)
	}
	return b.next(d)
}
