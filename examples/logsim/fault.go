// Package logsim simulates the two servers that examples/logconnector talks to: a message-log
// service and Splunk's HTTP Event Collector. It also compares what was delivered with what the
// service holds.
//
// Both servers read and write HTTP by hand. The package imports nothing from this module, so a bug
// in a client cannot be cancelled out by the same bug here.
package logsim

import (
	"io"
	"net/http"
	"strconv"
)

// A Fault describes what goes wrong with one request. The zero Fault changes nothing.
type Fault struct {
	// Status, if set, is sent with Body, and the request has no effect.
	Status int
	Body   string
	// Reset drops the connection before the request has had an effect.
	Reset bool
	// LoseAnswer drops the connection after the effect, and CutBody halfway through the response.
	LoseAnswer, CutBody bool
	// Forget makes the collector report success without indexing the events.
	Forget bool
}

// Down is the response of a gateway whose server is down.
var Down = Fault{Status: http.StatusBadGateway, Body: "Bad Gateway"}

// Busy is the response of a collector whose queues are full.
var Busy = Fault{Status: http.StatusServiceUnavailable, Body: `{"text":"Server is busy","code":9}`}

// serve responds with what handle returns, as far as the fault allows.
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
