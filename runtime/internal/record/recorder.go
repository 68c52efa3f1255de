// Package record writes a transport's requests and responses to a HAR file, without credentials or
// cookies. Of this module, it imports only har, mediatype and redact.
//
//	recorder.go  one transport's use of a file, and what happens when the file cannot be written
//	exchange.go  collects one request and its response while they are under way
//	entry.go     turns them into a HAR entry; headers.go, body.go and secrets.go say what is hidden
//	file.go      keeps the file valid and bounded; open_*.go keep it private
package record

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
)

// A body may take up this fraction of a file, so that one large response cannot push out all the others.
const bodiesPerFile = 8

// A Recorder records the traffic of one transport. It is safe for concurrent use.
type Recorder struct {
	file     *file
	maxBytes int
	warn     func(error)

	mu      sync.Mutex
	closed  bool
	pending map[*Exchange]bool
	// lost counts the entries that could not be written, and lostInARow those since the last that could.
	lost, lostInARow uint64
	lastErr          error
}

// Open returns a Recorder that appends to the file at path, and keeps it within maxBytes. When
// writing starts to fail, it calls warn once, with no lock held.
func Open(path string, maxBytes int, warn func(error)) (*Recorder, error) {
	f, err := acquireFile(path)
	if err != nil {
		return nil, err
	}
	return &Recorder{file: f, maxBytes: maxBytes, warn: warn, pending: map[*Exchange]bool{}}, nil
}

// Lost returns the number of requests that could not be written.
func (r *Recorder) Lost() uint64 {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.lost
}

// write appends an entry. It returns an error only for the first of a run of failures.
func (r *Recorder) write(e *entry) (firstFailure error) {
	r.mu.Lock()
	if r.lostInARow > 0 {
		e.Comment = fmt.Sprintf("Requests before this one that could not be recorded: %d.", r.lostInARow)
	}
	r.mu.Unlock()

	err := r.file.append(e.encode(), r.maxBytes)
	for _, shrink := range []func(){e.dropBodies, e.dropHeaders} {
		if errors.Is(err, errEntryTooLarge) {
			shrink()
			err = r.file.append(e.encode(), r.maxBytes)
		}
	}

	r.mu.Lock()
	defer r.mu.Unlock()
	if err == nil {
		r.lostInARow = 0
		return nil
	}
	r.lost, r.lostInARow, r.lastErr = r.lost+1, r.lostInARow+1, err
	if r.lostInARow > 1 {
		return nil
	}
	return err
}

// Close writes the exchanges that are still under way as they stand, and releases the file. It returns
// an error if any request could not be written.
func (r *Recorder) Close() error {
	r.mu.Lock()
	wasClosed, pending := r.closed, slices.Collect(maps.Keys(r.pending))
	r.closed = true
	r.mu.Unlock()
	if wasClosed {
		return nil
	}
	slices.SortFunc(pending, func(a, b *Exchange) int { return a.started.Compare(b.started) })
	for _, x := range pending {
		x.write()
	}
	err := r.file.release()

	r.mu.Lock()
	defer r.mu.Unlock()
	if r.lost > 0 {
		return fmt.Errorf("requests that could not be recorded: %d; the last: %w", r.lost, r.lastErr)
	}
	return err
}
