package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
)

var errCutStream = fmt.Errorf("the stream ended in the middle of an item: %w", io.ErrUnexpectedEOF)

// lineReader reads a stream by lines. It never waits for more than the line
// needs, since the next byte of a live stream may be minutes away.
type lineReader struct {
	scanner *bufio.Scanner
	maxItem int
	endings string // the bytes that end a line

	searched int  // how much of the pending line is known to hold no ending
	afterCR  bool // a line feed now would only complete the last ending
	ended    bool // the last line had an ending
	started  bool // a line with text has been read
}

// lineOverhead is room for what a line holds beside its item: a byte-order mark,
// a field name and an ending.
const lineOverhead = 32

// newLineReader sets no limit if maxItem is not positive.
func newLineReader(r io.Reader, endings string, maxItem int64) *lineReader {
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
	if l.afterCR && len(data) > 0 && data[0] == '\n' {
		start = 1
	}
	from := max(start, l.searched)
	if i := bytes.IndexAny(data[from:], l.endings); i >= 0 {
		l.searched, l.afterCR, l.ended = 0, data[from+i] == '\r', true
		return from + i + 1, data[start : from+i], nil
	}
	if atEOF && len(data) > start {
		l.searched, l.ended = 0, false
		return len(data), data[start:], nil
	}
	l.searched = len(data)
	return 0, nil, nil
}

// next returns a line that lasts until the next call, and io.EOF after the last.
func (l *lineReader) next() ([]byte, error) {
	scanned := l.scanner.Scan()
	if err := l.scanner.Err(); errors.Is(err, bufio.ErrTooLong) {
		return nil, l.tooLarge()
	} else if err != nil && (!scanned || !l.ended) {
		return nil, fmt.Errorf("reading the stream: %w", err)
	}
	if !scanned {
		return nil, io.EOF
	}
	line := l.scanner.Bytes()
	if !l.started {
		line = bytes.TrimPrefix(line, []byte(utf8Mark))
		text := bytes.TrimSpace(line)
		// No JSON and no field of an event begins with "<".
		if l.started = len(text) > 0; l.started && isHTMLPage("text/html", text) {
			return nil, errHTMLPage
		}
	}
	return line, nil
}

func (l *lineReader) tooLarge() error {
	return fmt.Errorf("an item of the stream is larger than the limit of %d bytes", l.maxItem)
}

// yieldAll yields what next returns, up to io.EOF or the first error.
func yieldAll[T any](yield func(T, error) bool, noun string, next func() (T, error)) {
	for n := 1; ; n++ {
		item, err := next()
		if err == io.EOF { //nolint:errorlint // a failure may wrap EOF, and is not the end
			return
		}
		if err != nil {
			var zero T
			yield(zero, fmt.Errorf("%s %d: %w", noun, n, err))
			return
		}
		if !yield(item, nil) {
			return
		}
	}
}
