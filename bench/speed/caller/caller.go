// Package caller is the main function of the programs that each time one client. Every measurement
// has its own process, so that one client's heap does not affect another's garbage collection.
package caller

import (
	"bytes"
	"context"
	"encoding/gob"
	"encoding/json"
	"io"
	"log"
	"net/http"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

// Job is what a program reads from standard input.
type Job struct {
	Call string
	// Input is the JSON of what a call sends.
	Input []byte
	// Responses maps each query string to the body that the in-memory transport returns.
	Responses map[string][]byte
	Media     string
	// URL, if set, is a server to call instead of the in-memory transport.
	URL     string
	Callers int
	// Duration is how long to repeat the call after the first.
	Duration time.Duration
	// Check asks for the Output.
	Check bool
}

// Report is what a program writes to standard output.
type Report struct {
	// First is the time to make the client and to call it once.
	First time.Duration
	// These are averages for one call, not counting the first.
	Seconds, Allocations, Bytes float64
	// Output is the JSON of what the first call returned or sent.
	Output []byte
}

// Call makes one whole call, and returns nil if it only sends.
type Call func(context.Context) (any, error)

// Main runs a job. The transport that connect gets is nil for a real server.
func Main(connect func(job *Job, transport http.RoundTripper) Call) {
	var job Job
	Must(0, gob.NewDecoder(os.Stdin).Decode(&job))
	memory := &memoryTransport{job: &job, header: http.Header{"Content-Type": {job.Media}}, sent: new(bytes.Buffer)}
	var transport http.RoundTripper
	if job.URL == "" {
		job.URL, transport = "http://127.0.0.1", memory
	}
	runtime.GC()

	start := time.Now()
	call := connect(&job, transport)
	result := Must(call(context.Background()))
	report := Report{First: time.Since(start)}
	if job.Check {
		if report.Output = memory.sent.Bytes(); result != nil {
			report.Output = Must(json.Marshal(result))
		}
	}
	memory.sent = nil
	if job.Duration > 0 {
		repeat(call, job.Callers, job.Duration/2) // opens connections and fills pools
		report.Seconds, report.Allocations, report.Bytes = repeat(call, job.Callers, job.Duration)
	}
	Must(0, gob.NewEncoder(os.Stdout).Encode(report))
}

func repeat(call Call, callers int, duration time.Duration) (seconds, allocations, size float64) {
	var (
		before, after runtime.MemStats
		group         sync.WaitGroup
		calls         atomic.Int64
		over          atomic.Bool
	)
	runtime.ReadMemStats(&before)
	start := time.Now()
	time.AfterFunc(duration, func() { over.Store(true) })
	for range callers {
		group.Go(func() {
			for more := true; more; more = !over.Load() {
				Must(call(context.Background()))
				calls.Add(1)
			}
		})
	}
	group.Wait()
	elapsed, n := time.Since(start), float64(calls.Load())
	runtime.ReadMemStats(&after)
	return elapsed.Seconds() / n, float64(after.Mallocs-before.Mallocs) / n, float64(after.TotalAlloc-before.TotalAlloc) / n
}

// A memoryTransport responds as a server would, with a Content-Length.
type memoryTransport struct {
	job    *Job
	header http.Header   // shared, so that little of what is timed is this transport
	sent   *bytes.Buffer // nil after the first call
}

func (m *memoryTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	if req.Method == http.MethodGet {
		body := m.job.Responses[req.URL.RawQuery]
		return &http.Response{
			StatusCode: http.StatusOK, Header: m.header, Request: req,
			Body: io.NopCloser(bytes.NewReader(body)), ContentLength: int64(len(body)),
		}, nil
	}
	if req.Method == http.MethodDelete { // what it sends is in its query and its header
		var err error
		if m.sent != nil {
			err = req.Write(m.sent)
		}
		return &http.Response{StatusCode: http.StatusNoContent, Header: http.Header{}, Body: http.NoBody, Request: req}, err
	}
	defer req.Body.Close()
	sink := io.Discard
	if m.sent != nil {
		sink = m.sent
	}
	// Hiding WriteTo makes every client pay for the one copy that a socket costs.
	_, err := io.Copy(sink, struct{ io.Reader }{req.Body})
	return &http.Response{StatusCode: http.StatusNoContent, Header: http.Header{}, Body: http.NoBody, Request: req}, err
}

// HTTPClient returns a client for ogen and oapi-codegen. It keeps an idle connection for each
// caller, whereas the default keeps two.
func (j *Job) HTTPClient(transport http.RoundTripper) *http.Client {
	if transport == nil {
		transport = &http.Transport{MaxIdleConnsPerHost: j.Callers}
	}
	return &http.Client{Transport: transport}
}

// Send returns a call that sends the job's input as a T.
func Send[T any](job *Job, send func(context.Context, T) error) Call {
	body := sync.OnceValue(func() T { return Must(decode[T](job.Input)) })
	return func(ctx context.Context) (any, error) { return nil, send(ctx, body()) }
}

// Unmarshal returns a call that reads the job's response with encoding/json.
func Unmarshal[T any](job *Job) Call {
	return func(context.Context) (any, error) { return decode[T](job.Responses[""]) }
}

func decode[T any](data []byte) (v T, err error) {
	err = json.Unmarshal(data, &v)
	return v, err
}

// Collect returns a call that gathers rows. It reuses its slice, so that growing the slice is not
// timed.
func Collect[T any](read func(ctx context.Context, keep func(T)) error) Call {
	var rows []T
	return func(ctx context.Context) (any, error) {
		rows = rows[:0]
		err := read(ctx, func(row T) { rows = append(rows, row) })
		return rows, err
	}
}

// Count returns the loop over offsets or page numbers that a user of the other generators would
// write. It stops at the total or, if there is none, at an empty page.
func Count[T any](get func(ctx context.Context, offset, number int) (rows []T, total int)) Call {
	return func(ctx context.Context) (any, error) {
		var all []T
		for number := 1; ; number++ {
			rows, total := get(ctx, len(all), number)
			if all = append(all, rows...); len(rows) == 0 || len(all) == total {
				return all, nil
			}
		}
	}
}

// Must ends the program on an error.
func Must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}
