package jsonscan

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"
	"strconv"
)

// ErrNotNumber reports a value that is not a number.
var ErrNotNumber = errors.New("want a number")

// MaxExactInteger is the magnitude from which a float64 cannot hold every whole number.
const MaxExactInteger = 1 << 53

// CheckNotRounded returns an error if text is a whole number, such as an ID, that was rounded to
// get f. Text that equals f's exact or shortest digits came from a float64, so it has lost nothing.
func CheckNotRounded(f float64, text []byte) error {
	if slices.ContainsFunc(text[1:], func(c byte) bool { return c-'0' > 9 }) {
		return nil // it is not written as a whole number
	}
	var buffer [32]byte
	if math.Abs(f) < 1<<63 && bytes.Equal(text, strconv.AppendInt(buffer[:0], int64(f), 10)) {
		return nil
	}
	for _, decimals := range [...]int{-1, 0} {
		if bytes.Equal(text, strconv.AppendFloat(buffer[:0], f, 'f', decimals, 64)) {
			return nil
		}
	}
	return errors.New("a float64 would round this whole number")
}

// ParseQuotedNumber reads the content of a string as a number. It also accepts a plus sign, leading
// zeros, and the INF and +Inf of OData and Prometheus. It returns the text in JSON's notation.
func ParseQuotedNumber(text []byte) (Number, []byte, error) {
	if n, ok := ParseNumber(text); ok {
		return n, text, nil
	}
	var sign []byte
	if len(text) > 1 && (text[0] == '-' || text[0] == '+') && text[1] != '-' {
		sign, text = bytes.TrimPrefix(text[:1:1], []byte("+")), text[1:]
	}
	for len(text) > 1 && text[0] == '0' && text[1]-'0' <= 9 {
		text = text[1:]
	}
	if bytes.EqualFold(text, []byte("inf")) {
		text = []byte("Infinity")
	}
	text = slices.Concat(sign, text)
	if n, ok := ParseNumber(text); ok {
		return n, text, nil
	}
	return Number{}, nil, ErrNotNumber
}

// AppendInt is a faster strconv.AppendInt. It computes up to eight digits at once, each in one byte
// of a word, and so needs no branch that depends on their number.
func AppendInt(b []byte, n int64) []byte {
	if n <= 0 || n >= 1e8 {
		return strconv.AppendInt(b, n, 10)
	}
	// Each step divides all the parts of the word by multiplying, and splits each part in two.
	fours := uint64(n)/1e4 | uint64(n)%1e4<<32
	hundreds := fours * 10486 >> 20 & 0x0000007f_0000007f
	twos := hundreds | (fours-100*hundreds)<<16
	tens := twos * 103 >> 10 & 0x000f_000f_000f_000f
	digits := tens | (twos-10*tens)<<8
	leadingZeros := bits.TrailingZeros64(digits) / 8
	b = binary.LittleEndian.AppendUint64(b, (digits|0x30303030_30303030)>>(8*leadingZeros&63))
	return b[:len(b)-leadingZeros]
}
