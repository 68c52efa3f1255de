// Package jsonscan reads and writes JSON tokens. It imports only the standard library.
//
// The codec needs to compare an expected key in place and to return to an earlier offset, which
// go-faster/jx and jsontext do not allow. Without those two, even code written for a single type
// takes nearly twice as long: see BenchmarkTokenizer in bench/speed.
//
// The scanner departs from RFC 8259 in one way: it accepts NaN, Infinity and -Infinity without
// quotes, as Python writes them.
package jsonscan

import (
	"cmp"
	"errors"
	"fmt"
)

// MaxDepth is how deep arrays and objects may nest, unless a scanner has a Limit.
const MaxDepth = 1000

// These errors mean that the input is not JSON, so nothing after the error can be read.
var (
	ErrTruncated = errors.New("the JSON ends too soon")
	ErrSyntax    = errors.New("not valid JSON")
	ErrDepth     = errors.New("nested too deep")
)

// Scanner is a position in a JSON text. A caller may return to an earlier value by restoring
// Pos and Depth. After an error, Pos is at the byte that caused it.
//
// The bytes that a method returns belong to Data or a scratch buffer, and last until the next call.
type Scanner struct {
	Data  []byte
	Pos   int
	Depth int
	Limit int // replaces MaxDepth, unless it is zero

	needsRewrite bool // the scanner has passed white space, NaN or Infinity; see Raw
	scratch      []byte
	landmarks    Landmarks
	borrowed     bool // the landmarks belong to another scanner, and must not be changed
}

// Reset moves to the start of data. It keeps Limit, and the scratch buffer unless that has grown large.
func (s *Scanner) Reset(data []byte) {
	if cap(s.scratch) > 64<<10 {
		s.scratch = nil
	}
	s.Data, s.Pos, s.Depth, s.landmarks, s.borrowed = data, 0, 0, nil, false
}

// Peek moves past white space and returns the next byte, or 0 at the end.
func (s *Scanner) Peek() byte {
	for ; uint(s.Pos) < uint(len(s.Data)); s.Pos++ {
		if c := s.Data[s.Pos]; c > ' ' || !whiteSpace[c] {
			return c
		}
		s.needsRewrite = true
	}
	return 0
}

var whiteSpace = [256]bool{' ': true, '\t': true, '\r': true, '\n': true}

// Take moves past text if the input continues with it, and reports whether it did.
func (s *Scanner) Take(text string) bool {
	end := s.Pos + len(text)
	if end > len(s.Data) || string(s.Data[s.Pos:end]) != text {
		return false
	}
	s.Pos = end
	return true
}

// At reports whether c is the byte at Pos.
func (s *Scanner) At(c byte) bool { return uint(s.Pos) < uint(len(s.Data)) && s.Data[s.Pos] == c }

// TakeBool moves past true or false, and reports whether it did.
func (s *Scanner) TakeBool() (value, ok bool) {
	if s.Pos+8 > len(s.Data) {
		return false, false
	}
	// The value is hard to predict, so nothing branches on it. Of t and f, only f has this bit.
	word := wordAt(s.Data, s.Pos)
	isFalse := word >> 1 & 1
	if word<<((32-8*isFalse)&63) != boolWords[isFalse] {
		return false, false
	}
	s.Pos += 4 + int(isFalse)
	return isFalse == 0, true
}

var boolWords = [2]uint64{wordAt([]byte("\x00\x00\x00\x00true"), 0), wordAt([]byte("\x00\x00\x00false"), 0)}

// TakeByte is Take for one byte.
func (s *Scanner) TakeByte(c byte) bool {
	if !s.At(c) {
		return false
	}
	s.Pos++
	return true
}

// Word moves past a literal such as null.
func (s *Scanner) Word(word string) error {
	if s.Take(word) {
		return nil
	}
	for i := 0; s.Pos < len(s.Data) && s.Data[s.Pos] == word[i]; i++ {
		s.Pos++
	}
	return s.unexpected()
}

func (s *Scanner) unexpected() error {
	if s.Pos >= len(s.Data) {
		s.Pos = len(s.Data)
		return ErrTruncated
	}
	return fmt.Errorf("%w: unexpected %q at byte %d", ErrSyntax, s.Data[s.Pos:s.Pos+1], s.Pos)
}

// End checks that only white space is left.
func (s *Scanner) End() error {
	if s.Peek(); s.Pos < len(s.Data) {
		return fmt.Errorf("%w: more data after the value, at byte %d", ErrSyntax, s.Pos)
	}
	return nil
}

