package resilience

import (
	"context"
	"time"

	"github.com/sturdy/sturdy/runtime/internal/wait"
	"github.com/sturdy/sturdy/runtime/resilience/internal/admission"
	"github.com/sturdy/sturdy/runtime/resilience/internal/clock"
)

// admission.Stream explains why and when a stream is read ahead.
const (
	readAheadChunk = 32 << 10
	// spillDelay is how long a caller must have stopped reading before its stream goes to a
	// file. A caller that keeps reading will release its slot without one.
	spillDelay = 100 * time.Millisecond
)

// StartReadAhead implements admission.Stream.
func (s *stream) StartReadAhead() { go s.readAhead() }

// Activity implements admission.Stream.
func (s *stream) Activity() (lastRead, lastArrival clock.Instant, finite bool) {
	return s.lastReadAt(), clock.Instant(s.lastArrival.Load()), s.sized
}

// ReadAheadError implements admission.Stream.
func (s *stream) ReadAheadError() error {
	if err := s.spoolErr.Load(); err != nil {
		return *err
	}
	return nil
}

// readAhead fills the spool for as long as a request waits. Its reads have no timeout
// unless the caller is waiting in Read, so reading ahead never makes a stream time out.
func (s *stream) readAhead() {
	buffer := make([]byte, readAheadChunk)
	for s.x.t.admission.ContinueReadAhead(&s.x.ticket) {
		full, ended := s.fill(buffer)
		if ended {
			s.release()
			return
		}
		if full && !wait.For(s.x.ctx, spillDelay) {
			return
		}
	}
}

// fill reads one chunk ahead, unless there is still no room for the previous chunk.
func (s *stream) fill(buffer []byte) (full, ended bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.fetching {
		s.fetched.Wait()
	}
	if s.err != nil {
		return false, true
	}
	away := s.x.t.clock.Now()-s.lastReadAt() >= spillDelay
	if err := s.spool.store(away); err != nil {
		if away {
			s.spoolErr.Store(&err)
		}
		return true, false
	}
	s.spoolErr.Store(nil)
	s.spool.pending = buffer[:s.fetch(buffer)]
	s.lastArrival.Store(int64(s.x.t.clock.Now()))
	if s.err != nil {
		_ = s.spool.store(false) // if there is no room, the last chunk stays pending
	}
	s.watchForStop()
	s.cleanUp()
	return false, s.err != nil
}

// lastReadAt returns when the caller was last in Read.
func (s *stream) lastReadAt() clock.Instant {
	if s.inRead.Load() {
		return s.x.t.clock.Now()
	}
	return clock.Instant(s.lastRead.Load())
}

// watchForStop frees the spooled data if the caller cancels or the Transport closes before it has
// been read. It cannot watch the exchange's context, which ends as soon as the download does.
func (s *stream) watchForStop() {
	if s.unwatch != nil {
		return
	}
	cleanUp := func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.cleanUp()
	}
	stopCaller, stopClosing := context.AfterFunc(s.x.caller, cleanUp), context.AfterFunc(s.x.t.network.closing, cleanUp)
	s.unwatch = func() {
		stopCaller()
		stopClosing()
	}
}

// cleanUp discards the spool of a stream that was closed or cancelled, and stops
// watching a stream whose spool is empty. The mutex must be held.
func (s *stream) cleanUp() {
	if s.unwatch == nil {
		return
	}
	if err := s.stopCause(); err != nil && !s.spool.empty() {
		s.spool.discard()
		s.err = s.x.publicError(err)
	}
	if s.spool.empty() {
		s.unwatch()
		s.unwatch = nil
	}
}

func (s *stream) stopCause() error {
	switch x := s.x; {
	case s.closed:
		return errStreamClosed
	case x.caller.Err() != nil:
		return stopError{admission.ContextError(x.caller)}
	case x.t.network.closing.Err() != nil:
		return stopError{ErrClosed}
	}
	return nil
}
