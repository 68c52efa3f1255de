// Package logsim simulates both ends of the connector in examples/logconnector: a
// message-log service and Splunk's HTTP Event Collector. It also compares what was
// delivered with what the service holds.
//
// Both read and write HTTP by hand. The package imports nothing of this module, so a
// mistake in a client cannot be cancelled out by the same mistake here.
package logsim

import (
	"io"
	"net/http"
	"strconv"
)

// A Fault is what goes wrong with one request. The zero Fault is none.
type Fault struct {
	// Status, if set, is answered with Body, and the request has no effect.
	Status int
	Body   string
	// Reset drops the connection before the request has had an effect.
	Reset bool
	// LoseAnswer drops it afterwards, and CutBody halfway through the answer.
	LoseAnswer, CutBody bool
	// Forget makes the collector answer with a success, and then not index the events.
	Forget bool
}

// Down is the answer of a gateway whose server is away.
var Down = Fault{Status: http.StatusBadGateway, Body: "Bad Gateway"}

// Busy is the answer of a collector whose queues are full.
var Busy = Fault{Status: http.StatusServiceUnavailable, Body: `{"text":"Server is busy","code":9}`}

// serve answers with what handle returns, as far as the fault allows.
func (f Fault) serve(w http.ResponseWriter, handle func() (status int, body string)) {
	status, body := f.Status, f.Body
	if status == 0 && !f.Reset {
		status, body = handle()
	}
	if f.Reset || f.LoseAnswer {
		panic(http.ErrAbortHandler)
	}
	w.Header().Set("Content-Type", "application/json; charset=UTF-8")
	w.Header().Set("Content-Length", strconv.Itoa(len(body)))
	w.WriteHeader(status)
	if f.CutBody {
		body = body[:len(body)/2] // the server closes a connection that is short of its length
	}
	_, _ = io.WriteString(w, body) // the caller may be gone
}
