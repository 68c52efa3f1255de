package jsonscan

import (
	"encoding/binary"
	"errors"
	"unicode/utf16"
	"unicode/utf8"
	"unsafe"
)

// ErrUnicode reports a string that could only be read or written by replacing some of its bytes.
var ErrUnicode = errors.New("the string is not valid Unicode")

const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// bytesOf returns the bytes of a string, which must not be written to.
func bytesOf(text string) []byte { return unsafe.Slice(unsafe.StringData(text), len(text)) }

// wordAt returns the 8 bytes from data[i] on, with the first as the lowest.
func wordAt(data []byte, i int) uint64 { return binary.LittleEndian.Uint64(data[i : i+8]) }

func wordsOf(chunk *[16]byte) (a, b uint64) {
	return binary.LittleEndian.Uint64(chunk[:8]), binary.LittleEndian.Uint64(chunk[8:])
}

// stopMarks sets the high bit of the first quote, backslash or control character in a word of ASCII.
// It may mark later bytes wrongly, because subtracting from a byte that is too small borrows from
// them. The other bits mean nothing.
func stopMarks(word uint64) uint64 {
	// Flipping one bit turns a quote into a space, and leaves a control character one.
	return ((word ^ lowBits*2) - lowBits*'!') | ((word ^ lowBits*'\\') - lowBits)
}

// beforeMark returns masks of the bits before the first mark in two words. Which word has the mark
// is hard to predict, so arithmetic takes the place of a branch.
func beforeMark(marksA, marksB uint64) (maskA, maskB uint64) {
	maskA = (marksA - 1) &^ marksA
	return maskA, (marksB - 1) &^ marksB & uint64(int64(maskA)>>63)
}

// countBytes returns how many whole bytes the masks of beforeMark cover.
func countBytes(maskA, maskB uint64) int {
	return int((maskA>>7&lowBits + maskB>>7&lowBits) * lowBits >> 56)
}

// plainRun returns the index of the first quote, backslash or control character
// from i on, or len(data), and whether the bytes before it are all ASCII.
func plainRun(data []byte, i int) (end int, ascii bool) {
	var seen uint64
	for ; i+16 <= len(data); i += 16 {
		a, b := wordsOf((*[16]byte)(data[i : i+16]))
		if marksA, marksB := stopMarks(a)&^a&highBits, stopMarks(b)&^b&highBits; marksA|marksB != 0 {
			maskA, maskB := beforeMark(marksA, marksB)
			return i + countBytes(maskA, maskB), (seen|a&maskA|b&maskB)&highBits == 0
		}
		seen |= a | b
	}
	for ; i < len(data) && data[i] >= ' ' && data[i] != '"' && data[i] != '\\'; i++ {
		seen |= uint64(data[i])
	}
	return i, seen&highBits == 0
}

// CopyText is the fast start of Text, for a caller that will keep a copy. It copies the string at Pos
// into buffer while it scans, until it meets anything but plain ASCII or runs out of room. If that
// is all of the string, it moves past it. Otherwise the caller passes n to [Scanner.TextAfter].
// It may write to any part of buffer.
func (s *Scanner) CopyText(buffer []byte) (n int, whole bool) {
	start := s.Pos + 1
	from, to := unsafe.Pointer(unsafe.SliceData(s.Data)), unsafe.Pointer(unsafe.SliceData(buffer))
	for last := min(len(s.Data)-start, len(buffer)) - 16; n <= last; n += 16 {
		chunk := (*[16]byte)(unsafe.Add(from, start+n))
		a, b := wordsOf(chunk)
		*(*[16]byte)(unsafe.Add(to, n)) = *chunk
		if marksA, marksB := (stopMarks(a)|a)&highBits, (stopMarks(b)|b)&highBits; marksA|marksB != 0 {
			stop := countBytes(beforeMark(marksA, marksB))
			if n += stop; chunk[stop&15] != '"' {
				break
			}
			s.Pos = start + n + 1
			return n, true
		}
	}
	return n, false
}

// Text reads the string at Pos and returns its content. After ErrUnicode, Pos is at its start.
func (s *Scanner) Text() ([]byte, error) { return s.TextAfter(0) }

// TextAfter is Text for a string whose first n bytes are known to be plain ASCII.
func (s *Scanner) TextAfter(n int) ([]byte, error) {
	start := s.Pos + 1
	end, ascii := plainRun(s.Data, start+n)
	if end == len(s.Data) || s.Data[end] != '"' {
		return s.unescape(end, ascii)
	}
	if !ascii && !utf8.Valid(s.Data[start+n:end]) {
		return nil, ErrUnicode
	}
	s.Pos = end + 1
	return s.Data[start:end], nil
}

