package httpdec

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/sturdy/sturdy/runtime/wire/internal/httpformat"
)

// ErrItemTooLarge ends a stream at an item that is over the size limit.
var ErrItemTooLarge = errors.New("an item of the stream is too large")

var errTruncated = fmt.Errorf("the stream ended in the middle of an item: %w", io.ErrUnexpectedEOF)

// lineReader reads a stream line by line. It never waits for more bytes than the line needs,
// because the next byte of a live stream may be minutes away.
type lineReader struct {
	scanner *bufio.Scanner
	maxItem int
	endings string // the bytes that end a line

	searched  int  // how many bytes of the pending line are known not to be an ending
	afterCR   bool // the last line ended with a carriage return, so a line feed may still follow
	hadEnding bool // the last line had an ending, as opposed to stopping at the end of the stream
	started   bool // a line has been read
}

// newLineReader sets no limit if maxItem is not positive.
func newLineReader(r io.Reader, endings string, maxItem int64) *lineReader {
	const lineOverhead = 32 // room for a byte-order mark, a field name and an ending
	if maxItem <= 0 || maxItem > math.MaxInt/2 {
		maxItem = math.MaxInt / 2
	}
	l := &lineReader{scanner: bufio.NewScanner(r), maxItem: int(maxItem), endings: endings}
	l.scanner.Buffer(nil, l.maxItem+lineOverhead)
	l.scanner.Split(l.split)
	return l
}

func (l *lineReader) split(data []byte, atEOF bool) (advance int, line []byte, _ error) {
	start := 0
	switch {
	case l.afterCR && len(data) > 0 && data[0] == '\n':
		start = 1
	case !l.started && bytes.HasPrefix(data, []byte(httpformat.UTF8BOM)):
		start = len(httpformat.UTF8BOM)
	}
	from := max(start, l.searched)
	if i := bytes.IndexAny(data[from:], l.endings); i >= 0 {
		l.afterCR, l.hadEnding = data[from+i] == '\r', true
		advance, line = from+i+1, data[start:from+i]
	} else if atEOF && len(data) > start {
		l.hadEnding = false
		advance, line = len(data), data[start:]
	} else {
		l.searched = len(data)
		return 0, nil, nil
	}
	l.searched, l.started = 0, true
	return advance, line, nil
}

// next returns a line that is valid until the next call, or io.EOF after the last line.
func (l *lineReader) next() ([]byte, error) {
	switch scanned, err := l.scanner.Scan(), l.scanner.Err(); {
	case scanned && (l.hadEnding || err == nil):
		return l.scanner.Bytes(), nil
	case errors.Is(err, bufio.ErrTooLong):
		return nil, l.tooLarge()
	default:
		return nil, cmp.Or(err, io.EOF)
	}
}

func (l *lineReader) tooLarge() error {
	return fmt.Errorf("%w for the limit of %d bytes", ErrItemTooLarge, l.maxItem)
}

// isEnd reports whether err is the normal end of a stream.
func isEnd(err error) bool { return err == io.EOF } //nolint:errorlint // a wrapped EOF is a failure

// yieldAll yields what next returns, until the end or the first error. Errors start with the noun.
func yieldAll[T any](yield func(T, error) bool, noun string, next func() (T, error)) {
	for n := 1; ; n++ {
		item, err := next()
		if err != nil && !isEnd(err) {
			var zero T
			yield(zero, fmt.Errorf("%s %d: %w", noun, n, err))
		}
		if err != nil || !yield(item, nil) {
			return
		}
	}
}
