package paging

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	// readAheadBytes limits the size of the pages that wait for the caller. One page may always wait.
	readAheadBytes = 64 << 20
	// After another caller has used the source, a walker takes only half of the concurrency limit
	// for the next sharingPages pages.
	sharingPages = 8
)

// A fetcher sends the requests of one walker. Only the walker's goroutine calls its methods.
type fetcher struct {
	ctx     context.Context
	source  Source
	pending map[string]*prefetch
	group   sync.WaitGroup
	running atomic.Int64

	largestBody          int
	ownCalls, otherCalls uint64
	sharingPagesLeft     int
}

// A prefetch is a request that was sent before its page was needed.
type prefetch struct {
	cancel   context.CancelFunc
	response chan *Response
	needed   atomic.Bool
}

// get waits for the prefetch with the given key, or sends the request now if there is none.
func (f *fetcher) get(key string, request Request) (response *Response, prefetched bool) {
	started, prefetched := f.pending[key]
	if prefetched {
		started.needed.Store(true)
		response = <-started.response
		started.cancel()
		delete(f.pending, key)
	} else {
		f.ownCalls++
		response = f.source.Fetch(f.ctx, request)
	}
	f.largestBody, f.sharingPagesLeft = max(f.largestBody, response.Size), max(f.sharingPagesLeft-1, 0)
	return response, prefetched
}

func (f *fetcher) start(key string, request Request) {
	ctx, cancel := context.WithCancel(f.ctx)
	started := &prefetch{cancel: cancel, response: make(chan *Response, 1)}
	f.pending[key], request.Needed = started, &started.needed
	f.ownCalls++
	f.running.Add(1)
	f.group.Go(func() {
		response := f.source.Fetch(ctx, request)
		f.running.Add(-1)
		started.response <- response
	})
}

func (f *fetcher) cancelAllExcept(keys ...string) {
	for key, started := range f.pending {
		if !slices.Contains(keys, key) {
			started.cancel()
			delete(f.pending, key)
		}
	}
}

// maxPending returns how many prefetches may be pending. A walker that has the source to itself
// uses the whole concurrency limit but queues nothing, so a new caller waits for one response.
func (f *fetcher) maxPending() int {
	running := f.running.Load()
	limit, busy, calls := f.source.Load()
	otherCalls := calls - min(calls, f.ownCalls)
	if int64(busy) > running || otherCalls > f.otherCalls && f.otherCalls > 0 {
		f.sharingPagesLeft = sharingPages
	}
	if f.otherCalls = max(f.otherCalls, otherCalls, 1); f.sharingPagesLeft > 0 {
		limit /= 2
	}
	return max(1, min(limit, readAheadBytes/max(f.largestBody, 1)))
}

// readAhead prefetches as many of the given pages as the limits allow, in order, and cancels other
// prefetches. It waits until a page is delivered, so a caller who stops there costs one request.
func (w *Walker) readAhead(addresses ...pageAddress) {
	if w.delivered == 0 || w.settings.ReadAhead == 0 {
		return
	}
	var keys []string
	for _, a := range addresses[:min(len(addresses), w.settings.ReadAhead)] {
		keys = append(keys, a.key())
	}
	w.fetcher.cancelAllExcept(keys...)
	for i, key := range keys[:min(len(keys), w.fetcher.maxPending())] {
		if request, err := w.request(addresses[i]); err == nil && w.fetcher.pending[key] == nil {
			w.fetcher.start(key, request)
		}
	}
}
