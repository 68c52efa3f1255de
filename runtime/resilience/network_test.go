package resilience_test

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/sturdy/sturdy/internal/expect"
	"github.com/sturdy/sturdy/runtime/resilience"
)

var wireFaults = map[string]func(http.ResponseWriter, *http.Request){
	"reset":   func(_ http.ResponseWriter, r *http.Request) { dropConnection(r, true) },
	"hang-up": func(_ http.ResponseWriter, r *http.Request) { dropConnection(r, false) },
	"abort":   func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
	"cut body": func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "100")
		sendHalf(w)
	},
	"cut chunks": func(w http.ResponseWriter, _ *http.Request) {
		sendHalf(w)
		panic(http.ErrAbortHandler)
	},
	"cut gzip": func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(zipped(1000)[:15])
	},
	"stalled headers": func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	"stalled body": func(w http.ResponseWriter, r *http.Request) {
		sendHalf(w)
		<-r.Context().Done()
	},
}

func zipped(size int) []byte {
	var b bytes.Buffer
	z := gzip.NewWriter(&b)
	_, _ = z.Write(make([]byte, size))
	z.Close()
	return b.Bytes()
}

func TestWireFaultRetriesAReadAndLeavesAWriteWithAnUnknownOutcome(t *testing.T) {
	for name, fault := range wireFaults {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			settings := quick
			if strings.HasPrefix(name, "stalled") {
				settings += `, "HeaderTimeoutMs":500, "BodyIdleTimeoutMs":500`
			}
			overEachProtocol(t, settings, func(n int, w http.ResponseWriter, r *http.Request) {
				if _, _ = io.ReadAll(r.Body); n == 1 {
					_, _ = io.WriteString(w, "whole")
				} else {
					fault(w, r)
				}
			}, func(t *testing.T, w wire) {
				e := w.get("/")
				wantEnd(t, e, 200)
				expect.Equal(t, "body", string(e.Body), "whole")
				expect.Equal(t, "attempts", e.Attempts, 2)

				e = w.send("POST", "/", strings.NewReader("order"))
				expect.Equal(t, "the write is in doubt", errors.Is(e.err, resilience.ErrOutcomeUnknown), true)
				expect.Equal(t, "requests", w.requests.Load(), 3)
			})
		})
	}
}

// warmUp leaves n idle connections, given a handler that calls meet.
func warmUp(w wire, n int) { together(n, func() end { return w.get("/meet") }) }

// meeting returns a function that returns once it has been called n times more.
func meeting(n int) func() {
	var mu sync.Mutex
	arrived, all := 0, make(chan struct{})
	return func() {
		mu.Lock()
		wait := all
		if arrived++; arrived%n == 0 {
			close(all)
			all = make(chan struct{})
		}
		mu.Unlock()
		<-wait
	}
}

func TestNetHTTPDoesNotResendOverIdleConnections(t *testing.T) {
	for name, opts := range map[string][]resilience.Option{"own": nil, "base": {resilience.WithBase(&http.Transport{MaxIdleConnsPerHost: 8})}} {
		t.Run(name, func(t *testing.T) {
			meet := meeting(8)
			l := newLoopback(t, func(_ int, _ http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/meet" {
					meet()
				} else {
					dropConnection(r, false)
				}
			})
			l.Start()
			w := wire{l, t, open(t, parse(t, quick+`, "MaxConcurrentRequests":8`), opts...)}
			warmUp(w, 8)
			expect.Equal(t, "attempts", w.get("/").Attempts, 4)
			expect.Equal(t, "requests", w.requests.Load(), 8+4)
			eventually(t, "each attempt used up one connection", func() bool { return w.connected.Load() == 8-4 })

			// net/http takes this header for a licence to repeat a write.
			req, _ := http.NewRequest(http.MethodPost, w.URL, nil)
			req.Header.Set("Idempotency-Key", "undeclared")
			result, err := w.transport.Do(req, resilience.Call{})
			wantEnd(t, end{result, err}, 0, resilience.ErrOutcomeUnknown)
			expect.Equal(t, "requests", w.requests.Load(), 8+4+1)
		})
	}
}

