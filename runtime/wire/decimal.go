package wire

import (
	"cmp"
	"fmt"
	"math/big"

	"github.com/sturdy/sturdy/runtime/wire/internal/codec"
)

// Decimal is a number that keeps the exact digits of its JSON text, such as "19.90". It is for
// amounts that a float64 would round. The empty Decimal is zero. Any other text that is not a JSON
// number is an error when it is written.
type Decimal string

// ParseDecimal checks that text is a JSON number.
func ParseDecimal(text string) (Decimal, error) {
	if err := codec.CheckDecimal(text); err != nil {
		return "", err
	}
	return Decimal(text), nil
}

// String returns the digits.
func (d Decimal) String() string { return cmp.Or(string(d), "0") }

// Float64 returns the nearest float64.
func (d Decimal) Float64() (float64, error) { return decimalAs[float64](d) }

// Int64 returns a whole number exactly. A fraction is an error.
func (d Decimal) Int64() (int64, error) { return decimalAs[int64](d) }

func decimalAs[T int64 | float64](d Decimal) (T, error) {
	if err := codec.CheckDecimal(d.String()); err != nil {
		return 0, err
	}
	return valueAs[T](rawValue(d.String()))
}

// Rat returns the exact value, for arithmetic.
func (d Decimal) Rat() (*big.Rat, error) {
	if err := codec.CheckDecimal(d.String()); err != nil {
		return nil, err
	}
	r, ok := new(big.Rat).SetString(d.String())
	if !ok {
		return nil, fmt.Errorf("the exponent of %s is too large", d)
	}
	return r, nil
}

// MarshalText returns the digits, or an error if they are not a number.
func (d Decimal) MarshalText() ([]byte, error) {
	valid, err := ParseDecimal(d.String())
	return []byte(valid), err
}

// UnmarshalText accepts the same text as [ParseDecimal].
func (d *Decimal) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDecimal(string(text))
	return err
}

// MarshalJSON writes the digits as a number.
func (d Decimal) MarshalJSON() ([]byte, error) { return d.MarshalText() }

// UnmarshalJSON reads a number, with or without quotes.
func (d *Decimal) UnmarshalJSON(data []byte) error { return Unmarshal(data, d) }
