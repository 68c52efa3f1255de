package resilience_test

import (
	"bytes"
	"context"
	"io"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/resilience"
)

const oneSlot = `"MaxConcurrentRequests":1`

// streaming gives the first request a body, and the others a short success.
func streaming(body func(context.Context) io.Reader) func(arrival) reply {
	return func(a arrival) reply {
		if a.n > 0 {
			return reply{status: 200}
		}
		return reply{status: 200, body: body(a.Context())}
	}
}

func drippingOnce(gap time.Duration, count int) func(arrival) reply {
	return streaming(func(ctx context.Context) io.Reader { return &drip{ctx, gap, count} })
}

func sending(body io.Reader) func(arrival) reply {
	return streaming(func(context.Context) io.Reader { return body })
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

// useTempDir has temporary files made in dir.
func useTempDir(t *testing.T, dir string) {
	t.Setenv("TMPDIR", dir)
	t.Setenv("TMP", dir)
}

func TestCallsAndStreamsInsideStreamsFinishUnderTheCap(t *testing.T) {
	for settings, limit := range map[string]int{``: 4, oneSlot: 1} {
		bubble(t, settings, func(t *testing.T) {
			f := newFake(t, settings, func(a arrival) reply { return reply{status: 200, body: &drip{a.Context(), 200 * ms, 2}} })
			var loop func(depth int) end
			loop = func(depth int) end {
				if depth == 0 {
					return f.get()
				}
				e := f.call(t.Context(), "/", streamCall)
				if e.err != nil {
					return e
				}
				defer e.Response.Body.Close()
				for range 2 {
					if _, e.err = io.ReadFull(e.Response.Body, make([]byte, 1)); e.err != nil {
						return e
					}
					wantEnd(t, loop(depth-1), 200)
				}
				return e
			}
			for _, e := range together(8, func() end { return loop(2) }) {
				wantEnd(t, e, 200)
			}
			f.wantSeen(8 * (1 + 2 + 4))
			expect.Equal(t, "peak", peak(f.seen()), limit)
		})
	}
}

func TestStreamThatWasReadAheadKeepsItsBytesAndItsEnd(t *testing.T) {
	data := noise(300_000)
	for name, last := range map[string]error{"whole": io.EOF, "cut": io.ErrUnexpectedEOF} {
		dir := t.TempDir()
		useTempDir(t, dir)
		bubble(t, name, func(t *testing.T) {
			f := newFake(t, oneSlot, sending(io.MultiReader(bytes.NewReader(data), iotest.ErrReader(last))))
			used := resilience.LimitSpools(f.Transport, 100_000, 1<<20)
			body := f.call(t.Context(), "/", streamCall).Response.Body
			start := must(io.ReadAll(io.LimitReader(body, 10)))
			wantEnd(t, f.get(), 200)
			rest, err := io.ReadAll(iotest.HalfReader(body))
			expect.Equal(t, "the bytes are the source's", bytes.Equal(append(start, rest...), data), true)
			if name == "cut" {
				wantEnd(t, end{err: err}, 0, resilience.ErrConnection, io.ErrUnexpectedEOF)
			} else {
				wantEnd(t, end{err: err}, 0)
			}
			expect.Equal(t, "bytes held", used(), 0)
			expect.Equal(t, "files", len(must(os.ReadDir(dir))), 0)
		})
	}
}

func TestStreamIsNotReadAheadUnlessARequestWaitsForIt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := strings.NewReader("unread")
		f := newFake(t, `"MaxConcurrentRequests":2`, sending(source))
		defer f.call(t.Context(), "/", streamCall).Response.Body.Close()
		together(10, f.get)
		time.Sleep(time.Hour)
		expect.Equal(t, "bytes left at the source", source.Len(), 6)
	})
}

