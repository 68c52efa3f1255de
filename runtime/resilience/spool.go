package resilience

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"sync/atomic"
)

// The most bytes that all the streams of one source together may have read ahead.
const (
	spoolMemoryBytes = 8 << 20
	spoolFileBytes   = 512 << 20
)

// chunkOverhead is charged for each chunk in memory, so that a source that sends
// single bytes cannot exceed the limit many times over.
const chunkOverhead = 64

// A budget counts the bytes that are left under a limit.
type budget struct{ left atomic.Int64 }

func (b *budget) take(n int) bool {
	if b.left.Add(-int64(n)) >= 0 {
		return true
	}
	b.left.Add(int64(n))
	return false
}

// spoolLimits are shared by the spools of one source.
type spoolLimits struct{ memory, file budget }

// A spool is a queue of bytes that were read ahead. They are in three places, which
// are read in this order: in memory, in a temporary file, and in the pending chunk.
type spool struct {
	limits *spoolLimits

	chunks        [][]byte
	file          *os.File
	unlinked      bool
	read, written int64 // offsets in the file
	// pending is the newest chunk, until store finds room for it.
	pending []byte
}

func (s *spool) empty() bool { return len(s.chunks) == 0 && s.file == nil && len(s.pending) == 0 }

var errSpoolFull = fmt.Errorf("%d MiB have been read ahead, which is the limit", spoolFileBytes>>20)

// store moves the pending chunk to memory or, if allowed, to the file. After an
// error the chunk is still pending, and nothing is lost.
func (s *spool) store(useFile bool) error {
	switch size := len(s.pending); {
	case size == 0:
		return nil
	case s.file == nil && s.limits.memory.take(size+chunkOverhead):
		s.chunks = append(s.chunks, bytes.Clone(s.pending))
	case !useFile || !s.limits.file.take(size):
		return errSpoolFull
	default:
		if err := s.appendToFile(s.pending); err != nil {
			s.limits.file.left.Add(int64(size))
			s.closeFileIfRead()
			return fmt.Errorf("reading ahead into a temporary file: %w", err)
		}
	}
	s.pending = nil
	return nil
}

func (s *spool) appendToFile(chunk []byte) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "sturdy-stream-"); err != nil {
			return err
		}
		// An unlinked file cannot outlive the process. Windows refuses this for an open file.
		s.unlinked = os.Remove(s.file.Name()) == nil
	}
	if _, err = s.file.WriteAt(chunk, s.written); err == nil {
		s.written += int64(len(chunk))
	}
	return err
}

func (s *spool) Read(p []byte) (n int, err error) {
	switch {
	case len(s.chunks) > 0:
		n = copy(p, s.chunks[0])
		s.limits.memory.left.Add(int64(n))
		if s.chunks[0] = s.chunks[0][n:]; len(s.chunks[0]) == 0 {
			s.limits.memory.left.Add(chunkOverhead)
			s.chunks[0], s.chunks = nil, s.chunks[1:]
		}
	case s.file != nil:
		n, err = s.file.ReadAt(p[:min(int64(len(p)), s.written-s.read)], s.read)
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		s.read += int64(n)
		s.closeFileIfRead()
	default:
		n = copy(p, s.pending)
		s.pending = s.pending[n:]
	}
	return n, err
}

func (s *spool) closeFileIfRead() {
	if s.file == nil || s.read < s.written {
		return
	}
	s.file.Close()
	if !s.unlinked {
		os.Remove(s.file.Name())
	}
	s.limits.file.left.Add(s.written)
	s.file, s.read, s.written = nil, 0, 0
}

func (s *spool) discard() {
	for _, chunk := range s.chunks {
		s.limits.memory.left.Add(int64(len(chunk) + chunkOverhead))
	}
	s.chunks, s.pending, s.read = nil, nil, s.written
	s.closeFileIfRead()
}
