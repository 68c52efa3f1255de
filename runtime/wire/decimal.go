package wire

import (
	"fmt"
	"math/big"
	"regexp"
	"strconv"
)

// Decimal is a number kept as the exact digits of its JSON text, such as "19.90",
// for amounts that a float64 would round. The empty Decimal is zero. Any other
// text that is not a JSON number is an error when it is written.
type Decimal string

var decimalSyntax = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?([eE][-+]?\d+)?$`)

// ParseDecimal checks that text is a JSON number.
func ParseDecimal(text string) (Decimal, error) {
	if !decimalSyntax.MatchString(text) {
		return "", fmt.Errorf("%q is not a decimal number", text)
	}
	return Decimal(text), nil
}

// String returns the digits.
func (d Decimal) String() string {
	if d == "" {
		return "0"
	}
	return string(d)
}

// Float64 returns the nearest float64.
func (d Decimal) Float64() (float64, error) { return strconv.ParseFloat(d.String(), 64) }

// Rat returns the exact value, for arithmetic.
func (d Decimal) Rat() (*big.Rat, error) {
	r, ok := new(big.Rat).SetString(d.String())
	if !ok {
		return nil, fmt.Errorf("%q is not a decimal number", string(d))
	}
	return r, nil
}

// MarshalText returns the digits, if they are a number.
func (d Decimal) MarshalText() ([]byte, error) {
	valid, err := ParseDecimal(d.String())
	return []byte(valid), err
}

// UnmarshalText reads what [ParseDecimal] does.
func (d *Decimal) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDecimal(string(text))
	return err
}
