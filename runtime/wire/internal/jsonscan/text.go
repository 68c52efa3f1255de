package jsonscan

import (
	"encoding/binary"
	"errors"
	"math/bits"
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

// stopMarks sets the high bit of the first quote, backslash or control character in a word. It may
// mark later bytes wrongly, because the subtraction from a byte that is too small borrows from them.
func stopMarks(word uint64) uint64 {
	// Flipping one bit turns a quote into a space, and leaves a control character one.
	return ((word ^ lowBits*2 - lowBits*'!') | (word ^ lowBits*'\\' - lowBits)) &^ word & highBits
}

// firstStop returns the index of the first mark of two words, of which one must have a mark, and
// the bytes before it folded into one word. Which word has the mark is hard to predict, so
// arithmetic takes the place of a branch.
func firstStop(a, b, marksA, marksB uint64) (index int, before uint64) {
	zeros := bits.TrailingZeros64(marksA)
	inB := -(zeros >> 6)
	return (zeros + bits.TrailingZeros64(marksB)&inB) >> 3, a&(marksA^(marksA-1)) | b&(marksB^(marksB-1))&uint64(inB)
}

// plainRun returns the index of the first quote, backslash or control character
// from i on, or len(data), and whether the bytes before it are all ASCII.
func plainRun(data []byte, i int) (end int, ascii bool) {
	var seen uint64
	for ; i+16 <= len(data); i += 16 {
		a, b := wordsOf((*[16]byte)(data[i : i+16]))
		if marksA, marksB := stopMarks(a), stopMarks(b); marksA|marksB != 0 {
			index, before := firstStop(a, b, marksA, marksB)
			return i + index, (seen|before)&highBits == 0
		}
		seen |= a | b
	}
	for ; i < len(data) && data[i] >= ' ' && data[i] != '"' && data[i] != '\\'; i++ {
		seen |= uint64(data[i])
	}
	return i, seen&highBits == 0
}

// Text reads the string at Pos and returns its content. After ErrUnicode, Pos is at its start.
func (s *Scanner) Text() ([]byte, error) { return s.finishText(plainRun(s.Data, s.Pos+1)) }

// TextInto is Text for a caller that will keep a copy. It copies while it scans, and reports
// whether the content is now the start of buffer. It may write to any part of buffer.
func (s *Scanner) TextInto(buffer []byte) (text []byte, copied bool, err error) {
	var seen uint64
	rest, i := s.Data[s.Pos+1:], 0
	for limit := min(len(rest), len(buffer)); i+16 <= limit; i += 16 {
		chunk := (*[16]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(rest)), i))
		a, b := wordsOf(chunk)
		*(*[16]byte)(unsafe.Add(unsafe.Pointer(unsafe.SliceData(buffer)), i)) = *chunk
		if marksA, marksB := stopMarks(a), stopMarks(b); marksA|marksB != 0 {
			index, before := firstStop(a, b, marksA, marksB)
			i, seen = i+index, seen|before
			if rest[i] == '"' && (seen&highBits == 0 || utf8.Valid(rest[:i])) {
				s.Pos += i + 2
				return buffer[:i], true, nil
			}
			break
		}
		seen |= a | b
	}
	end, ascii := plainRun(s.Data, s.Pos+1+i)
	text, err = s.finishText(end, ascii && seen&highBits == 0)
	return text, false, err
}

// finishText is Text for a string whose first plain run has been scanned.
func (s *Scanner) finishText(end int, ascii bool) ([]byte, error) {
	if end == len(s.Data) || s.Data[end] != '"' {
		return s.unescape(end, ascii)
	}
	text := s.Data[s.Pos+1 : end]
	if !ascii && !utf8.Valid(text) {
		return nil, ErrUnicode
	}
	s.Pos = end + 1
	return text, nil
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
