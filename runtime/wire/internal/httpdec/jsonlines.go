package httpdec

import (
	"bytes"
	"io"
	"iter"

	"github.com/sturdy/sturdy/runtime/wire/internal/codec"
	"github.com/sturdy/sturdy/runtime/wire/internal/httpformat"
	"github.com/sturdy/sturdy/runtime/wire/internal/jsonscan"
)

// Lines yields the items of an NDJSON, JSON Lines or json-seq stream. See wire.ReadLines.
func Lines[T any](r io.Reader, o codec.Options, maxItem int64) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		items, unmarshal := itemReader{lines: newLineReader(r, "\n", maxItem)}, codec.UnmarshalFunc[T](o)
		yieldAll(yield, "item", func() (zero T, _ error) {
			data, err := items.next()
			if err != nil {
				return zero, err
			}
			return unmarshal(data)
		})
	}
}

// itemReader splits a stream into JSON texts.
type itemReader struct {
	lines  *lineReader
	record []byte // an item of a json-seq stream, which may span several lines
}

// next returns a JSON text that is valid until the next call, or io.EOF after the last one.
func (r *itemReader) next() ([]byte, error) {
	for {
		line, err := r.lines.next()
		switch line = bytes.TrimSpace(line); {
		case err != nil:
			return nil, err
		case len(line) == 0:
		case line[0] == httpformat.RecordSeparator:
			return r.readRecord(bytes.TrimLeft(line, "\x1e"))
		case len(line) > r.lines.maxItem:
			return nil, r.lines.tooLarge()
		case !r.lines.hadEnding && !isJSON(line):
			return nil, errTruncated
		default:
			return line, nil
		}
	}
}

// readRecord reads lines until the item's brackets are closed. Waiting for the next separator
// instead would delay each item of a live stream until the following item arrives.
func (r *itemReader) readRecord(line []byte) (_ []byte, err error) {
	r.record = r.record[:0]
	for depth := 0; ; {
		line = bytes.TrimSpace(line)
		if r.record = append(r.record, line...); len(r.record) > r.lines.maxItem {
			return nil, r.lines.tooLarge()
		}
		if depth += bracketBalance(line); depth <= 0 && len(line) > 0 {
			// Without a line feed after it, a number may be missing digits.
			if !r.lines.hadEnding && (jsonscan.KindOf(r.record[0]) == jsonscan.KindNumber || !isJSON(r.record)) {
				return nil, errTruncated
			}
			return r.record, nil
		}
		if len(line) > 0 {
			r.record = append(r.record, '\n')
		}
		line, err = r.lines.next()
		if isEnd(err) || bytes.IndexByte(line, httpformat.RecordSeparator) >= 0 {
			return nil, errTruncated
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
