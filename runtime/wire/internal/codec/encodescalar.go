package codec

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
	"github.com/sturdy/sturdy/runtime/wire/internal/timetext"
)

// appendNumber always quotes NaN and the infinities, because JSON has no such numbers.
func appendNumber(b []byte, t *schema.Type, src unsafe.Pointer, quoted bool) (_ []byte, err error) {
	var f float64
	if t.Kind == schema.Float {
		if t.Size == 8 {
			f = *(*float64)(src)
		} else {
			f = float64(*(*float32)(src))
		}
		quoted = quoted || math.IsNaN(f) || math.IsInf(f, 0)
	}
	if quoted {
		b = append(b, '"')
	}
	switch t.Kind {
	case schema.Int:
		b = appendInt(b, loadInt(src, t.Size))
	case schema.Uint:
		b = strconv.AppendUint(b, loadUint(src, t.Size), 10)
	case schema.Float:
		b = jsonscan.AppendFloat(b, f, int(8*t.Size))
	default:
		digits := cmp.Or(*(*string)(src), "0")
		b, err = append(b, digits...), CheckDecimal(digits)
	}
	if quoted {
		b = append(b, '"')
	}
	return b, err
}

// appendInt is a faster strconv.AppendInt. It computes up to eight digits at once, each in one byte
// of a word, and so needs no branch that depends on their number.
func appendInt(b []byte, n int64) []byte {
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

// CheckDecimal returns an error unless text is a JSON number.
func CheckDecimal(text string) error {
	if !jsonscan.IsFinite([]byte(text)) {
		return fmt.Errorf("%q is not a decimal number", text)
	}
	return nil
}

// appendRaw appends valid JSON, in quotes if it is a number and quoted is set.
func appendRaw[S string | []byte](e *Encoder, b []byte, json S, quoted bool) []byte {
	if quoted && jsonscan.KindOf(json[0]) == jsonscan.KindNumber {
		e.QuotedNumber = true
		return append(append(append(b, '"'), json...), '"')
	}
	return append(b, json...)
}

func appendDate(b []byte, d timetext.Date, request bool) ([]byte, error) {
	if d == (timetext.Date{}) && !request {
		return append(b, `"`+unsetDate+`"`...), nil
	}
	b, err := d.AppendText(append(b, '"'))
	return append(b, '"'), err
}
