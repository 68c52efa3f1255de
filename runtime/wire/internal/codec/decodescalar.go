package codec

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"time"
	"unsafe"

	fastbase64 "github.com/segmentio/asm/base64"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
	"github.com/sturdy/sturdy/runtime/wire/internal/schema"
	"github.com/sturdy/sturdy/runtime/wire/internal/timetext"
)

var (
	errNotBoolean = errors.New("want a boolean")
	errNotBase64  = errors.New("not base64")
)

// scalarText returns a string's content, or the text of a number or a boolean.
func (d *decoder) scalarText(first byte) ([]byte, *pathError) {
	switch first {
	case '"':
		text, err := d.Text()
		return text, d.check(err)
	case '{', '[', 'n':
		return nil, d.wrongKind("a string")
	}
	d.readLoosely = true
	start := d.Pos
	err := d.Skip()
	return d.Data[start:d.Pos], d.check(err)
}

func (d *decoder) boolean(first byte, dst *bool) *pathError {
	switch first {
	case 't':
		*dst = true
		return d.check(d.Word("true"))
	case 'f':
		return d.check(d.Word("false"))
	case '"':
		d.readLoosely = true
		start := d.Pos
		text, err := d.Text()
		if *dst = bytes.EqualFold(text, []byte("true")); err == nil && !*dst && !bytes.EqualFold(text, []byte("false")) {
			return errorAt(start, errNotBoolean)
		}
		return d.check(err)
	}
	return d.wrongKind("a boolean")
}

func (d *decoder) number(first byte, t *schema.Type, dst unsafe.Pointer) *pathError {
	var (
		n    jsonscan.Number
		text []byte
		err  error
	)
	start := d.Pos
	switch first {
	case '{', '[', 't', 'f':
		return d.wrongKind("a number")
	case '"':
		d.readLoosely = true
		if text, err = d.Text(); err == nil {
			n, text, err = jsonscan.ParseQuotedNumber(text)
		}
	default:
		n, err = d.Number()
		text = d.Data[start:d.Pos]
	}
	switch {
	case err != nil:
	case t.Kind == schema.Float && t.Size == 8:
		*(*float64)(dst), err = n.Float(text, 64)
		if f := *(*float64)(dst); err == nil && (f >= jsonscan.MaxExactInteger || f <= -jsonscan.MaxExactInteger) {
			err = jsonscan.CheckNotRounded(f, text)
		}
	case t.Kind == schema.Float:
		var f float64
		f, err = n.Float(text, 32)
		*(*float32)(dst) = float32(f)
	case t.Kind != schema.Decimal:
		err = storeInteger(t, dst, n, text)
	case n.Finite():
		*(*string)(dst) = d.copyString(text)
	default:
		err = jsonscan.ErrNotNumber
	}
	return errorAt(start, err)
}

func storeInteger(t *schema.Type, dst unsafe.Pointer, n jsonscan.Number, text []byte) error {
	magnitude, negative, err := n.Integer(text)
	if err != nil {
		return err
	}
	limit := ^uint64(0) >> (64 - 8*t.Size)
	switch {
	case t.Kind == schema.Int && negative:
		limit = limit/2 + 1
	case t.Kind == schema.Int:
		limit /= 2
	case negative:
		limit = 0
	}
	if magnitude > limit {
		return fmt.Errorf("%w for %s", jsonscan.ErrRange, t.Go.Kind())
	}
	if negative {
		magnitude = -magnitude
	}
	layout.StoreUint(dst, t.Size, magnitude)
	return nil
}

// unsetDate is how Marshal writes the zero Date, so that any model can be stored and read again.
// MySQL writes the same text for a missing date. A request never holds it.
const unsetDate = "0000-00-00"

var defaultTimeRules = &timetext.Rules{}

func (d *decoder) timeRules() *timetext.Rules {
	if d.times == nil {
		return defaultTimeRules
	}
	return d.times
}

// formattedString reads a string that holds a time, a date or bytes.
func (d *decoder) formattedString(first byte, t *schema.Type, dst unsafe.Pointer) *pathError {
	if first != '"' {
		return d.wrongKind("a string")
	}
	start := d.Pos
	text, err := d.Text()
	switch {
	case err != nil:
	case t.Kind == schema.Time:
		*(*time.Time)(dst), err = timetext.Parse(text, d.timeRules())
	case t.Kind == schema.Bytes:
		*(*[]byte)(dst), err = parseBase64(text)
	case string(text) != unsetDate:
		*(*timetext.Date)(dst), err = timetext.ParseDate(text, d.timeRules())
	}
	return errorAt(start, err)
}

// parseBase64 accepts the standard and the URL alphabet, with or without padding.
func parseBase64(text []byte) ([]byte, error) {
	text = bytes.TrimRight(text, "=\r\n")
	data := make([]byte, base64.RawStdEncoding.DecodedLen(len(text)))
	n, err := fastbase64.RawStdEncoding.Decode(data, text)
	if err != nil {
		// segmentio's decoder is several times as fast, but for URLs it accepts a mix of both alphabets.
		n, err = base64.RawURLEncoding.Decode(data, text)
	}
	if err != nil {
		return nil, errNotBase64
	}
	return data[:n], nil
}
