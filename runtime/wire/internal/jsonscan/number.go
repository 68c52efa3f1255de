package jsonscan

import (
	"bytes"
	"errors"
	"math"
	"math/bits"
	"strconv"
	"strings"
	"unsafe"
)

// These errors report a number that the target type cannot hold.
var (
	ErrFraction = errors.New("not a whole number")
	ErrRange    = errors.New("the number is out of range")
)

// Number is the result of scanning a number. It is enough to convert most numbers; for long
// numbers and those with an exponent, the methods parse the text that they are given.
type Number struct {
	digits   uint64 // every digit, without the decimal point
	decimals int32  // how many of the digits follow the point
	negative bool
	form     numberForm
}

type numberForm uint8

const (
	formShort numberForm = iota // at most 19 digits and no exponent
	formLong
	formWord // NaN, Infinity or -Infinity
)

// Number reads the number at Pos.
func (s *Scanner) Number() (n Number, err error) {
	data, i := s.Data, s.Pos
	if i < len(data) && data[i] == '-' {
		n.negative = true
		i++
	}
	first := i
	if i < len(data) && data[i] == '0' {
		i++
	} else if n.digits, i = digitRun(data, i, 0); i == first {
		return s.word(i, n.negative)
	}
	count := i - first
	if i < len(data) && data[i] == '.' {
		point := i + 1
		if n.digits, i = digitRun(data, point, n.digits); i == point {
			s.Pos = i
			return n, s.unexpected()
		}
		count, n.decimals = count+i-point, int32(i-point)
	}
	if count > 19 {
		n.form = formLong
	}
	s.Pos = i
	if i < len(data) && data[i]|0x20 == 'e' {
		n.form = formLong
		return n, s.exponent()
	}
	return n, nil
}

// digitRun appends the digits from data[i] on to value, and returns the index after them. It takes
// up to eight at once, because the end of a loop over single digits is hard to predict.
func digitRun(data []byte, i int, value uint64) (uint64, int) {
	for i+8 <= len(data) {
		word := wordAt(data, i) ^ lowBits*'0'
		count := bits.TrailingZeros64(((word+lowBits*(0x80-10))|word)&highBits) >> 3
		if count == 0 {
			return value, i
		}
		// Shift out what follows the digits, and then combine them in twos, in fours and all eight.
		word = (word << ((64 - 8*count) & 63)) * (1 + 10<<8) >> 8 & 0x00ff00ff00ff00ff
		word = word * (1 + 100<<16) >> 16 & 0x0000ffff0000ffff
		value, i = value*wholePowersOfTen[count]+word*(1+10000<<32)>>32, i+count
		if count < 8 {
			return value, i
		}
	}
	for ; i < len(data) && data[i]-'0' <= 9; i++ {
		value = value*10 + uint64(data[i]-'0')
	}
	return value, i
}

var wholePowersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// TakeInt is a faster Number and Integer for the usual whole number: at most 18 digits, with no
// sign, that fit a signed integer of size bits. At anything else it reports false and does not move.
func (s *Scanner) TakeInt(size int) (int64, bool) {
	value, end := digitRun(s.Data, s.Pos, 0)
	count := end - s.Pos
	if uint(count-1) >= 18 || value>>((size-1)&63) != 0 || end == len(s.Data) ||
		s.Data[end] == '.' || s.Data[end]|0x20 == 'e' || s.Data[s.Pos] == '0' && count > 1 {
		return 0, false
	}
	s.Pos = end
	return int64(value), true
}

// TakeFloat is a faster Number and Float for the usual fraction: at most 15 digits, and no
// exponent. At anything else it reports false and does not move.
func (s *Scanner) TakeFloat(size int) (float64, bool) {
	data, first, sign := s.Data, s.Pos, 1.0
	if s.At('-') {
		first, sign = first+1, -1
	}
	digits, end := digitRun(data, first, 0)
	whole, decimals := end-first, 0
	if end < len(data) && data[end] == '.' {
		point := end + 1
		if digits, end = digitRun(data, point, digits); end == point {
			return 0, false
		}
		decimals = end - point
	}
	if whole == 0 || whole+decimals > 15 || end == len(data) || data[end]|0x20 == 'e' || data[first] == '0' && whole > 1 {
		return 0, false
	}
	// Only the division rounds, so the result is the nearest float64. To round that again gives the
	// nearest float32 too, unless it is exactly halfway between two.
	f := sign * float64(int64(digits)) / powersOfTen[decimals]
	if size == 32 && math.Float64bits(f)&(1<<29-1) == 1<<28 {
		return 0, false
	}
	s.Pos = end
	return f, true
}

func (s *Scanner) exponent() error {
	s.Pos++
	_ = s.Take("-") || s.Take("+")
	first := s.Pos
	if _, s.Pos = digitRun(s.Data, first, 0); s.Pos == first {
		return s.unexpected()
	}
	return nil
}