func TestStaleKeepAliveIsRetried(t *testing.T) {
	overEachProtocol(t, quick, func(int, http.ResponseWriter, *http.Request) {}, func(t *testing.T, w wire) {
		for range 20 {
			wantEnd(t, w.get("/"), 200)
			w.CloseClientConnections()
		}
		expect.Equal(t, "requests", w.requests.Load(), 20)
	})
}

func TestConnectionsSurviveAFailedCallAndEndWithClose(t *testing.T) {
	meet := meeting(8)
	overEachProtocol(t, quick+`, "MaxConcurrentRequests":8`, func(_ int, w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/meet":
			meet()
		case "/stream":
			wireFaults["stalled body"](w, r)
		default:
			http.Error(w, "no", http.StatusInternalServerError)
		}
	}, func(t *testing.T, w wire) {
		wantEnd(t, w.get("/"), 500)
		warmUp(w, 8)
		dialed := w.dialed.Load()
		wantEnd(t, w.get("/"), 500)
		warmUp(w, 8)
		expect.Equal(t, "connections made", w.dialed.Load(), dialed)

		wantEnd(t, do(t.Context(), w.transport, "GET", w.URL+"/stream", nil, streamCall), 200)
		w.transport.Close()
		eventually(t, "no connection and no slot is left", func() bool {
			return w.connected.Load() == 0 && w.transport.Snapshot().InFlight == 0
		})
	})
}

func TestGzipBombIsRefused(t *testing.T) {
	bomb := zipped(16 << 20)
	overEachProtocol(t, `"MaxResponseBytes":1000000`, func(_ int, w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/declared" {
			w.Header().Set("Content-Length", "1000001")
			return
		}
		w.Header().Set("Content-Encoding", "gzip")
		_, _ = w.Write(bomb)
	}, func(t *testing.T, w wire) {
		wantEnd(t, w.get("/"), 200, resilience.ErrTooLarge)
		wantEnd(t, w.get("/declared"), 200, resilience.ErrTooLarge)
		wantEnd(t, w.send("HEAD", "/declared", nil), 200)
		expect.Equal(t, "requests", w.requests.Load(), 3)
	})
}

func TestStalledErrorBodyDoesNotHoldUpTheRetry(t *testing.T) {
	overEachProtocol(t, quick+`, "ErrorBodyIdleTimeoutMs":20`, func(n int, w http.ResponseWriter, r *http.Request) {
		if n == 0 {
			w.WriteHeader(http.StatusBadGateway)
			wireFaults["stalled body"](w, r)
		}
	}, func(t *testing.T, w wire) { wantEnd(t, w.get("/"), 200) })
}

func TestUploadIsStreamedAndEndsWithItsContext(t *testing.T) {
	arrived := make(chan struct{})
	overEachProtocol(t, ``, func(_ int, _ http.ResponseWriter, r *http.Request) {
		_, _ = r.Body.Read(make([]byte, 1))
		arrived <- struct{}{}
		_, _ = io.ReadAll(r.Body)
	}, func(t *testing.T, w wire) {
		ctx, cancel := context.WithCancel(t.Context())
		body, producer := io.Pipe()
		go func() {
			_, _ = io.WriteString(producer, "first part")
			<-arrived
			cancel()
		}()
		wantEnd(t, do(ctx, w.transport, "POST", w.URL, body, resilience.Call{}), 0, context.Canceled, resilience.ErrOutcomeUnknown)
	})
}

