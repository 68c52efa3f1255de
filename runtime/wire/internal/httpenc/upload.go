package httpenc

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"reflect"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/sturdy/sturdy/runtime/wire/internal/layout"
)

// File has the same fields as wire.File, so each converts to the other.
type File struct {
	Name, ContentType string
	Content           io.Reader
}

// HasContent is also false for a nil pointer, such as the result of a failed os.Open.
func (f File) HasContent() bool { return layout.Indirect(reflect.ValueOf(f.Content)).IsValid() }

// Peek returns the rest of the content without consuming it.
func (f File) Peek() ([]byte, error) {
	s, err := readerSegment("the file", f.Content)
	if err != nil {
		return nil, err
	}
	if s.stream != nil {
		return nil, errors.New("a file in JSON must be able to seek; read it into a bytes.Reader first")
	}
	data, err := io.ReadAll(&segmentReader{segments: []segment{s}})
	if seeker, ok := f.Content.(io.Seeker); ok && err == nil {
		_, err = seeker.Seek(s.offset, io.SeekStart)
	}
	return data, err
}

// segment is a contiguous part of a request body. If it can be read more than once, it is size bytes of
// source from offset. Otherwise it is all of stream.
type segment struct {
	name         string // for errors
	source       io.ReaderAt
	offset, size int64
	stream       io.Reader
}

func bytesSegment(data []byte) segment {
	return segment{source: bytes.NewReader(data), size: int64(len(data))}
}

// readerSegment returns the rest of r as a segment, with a size if r can seek.
func readerSegment(name string, r io.Reader) (segment, error) {
	if buffer, ok := r.(*bytes.Buffer); ok {
		return bytesSegment(buffer.Bytes()), nil
	}
	stream := segment{name: name, stream: r}
	seeker, ok := r.(io.ReadSeeker)
	if !ok || !hasTrueSize(r) {
		return stream, nil
	}
	offset, err := seeker.Seek(0, io.SeekCurrent)
	if err != nil {
		return stream, nil
	}
	end, err := seeker.Seek(0, io.SeekEnd)
	if err != nil {
		return stream, nil
	}
	if _, err := seeker.Seek(offset, io.SeekStart); err != nil {
		return segment{}, fmt.Errorf("measuring %s: %w", name, err)
	}
	return segment{name: name, source: readerAt(seeker, offset), offset: offset, size: max(end-offset, 0)}, nil
}

// hasTrueSize is false for devices, pipes and files that the kernel generates, such as those in
// /proc. Some of them can seek and claim to be empty.
func hasTrueSize(r io.Reader) bool {
	file, ok := r.(*os.File)
	if !ok {
		return true
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	if info.Size() > 0 {
		return true
	}
	n, _ := file.ReadAt(make([]byte, 1), 0)
	return n == 0
}

// readerAt uses the ReadAt method of known types only. A type that embeds a file and overrides Read,
// to count or to decrypt, inherits a ReadAt that does neither.
func readerAt(r io.ReadSeeker, start int64) io.ReaderAt {
	switch r.(type) {
	case *os.File, *bytes.Reader, *strings.Reader, *io.SectionReader:
		return r.(io.ReaderAt)
	}
	return &sharedSeeker{reader: r, start: start}
}

// sharedSeeker gives each attempt its own position in one reader, because net/http may still be
// reading the body of an abandoned attempt when the next one begins.
type sharedSeeker struct {
	mu              sync.Mutex
	reader          io.ReadSeeker
	start, position int64
}

// ReadAt may return a short read without an error, which segmentReader allows.
func (s *sharedSeeker) ReadAt(p []byte, offset int64) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// Always seek at the start, because another part of the body may use the same reader.
	if offset != s.position || offset == s.start {
		if _, err := s.reader.Seek(offset, io.SeekStart); err != nil {
			s.position = -1
			return 0, err
		}
	}
	n, err := s.reader.Read(p)
	s.position = offset + int64(n)
	return n, err
}

// segmentReader is the body of one attempt.
type segmentReader struct {
	segments []segment // those that are left; shared with other attempts
	done     int64     // how many bytes of the first segment have been read
	closed   atomic.Bool
}

func (r *segmentReader) Read(p []byte) (int, error) {
	if r.closed.Load() {
		return 0, http.ErrBodyReadAfterClose
	}
	for len(r.segments) > 0 {
		s := &r.segments[0]
		n, err := s.read(p, r.done)
		r.done += int64(n)
		if err == io.EOF { //nolint:errorlint // an error that wraps EOF is a failure
			r.segments, r.done = r.segments[1:], 0
		} else if err != nil {
			return n, fmt.Errorf("reading %s: %w", s.name, err)
		}
		if n > 0 || err == nil {
			return n, nil
		}
	}
	return 0, io.EOF
}

// Close stops this attempt from reading the user's readers, but leaves them open.
func (r *segmentReader) Close() error {
	r.closed.Store(true)
	return nil
}

// read continues after the first done bytes of s.
func (s *segment) read(p []byte, done int64) (int, error) {
	if s.stream != nil {
		return s.stream.Read(p)
	}
	left := s.size - done
	if left == 0 {
		return 0, io.EOF
	}
	n, err := s.source.ReadAt(p[:min(int64(len(p)), left)], s.offset+done)
	if errors.Is(err, io.EOF) && int64(n) < left {
		return n, fmt.Errorf("it shrank from %d bytes to %d while it was being sent", s.size, done+int64(n))
	}
	return n, err
}

// setSegments sets the body. It has a length and can be sent again unless a segment is a stream.
func (r *Request) setSegments(segments []segment) {
	r.Body = &segmentReader{segments: segments}
	for _, s := range segments {
		if s.stream != nil {
			r.ContentLength = -1
			return
		}
		r.ContentLength += s.size
	}
	if r.ContentLength == 0 {
		r.setBytes(nil)
		return
	}
	r.GetBody = func() (io.ReadCloser, error) { return &segmentReader{segments: segments}, nil }
}

// setBytes sets the body to a reader of a type that net/http recognizes. With any other type,
// net/http sends the header in a separate packet and treats a length of 0 as unknown.
func (r *Request) setBytes(data []byte) {
	r.GetBody = func() (io.ReadCloser, error) {
		if len(data) == 0 {
			return http.NoBody, nil
		}
		return io.NopCloser(bytes.NewReader(data)), nil
	}
	r.Body, _ = r.GetBody()
	r.ContentLength = int64(len(data))
}