// Open moves past the bracket at Pos and reports whether an item or a field follows. If the
// array or object is empty, Open moves past the closing bracket too.
func (s *Scanner) Open() (more bool, err error) {
	limit := s.Limit
	if limit == 0 {
		limit = MaxDepth
	}
	if s.Depth >= limit {
		return false, fmt.Errorf("%w: it is over MaxJsonDepth, %d", ErrDepth, limit)
	}
	closer := s.Data[s.Pos] + 2 // in ASCII, ] and } each come two after their opening bracket
	s.Pos++
	if s.Peek() == closer {
		s.Pos++
		return false, nil
	}
	s.Depth++
	return true, nil
}

// Next moves past the comma or the closing bracket after an item or a field.
func (s *Scanner) Next(closer byte) (more bool, err error) {
	switch s.Peek() {
	case ',':
		s.Pos++
		return true, nil
	case closer:
		s.Pos++
		s.Depth--
		return false, nil
	}
	return false, s.unexpected()
}

// Key reads a field's name and the colon after it.
func (s *Scanner) Key() ([]byte, error) {
	if s.Peek() != '"' {
		return nil, s.unexpected()
	}
	key, err := s.Text()
	if err != nil {
		return nil, err
	}
	return key, s.colon()
}

// KeyOrNil is like Key, but skips a name that is not valid Unicode and returns nil for it.
func (s *Scanner) KeyOrNil() ([]byte, error) {
	key, err := s.Key()
	if err != nil && errors.Is(err, ErrUnicode) {
		return nil, s.skipKey()
	}
	return key, err
}

func (s *Scanner) colon() error {
	if s.Peek() != ':' {
		return s.unexpected()
	}
	s.Pos++
	return nil
}

// Skip moves past one value, checking its syntax but not the Unicode of its strings.
func (s *Scanner) Skip() error {
	switch s.Peek() {
	case '"':
		return s.skipString()
	case '{', '[':
		return s.skipNested()
	case 'n':
		return s.Word("null")
	case 't':
		return s.Word("true")
	case 'f':
		return s.Word("false")
	}
	_, err := s.Number()
	return err
}

// Landmarks holds the end offsets of the arrays and objects at every sixteenth level, by their start.
// With them, a caller that skips ahead at each level of a deep text still takes linear time.
type Landmarks map[int]int

// IsLandmark reports whether an array or an object that starts at this depth is a landmark.
func IsLandmark(depth int) bool { return depth&15 == 15 }

// Landmarks returns those of the values that s has skipped, or nil if it has skipped none.
func (s *Scanner) Landmarks() Landmarks { return s.landmarks }

// UseLandmarks lets s read the landmarks that another scanner has found in the same text.
func (s *Scanner) UseLandmarks(l Landmarks) { s.landmarks, s.borrowed = l, l != nil }

// skipNested skips an array or an object.
func (s *Scanner) skipNested() error {
	start, closer := s.Pos, s.Data[s.Pos]+2
	remember := IsLandmark(s.Depth)
	if remember {
		if end, ok := s.landmarks[start]; ok {
			s.Pos, s.needsRewrite = end, true
			return nil
		}
	}
	more, err := s.Open()
	for ; more; more, err = s.Next(closer) {
		if closer == '}' {
			if err := s.skipKey(); err != nil {
				return err
			}
		}
		if err := s.Skip(); err != nil {
			return err
		}
	}
	if remember && err == nil && !s.borrowed {
		if s.landmarks == nil {
			s.landmarks = Landmarks{}
		}
		s.landmarks[start] = s.Pos
	}
	return err
}

func (s *Scanner) skipKey() error {
	if s.Peek() != '"' {
		return s.unexpected()
	}
	if err := s.skipString(); err != nil {
		return err
	}
	return s.colon()
}

// Raw reads one value. It returns the text without white space, and with NaN and Infinity quoted.
func (s *Scanner) Raw() ([]byte, error) {
	s.Peek()
	start := s.Pos
	s.needsRewrite = false
	if err := s.Skip(); err != nil {
		return nil, err
	}
	if !s.needsRewrite {
		return s.Data[start:s.Pos], nil
	}
	out := s.scratch[:0]
	for valid := (Scanner{Data: s.Data[:s.Pos], Pos: start}); valid.Peek() != 0; {
		from := valid.Pos
		switch c := valid.Data[from]; {
		case c == '"':
			_ = valid.skipString() // Skip has checked it
		case c == 'N' || c == 'I' || c == '-' && valid.Data[from+1] == 'I':
			_, _ = valid.Number()
			out = append(append(append(out, '"'), valid.Data[from:valid.Pos]...), '"')
			continue
		default:
			valid.Pos++
		}
		out = append(out, valid.Data[from:valid.Pos]...)
	}
	s.scratch = out
	return out, nil
}

// Compact checks that text is exactly one JSON value, and returns it as [Scanner.Raw] does.
func Compact(text []byte) ([]byte, error) {
	s := Scanner{Data: text}
	value, err := s.Raw()
	return value, cmp.Or(err, s.End())
}
