package codec

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
)

// EncodeError is documented in package wire.
type EncodeError struct {
	Path string
	Err  error
}

func (e *EncodeError) Error() string { return shorten(e.Path) + ": " + shorten(e.Err.Error()) }

func (e *EncodeError) Unwrap() error { return e.Err }

// shorten drops the middle of a long text, because the input decides how long paths and causes are.
func shorten(text string) string {
	const keep = 120
	if len(text) <= 2*keep {
		return text
	}
	return strings.ToValidUTF8(text[:keep]+"…"+text[len(text)-keep:], "")
}

// ErrRequired reports a request that lacks a required value.
var ErrRequired = errors.New("it is required and not set")

// These causes of a mismatch are exported for package dynamic.
var (
	ErrFieldMissing = errors.New("a required field is missing")
	ErrUnrelated    = errors.New("the object has none of the declared fields")
)

var (
	errItemMissing = errors.New("a required item is missing")
	errNull        = errors.New("null, but not declared nullable")
	errKeyRepeated = errors.New("the key is repeated with another value")
)

// pathError is an error inside the codec. Each enclosing array and object adds a step to its
// path as the error is returned, so a document without errors pays nothing for paths.
type pathError struct {
	cause      error
	offset     int      // where the value starts in the input, or noExcerpt
	steps      []string // innermost first
	field      string   // the Go name of the field that holds the value, as in "Sample.Value"
	unrelated  bool     // a field is missing from an object that has none of its declared fields
	fromCustom bool     // a user's type returned the cause, which may be about other JSON
}

const noExcerpt = -1

// errorAt reports that the value at offset cannot be read, or returns nil if cause is nil.
// Every error of the decoder is created here.
func errorAt(offset int, cause error) *pathError {
	if cause == nil {
		return nil
	}
	return &pathError{cause: cause, offset: offset}
}

// encodeError is errorAt for the encoder, which has no input.
func encodeError(cause error) *pathError { return errorAt(noExcerpt, cause) }

// check reports an error of the scanner, which may be nil.
func (d *decoder) check(err error) *pathError { return errorAt(d.Pos, err) }

// wrongKind reports that the next value is not of the wanted kind, such as "an array". If the
// value is a malformed scalar, it reports the syntax error instead.
func (d *decoder) wrongKind(want string) *pathError {
	first, start := d.Peek(), d.Pos
	if first != '{' && first != '[' {
		if err := d.Skip(); err != nil {
			return errorAt(start, err)
		}
	}
	if first == 'n' {
		return errorAt(noExcerpt, errNull)
	}
	return errorAt(start, fmt.Errorf("want %s", want))
}

// isSyntax reports whether the input is not JSON, as opposed to a value that does not match its
// type. After a syntax error there is no point in trying another variant of a union.
func (e *pathError) isSyntax() bool {
	return e != nil && !e.fromCustom &&
		(errors.Is(e.cause, jsonscan.ErrSyntax) || errors.Is(e.cause, jsonscan.ErrTruncated) || errors.Is(e.cause, jsonscan.ErrDepth))
}

func (e *pathError) is(cause error) bool { return !e.fromCustom && errors.Is(e.cause, cause) }

func (e *pathError) inItem(index int) *pathError {
	e.steps = append(e.steps, "["+strconv.Itoa(index)+"]")
	return e
}

func (e *pathError) inKey(name string) *pathError {
	step := "." + name
	needsQuotes := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	if name == "" || strings.ContainsFunc(name, needsQuotes) {
		step = "[" + strconv.Quote(name) + "]"
	}
	e.steps = append(e.steps, step)
	return e
}

func (e *pathError) path() string {
	steps := append(slices.Clone(e.steps), "$")
	slices.Reverse(steps)
	return strings.Join(steps, "")
}