func (s *Scanner) word(i int, negative bool) (Number, error) {
	s.Pos, s.needsRewrite = i, true
	word := "Infinity"
	if !negative && i < len(s.Data) && s.Data[i] == 'N' {
		word = "NaN"
	}
	return Number{form: formWord}, s.Word(word)
}

// ParseNumber reads text that must be one number and nothing else.
func ParseNumber(text []byte) (Number, bool) {
	s := Scanner{Data: text}
	n, err := s.Number()
	return n, err == nil && s.Pos == len(text)
}

// IsFinite reports whether text is exactly one number that RFC 8259 allows.
func IsFinite(text []byte) bool {
	n, ok := ParseNumber(text)
	return ok && n.Finite()
}

// Finite reports whether n is neither NaN nor an infinity.
func (n Number) Finite() bool { return n.form != formWord }

var powersOfTen = [...]float64{
	1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}

// Float returns the nearest float of 32 or 64 bits.
func (n Number) Float(text []byte, size int) (float64, error) {
	if n.form == formShort && size == 64 && (n.digits < 1<<53 || n.decimals == 0 && n.digits < 1<<63) {
		// Either the conversion or the division rounds, never both, so the result is the nearest.
		f := float64(int64(n.digits)) / powersOfTen[n.decimals]
		if n.negative {
			f = -f
		}
		return f, nil
	}
	f, err := strconv.ParseFloat(unsafe.String(unsafe.SliceData(text), len(text)), size)
	if err != nil {
		return 0, ErrRange
	}
	return f, nil
}

// Integer returns a whole number exactly, in whatever notation it is written.
func (n Number) Integer(text []byte) (magnitude uint64, negative bool, err error) {
	if n.form == formShort && n.decimals == 0 {
		return n.digits, n.negative, nil
	}
	if n.form == formWord {
		return 0, false, ErrFraction
	}
	e := normalize(text)
	switch {
	case e.exponent < 0:
		return 0, false, ErrFraction
	case e.exponent > 20:
		return 0, false, ErrRange
	}
	magnitude, err = strconv.ParseUint("0"+e.digits+strings.Repeat("0", int(e.exponent)), 10, 64)
	if err != nil {
		return 0, false, ErrRange
	}
	return magnitude, e.negative, nil
}

// normalized is a number as digits times ten to the exponent. The digits have no zero at either
// end, so equal numbers have equal fields.
type normalized struct {
	negative bool
	digits   string
	exponent int64
}

func normalize(text []byte) (e normalized) {
	text, e.negative = bytes.CutPrefix(text, []byte("-"))
	if i := bytes.IndexAny(text, "eE"); i >= 0 {
		// An exponent past 48 bits is clamped, which leaves the number out of range as it was.
		e.exponent, _ = strconv.ParseInt(string(text[i+1:]), 10, 48)
		text = text[:i]
	}
	whole, fraction, _ := bytes.Cut(text, []byte("."))
	digits := strings.TrimLeft(string(whole)+string(fraction), "0")
	if e.digits = strings.TrimRight(digits, "0"); e.digits == "" {
		return normalized{}
	}
	e.exponent += int64(len(digits) - len(e.digits) - len(fraction))
	return e
}

// AppendFloat appends the shortest number that reads back as f, in the notation of encoding/json.
// It writes NaN, Infinity and -Infinity without quotes.
func AppendFloat(dst []byte, f float64, size int) []byte {
	abs := math.Abs(f)
	if abs < 1e9 && abs != 0 && size == 64 {
		// Most measurements have at most six decimals. No two numbers of up to 15 digits share a
		// float64, so if such a number reads back as f, it is the shortest.
		if millionths := int64(abs*1e6 + 0.5); float64(millionths)/1e6 == abs {
			return appendMillionths(dst, uint64(millionths), f < 0)
		}
	}
	switch {
	case math.IsNaN(f):
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case abs == 0 || abs >= 1e-6 && abs < 1e21:
		return strconv.AppendFloat(dst, f, 'f', -1, size)
	}
	dst = strconv.AppendFloat(dst, f, 'e', -1, size)
	if n := len(dst); string(dst[n-3:n-1]) == "-0" {
		dst = append(dst[:n-2], dst[n-1])
	}
	return dst
}

func appendMillionths(dst []byte, n uint64, negative bool) []byte {
	if negative {
		dst = append(dst, '-')
	}
	return AppendFraction(strconv.AppendUint(dst, n/1e6, 10), uint32(n%1e6)*1e3)
}

// AppendFraction appends a point and the decimals without trailing zeros, or nothing for 0.
func AppendFraction(dst []byte, billionths uint32) []byte {
	if billionths != 0 {
		dst = append(dst, '.')
	}
	for ; billionths != 0; billionths = billionths % 1e8 * 10 {
		dst = append(dst, byte('0'+billionths/1e8))
	}
	return dst
}