func (s *Scanner) unescape(end int, ascii bool) ([]byte, error) {
	quote, data, out := s.Pos, s.Data, s.scratch[:0]
	paired, allASCII := true, true
	for i := quote + 1; ; {
		allASCII = allASCII && ascii
		out = appendRun(out, data, i, end)
		if end < len(data) && data[end] == '"' {
			s.Pos, s.scratch = end+1, out
			break
		}
		r, size := escapeAt(data, end)
		if size == 0 {
			return nil, s.badEscape(end)
		}
		if utf16.IsSurrogate(r) {
			low, more := escapeAt(data, end+size)
			r, size = utf16.DecodeRune(r, low), size+more
			paired = paired && r != utf8.RuneError
		}
		out, i = utf8.AppendRune(out, r), end+size
		end, ascii = plainRun(data, i)
	}
	if !paired || !allASCII && !utf8.Valid(data[quote:s.Pos]) {
		s.Pos = quote
		return nil, ErrUnicode
	}
	return out, nil
}

// appendRun appends data[i:end]. The text between two escapes is usually short, and copying a
// fixed 16 bytes is faster than a call to memmove.
func appendRun(dst, data []byte, i, end int) []byte {
	if n := len(dst); end-i <= 16 && i+16 <= len(data) && n+16 <= cap(dst) {
		*(*[16]byte)(dst[n : n+16]) = [16]byte(data[i:])
		return dst[:n+end-i]
	}
	return append(dst, data[i:end]...)
}

func (s *Scanner) skipString() error {
	for i := s.Pos + 1; ; {
		end, _ := plainRun(s.Data, i)
		if end < len(s.Data) && s.Data[end] == '"' {
			s.Pos = end + 1
			return nil
		}
		_, size := escapeAt(s.Data, end)
		if size == 0 {
			return s.badEscape(end)
		}
		i = end + size
	}
}

// badEscape returns an error for the first byte from i on that cannot be part of an escape.
func (s *Scanner) badEscape(i int) error {
	s.Pos = i
	if s.Take(`\`) && s.Take("u") {
		for s.Pos < len(s.Data) && hexDigit(s.Data[s.Pos]) >= 0 {
			s.Pos++
		}
	}
	return s.unexpected()
}

var (
	unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}
	escaped   = [256]byte{'"': '"', '\\': '\\', '\b': 'b', '\f': 'f', '\n': 'n', '\r': 'r', '\t': 't'}
)

// escapeAt reads the escape at data[i]. The size is 0 if there is none.
func escapeAt(data []byte, i int) (r rune, size int) {
	if i+1 >= len(data) || data[i] != '\\' {
		return 0, 0
	}
	if c := unescaped[data[i+1]]; c != 0 {
		return rune(c), 2
	}
	if i+5 >= len(data) || data[i+1] != 'u' {
		return 0, 0
	}
	r = hexDigit(data[i+2])<<12 | hexDigit(data[i+3])<<8 | hexDigit(data[i+4])<<4 | hexDigit(data[i+5])
	if r < 0 {
		return 0, 0
	}
	return r, 6
}

func hexDigit(c byte) rune {
	switch {
	case c-'0' <= 9:
		return rune(c - '0')
	case (c|0x20)-'a' <= 5:
		return rune((c | 0x20) - 'a' + 10)
	}
	return -1
}

// AppendString appends text as a JSON string, escaping only what JSON requires.
func AppendString(dst []byte, text string) ([]byte, error) {
	const hex = "0123456789abcdef"
	data := bytesOf(text)
	dst = append(dst, '"')
	for i, checked := 0, false; ; {
		end, ascii := plainRun(data, i)
		if !ascii && !checked {
			if checked = utf8.Valid(data[i:]); !checked {
				return dst, ErrUnicode
			}
		}
		dst = appendRun(dst, data, i, end)
		if end == len(data) {
			return append(dst, '"'), nil
		}
		if c := data[end]; escaped[c] != 0 {
			dst = append(dst, '\\', escaped[c])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
		i = end + 1
	}
}

// AppendKey appends a field's name and its colon. The name must be valid Unicode.
func AppendKey(dst []byte, name string) []byte {
	dst, _ = AppendString(dst, name)
	return append(dst, ':')
}
