package wire

import (
	"bytes"
	"io"
	"iter"
	"reflect"
	"unsafe"
)

// recordSeparator opens each item of a JSON text sequence (RFC 7464).
const recordSeparator = 0x1e

// ReadLines yields the items of an NDJSON, JSON Lines or json-seq stream as they
// arrive. An item of more than maxItem bytes is an error, if maxItem is positive,
// and an error ends the iteration. Only the runtime calls it.
func ReadLines[T any](r io.Reader, o Options, maxItem int64) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		items := itemReader{lines: newLineReader(r, "\n", maxItem)}
		p := planOf(reflect.TypeFor[T]())
		var item, zero T // item escapes, so there is one for all
		yieldAll(yield, "item", func() (T, error) {
			data, err := items.next()
			if item = zero; err == nil {
				err = o.decode(data, p, unsafe.Pointer(&item))
			}
			return item, err
		})
	}
}

// itemReader finds the JSON texts of a stream.
type itemReader struct {
	lines  *lineReader
	record []byte // a text of a sequence, which may take several lines
}

// next returns a text that lasts until the next call, and io.EOF after the last.
func (r *itemReader) next() ([]byte, error) {
	for {
		line, err := r.lines.next()
		if err != nil {
			return nil, err
		}
		line = bytes.TrimSpace(line)
		switch {
		case len(line) == 0:
		case line[0] == recordSeparator:
			return r.readRecord(bytes.TrimLeft(line, "\x1e"))
		case len(line) > r.lines.maxItem:
			return nil, r.lines.tooLarge()
		case !r.lines.ended && !isJSON(line):
			return nil, errCutStream
		default:
			return line, nil
		}
	}
}

// readRecord reads on until the brackets close. To wait for the next separator
// would hold each item of a live stream back until the one after it came.
func (r *itemReader) readRecord(line []byte) (_ []byte, err error) {
	r.record = r.record[:0]
	for depth := 0; ; {
		line = bytes.TrimSpace(line)
		if r.record = append(r.record, line...); len(r.record) > r.lines.maxItem {
			return nil, r.lines.tooLarge()
		}
		if depth += bracketBalance(line); depth <= 0 && len(line) > 0 {
			// Only the line feed shows that a number is whole.
			if !r.lines.ended && (kindOf(r.record[0]) == KindNumber || !isJSON(r.record)) {
				return nil, errCutStream
			}
			return r.record, nil
		}
		if len(line) > 0 {
			r.record = append(r.record, '\n')
		}
		line, err = r.lines.next()
		if err == io.EOF || bytes.IndexByte(line, recordSeparator) >= 0 { //nolint:errorlint // next returns a bare EOF
			return nil, errCutStream
		}
		if err != nil {
			return nil, err
		}
	}
}

// bracketBalance returns how many more brackets a line of JSON opens than it closes.
func bracketBalance(line []byte) (balance int) {
	inString := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == '{' || c == '[':
			balance++
		case c == '}' || c == ']':
			balance--
		}
	}
	return balance
}
