package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"strings"
	"sync"
	"sync/atomic"
)

// stretch is a run of bytes in a request body.
type stretch struct {
	what string // for errors
	// A stretch that can be read again is size bytes of at, from offset.
	at           io.ReaderAt
	offset, size int64
	// Any other is all that stream gives.
	stream io.Reader
}

func bytesStretch(data []byte) stretch {
	return stretch{at: bytes.NewReader(data), size: int64(len(data))}
}

// readerStretch measures what is left of r, if r can tell.
func readerStretch(what string, r io.Reader) (stretch, error) {
	if buffer, ok := r.(*bytes.Buffer); ok {
		return bytesStretch(buffer.Bytes()), nil
	}
	once := stretch{what: what, stream: r}
	seeker, ok := r.(io.ReadSeeker)
	if !ok || !hasTrueSize(r) {
		return once, nil
	}
	offset, err := seeker.Seek(0, io.SeekCurrent)
	if err != nil {
		return once, nil
	}
	end, err := seeker.Seek(0, io.SeekEnd)
	if err != nil {
		return once, nil
	}
	if _, err := seeker.Seek(offset, io.SeekStart); err != nil {
		return stretch{}, fmt.Errorf("measuring %s: %w", what, err)
	}
	return stretch{what: what, at: readerAt(seeker, offset), offset: offset, size: max(end-offset, 0)}, nil
}

// hasTrueSize is false for devices, pipes and the files that a kernel makes up
// as they are read, some of which seek happily and claim to be empty.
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

// readerAt trusts ReadAt only of types that it knows. A type that embeds a file
// and has its own Read, to count or to decrypt, inherits a ReadAt that does neither.
func readerAt(r io.ReadSeeker, start int64) io.ReaderAt {
	switch r.(type) {
	case *os.File, *bytes.Reader, *strings.Reader, *io.SectionReader:
		return r.(io.ReaderAt)
	}
	return &sharedSeeker{reader: r, start: start}
}

// sharedSeeker gives each attempt its own position in one reader, because net/http
// may still be reading the body of an abandoned attempt when the next begins.
type sharedSeeker struct {
	mu       sync.Mutex
	reader   io.ReadSeeker
	start    int64
	position int64
}

// ReadAt may read less than p holds without an error, which stretchReader allows.
func (s *sharedSeeker) ReadAt(p []byte, offset int64) (int, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	// At the start, another part of the same body may have moved the reader.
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

// stretchReader is the body of one attempt.
type stretchReader struct {
	stretches []stretch // those that are left; shared with other attempts
	done      int64     // how much of the first has been read
	closed    atomic.Bool
}

func (r *stretchReader) Read(p []byte) (int, error) {
	if r.closed.Load() {
		return 0, http.ErrBodyReadAfterClose
	}
	for len(r.stretches) > 0 {
		s := &r.stretches[0]
		n, err := s.read(p, r.done)
		r.done += int64(n)
		if err == nil {
			return n, nil
		}
		if err != io.EOF { //nolint:errorlint // a reader that wraps EOF has failed
			return n, fmt.Errorf("reading %s: %w", s.what, err)
		}
		r.stretches, r.done = r.stretches[1:], 0
		if n > 0 {
			return n, nil
		}
	}
	return 0, io.EOF
}

// Close leaves the user's readers open, and stops this attempt from reading them.
func (r *stretchReader) Close() error {
	r.closed.Store(true)
	return nil
}

// read reads on from done bytes into s.
func (s *stretch) read(p []byte, done int64) (int, error) {
	if s.stream != nil {
		return s.stream.Read(p)
	}
	left := s.size - done
	if left == 0 {
		return 0, io.EOF
	}
	n, err := s.at.ReadAt(p[:min(int64(len(p)), left)], s.offset+done)
	if errors.Is(err, io.EOF) && int64(n) < left {
		return n, fmt.Errorf("it shrank from %d bytes to %d while it was being sent", s.size, done+int64(n))
	}
	return n, err
}

// setStretches gives r a body, which has a length and can be sent again if all of
// its stretches can.
func setStretches(r *Request, stretches []stretch) {
	r.Body = &stretchReader{stretches: stretches}
	for _, s := range stretches {
		if s.stream != nil {
			r.ContentLength = -1
			return
		}
		r.ContentLength += s.size
	}
	if r.ContentLength == 0 {
		setBytes(r, nil)
		return
	}
	r.GetBody = func() (io.ReadCloser, error) { return &stretchReader{stretches: stretches}, nil }
}

func setUpload(r *Request, content io.Reader) error {
	s, err := readerStretch("the upload", content)
	if err == nil {
		setStretches(r, []stretch{s})
	}
	return err
}

// setBytes uses the types that net/http knows: with any other it sends the header
// in a packet of its own, and takes a length of 0 for unknown.
func setBytes(r *Request, data []byte) {
	r.GetBody = func() (io.ReadCloser, error) {
		if len(data) == 0 {
			return http.NoBody, nil
		}
		return io.NopCloser(bytes.NewReader(data)), nil
	}
	r.Body, _ = r.GetBody()
	r.ContentLength = int64(len(data))
}
