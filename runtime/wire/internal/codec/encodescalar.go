package codec

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"unsafe"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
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
		b = jsonscan.AppendInt(b, layout.LoadInt(src, t.Size))
	case schema.Uint:
		b = strconv.AppendUint(b, layout.LoadUint(src, t.Size), 10)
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