func listen(t *testing.T) net.Listener {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

func TestWriteThatNeverConnectedIsRetried(t *testing.T) {
	silent := listen(t) // accepts in the kernel, and never shakes hands
	transport := open(t, parse(t, quick+`, "ConnectTimeoutMs":30`))
	e := do(t.Context(), transport, "POST", "https://"+silent.Addr().String(), io.MultiReader(strings.NewReader("order")), resilience.Call{})
	expect.ErrorSays(t, e.err, "ConnectTimeoutMs")
	expect.Equal(t, "attempts", e.Attempts, 4)
	expect.Equal(t, "in doubt", errors.Is(e.err, resilience.ErrOutcomeUnknown), false)
}

func TestRequestThatCannotBeSentIsNotRetried(t *testing.T) {
	transport := open(t, resilience.Settings{})
	req, _ := http.NewRequest(http.MethodPost, "http://"+listen(t).Addr().String(), nil)
	req.Header.Set("X-Api-Key", "SECRET\n")
	result, err := transport.Do(req, resilience.Call{})
	expect.ErrorSays(t, err, "X-Api-Key")
	expect.Equal(t, "attempts", result.Attempts, 1)
	expect.Equal(t, "leaks or is in doubt", strings.Contains(err.Error(), "SECRET") || errors.Is(err, resilience.ErrOutcomeUnknown), false)
}

func useProxy(t *testing.T, handle func(int, http.ResponseWriter, *http.Request)) *loopback {
	proxy := newLoopback(t, handle)
	proxy.Start()
	address := strings.Replace(proxy.URL, "//", "//me:SECRET@", 1)
	for name, value := range map[string]string{"http_proxy": address, "https_proxy": address, "no_proxy": ""} {
		t.Setenv(name, value)
		t.Setenv(strings.ToUpper(name), value)
	}
	return proxy
}

func TestWrongProxyPasswordCostsOneAttempt(t *testing.T) {
	proxy := useProxy(t, func(_ int, w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusProxyAuthRequired) })
	e := do(t.Context(), open(t, resilience.Settings{}), "GET", "https://source.test", nil, resilience.Call{})
	expect.ErrorSays(t, e.err, "proxy responded with 407")
	expect.Equal(t, "leaks", strings.Contains(everything(e.err), "SECRET"), false)
	expect.Equal(t, "requests", proxy.requests.Load(), 1)
}

func TestProxyVariablesApply(t *testing.T) {
	useProxy(t, func(_ int, w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.RequestURI) })
	e := do(t.Context(), open(t, resilience.Settings{}), "GET", fakeURL+"/tags", nil, resilience.Call{})
	expect.Equal(t, "what the proxy was asked for", string(e.Body), fakeURL+"/tags")
}

func TestServerNeverSeesMoreThanTheCap(t *testing.T) {
	var inFlight atomic.Int64
	meet := meeting(4)
	overEachProtocol(t, ``, func(_ int, w http.ResponseWriter, _ *http.Request) {
		if n := inFlight.Add(1); n > 4 {
			t.Errorf("%d requests at once", n)
		}
		defer inFlight.Add(-1)
		sendHalf(w)
		meet()
	}, func(t *testing.T, w wire) {
		warmUp(w, 200)
		expect.Equal(t, "requests", w.requests.Load(), 200)
	})
}

func TestWriteOnAConnectionThatClosedWhileIdleIsRetried(t *testing.T) {
	l := newLoopback(t, func(int, http.ResponseWriter, *http.Request) {})
	l.Start()
	w := wire{l, t, open(t, parse(t, quick))}
	wantEnd(t, w.get("/"), 200)
	ctx := httptrace.WithClientTrace(t.Context(), &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) {
		if info.Reused {
			l.CloseClientConnections()
			eventually(t, "net/http has seen the close", func() bool { return info.Conn.SetDeadline(time.Time{}) != nil })
		}
	}})
	e := do(ctx, w.transport, "POST", l.URL, strings.NewReader("order"), resilience.Call{})
	wantEnd(t, e, 200)
	expect.Equal(t, "attempts", e.Attempts, 2)
	expect.Equal(t, "requests", l.requests.Load(), 2)
}

func TestBaseWithDefaultsKeepsHTTP2(t *testing.T) {
	l := newLoopback(t, func(_ int, w http.ResponseWriter, r *http.Request) { _, _ = io.WriteString(w, r.Proto) })
	l.EnableHTTP2 = true
	l.StartTLS()
	base := &http.Transport{}
	base.CloseIdleConnections() // makes it choose its protocols
	base.TLSClientConfig.RootCAs = l.Client().Transport.(*http.Transport).TLSClientConfig.RootCAs
	w := wire{l, t, open(t, resilience.Settings{}, resilience.WithBase(base))}
	expect.Equal(t, "protocol", string(w.get("/").Body), "HTTP/2.0")
}