func TestWhatWasReadAheadIsFreedWhenTheStreamIsStopped(t *testing.T) {
	for want, stop := range map[error]func(*fake, io.Closer, context.CancelFunc){
		http.ErrBodyReadAfterClose: func(_ *fake, body io.Closer, _ context.CancelFunc) { body.Close() },
		context.Canceled:           func(_ *fake, _ io.Closer, cancel context.CancelFunc) { cancel() },
		resilience.ErrClosed:       func(f *fake, _ io.Closer, _ context.CancelFunc) { f.Close() },
	} {
		bubble(t, want.Error(), func(t *testing.T) {
			f := newFake(t, oneSlot, sending(bytes.NewReader(noise(300_000))))
			used := resilience.LimitSpools(f.Transport, 100_000, 1<<20)
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			body := f.call(ctx, "/", streamCall).Response.Body
			wantEnd(t, f.get(), 200)
			stop(f, body, cancel)
			synctest.Wait()
			expect.Equal(t, "bytes held", used(), 0)
			_, err := io.ReadAll(body)
			wantEnd(t, end{err: err}, 0, want)
		})
	}
}

func TestStreamThatCannotBeReadAheadStallsTheQueueAndLosesNothing(t *testing.T) {
	data, dir := noise(500_000), t.TempDir()
	for want, dir := range map[string]string{"which is the limit": dir, "temporary file": filepath.Join(dir, "missing")} {
		useTempDir(t, dir)
		bubble(t, want, func(t *testing.T) {
			source := bytes.NewReader(data)
			f := newFake(t, oneSlot, sending(source))
			resilience.LimitSpools(f.Transport, 100_000, 100_000)
			body := f.call(t.Context(), "/", streamCall).Response.Body
			e := f.get()
			wantEnd(t, e, 0, resilience.ErrQueueStalled)
			expect.ErrorSays(t, e.err, "Tail", want)
			expect.Equal(t, "the bound holds", len(data)-source.Len() <= 200_000+32<<10, true)
			expect.Equal(t, "the bytes are the source's", bytes.Equal(must(io.ReadAll(body)), data), true)
		})
	}
}

func TestQueueBehindEndlessStreamsFailsAndNamesThem(t *testing.T) {
	for name, c := range map[string]struct {
		settings  string
		gap, wait time.Duration
		read      bool
	}{
		"silent and unread":   {oneSlot, time.Hour, 30 * time.Second, false},
		"arriving and unread": {oneSlot, time.Second, 2 * time.Minute, false},
		"read by its caller":  {oneSlot, time.Second, 10 * time.Minute, true},
		"a raised timeout":    {oneSlot + `, "QueueStallTimeoutMs":6000000`, time.Second, 20 * time.Minute, false},
		"a lowered timeout":   {oneSlot + `, "QueueStallTimeoutMs":5000`, time.Second, 5 * time.Second, false},
	} {
		bubble(t, name, func(t *testing.T) {
			f := newFake(t, c.settings, drippingOnce(c.gap, -1))
			body := f.call(t.Context(), "/", streamCall).Response.Body
			defer body.Close()
			if c.read {
				go io.Copy(io.Discard, body) //nolint:errcheck // it ends with Close
			}
			time.Sleep(time.Hour)
			e := f.get()
			wantEnd(t, e, 0, resilience.ErrQueueStalled)
			expect.ErrorSays(t, e.err, "Tail", "MaxConcurrentRequests")
			expect.Equal(t, "wait", e.Elapsed, c.wait)
		})
	}
}

func TestSilenceCountsOnlyWhileTheCallerWaitsForAStreamThatIsReadAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFake(t, oneSlot, drippingOnce(time.Hour, -1))
		body := f.call(t.Context(), "/", streamCall).Response.Body
		wantEnd(t, f.getWithin(time.Second), 0, context.DeadlineExceeded)
		time.Sleep(time.Minute)
		start := time.Now()
		_, err := io.ReadAll(body)
		wantEnd(t, end{err: err}, 0, resilience.ErrTimeout)
		expect.Equal(t, "wait", time.Since(start), 30*time.Second)
	})
}

func TestCallInsideALargeDownloadFinishesAtACapOfOne(t *testing.T) {
	data := noise(12 << 20) // more than is held in memory
	overEachProtocol(t, oneSlot, func(_ int, w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/file" {
			_, _ = w.Write(data)
		}
	}, func(t *testing.T, w wire) {
		body := do(t.Context(), w.transport, "GET", w.URL+"/file", nil, streamCall).Response.Body
		defer body.Close()
		wantEnd(t, w.get("/"), 200)
		expect.Equal(t, "the bytes are the source's", bytes.Equal(must(io.ReadAll(body)), data), true)
	})
}
