package main

import (
	"encoding/json"
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// A printer prints a line for each event.
type printer struct {
	began time.Time
	// silent stops the event lines, so that the console's address stays on the screen.
	silent atomic.Bool
	// address is the connector's port, which it logs before it starts its jobs.
	address string

	mu  sync.Mutex
	out io.Writer
}

func (p *printer) print(text string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fmt.Fprint(p.out, text)
}

func (p *printer) printEvent(who, format string, args ...any) {
	if !p.silent.Load() {
		p.print(fmt.Sprintf("%5.1fs  %-9s %s\n", time.Since(p.began).Seconds(), who, fmt.Sprintf(format, args...)))
	}
}

// Write takes a line of the connector's log, and prints it as an event if it is about a job or a health
// check. It leaves out a job's error, which is long, and whose cause the demo has already printed.
func (p *printer) Write(line []byte) (int, error) {
	var e struct {
		Msg, Address, Source, Input, Output string
		Attempt                             int
		Wait                                time.Duration
	}
	err := json.Unmarshal(line, &e)
	subject := "input=" + e.Input
	if e.Output != "" {
		subject = "output=" + e.Output
	}
	switch {
	case err != nil: // the error that has ended the connector
		p.print(string(line))
	case e.Msg == "listening":
		p.address = e.Address
	case e.Msg == "a source is up" || e.Msg == "a source is down":
		p.printEvent("health", "%s: %s", e.Source, e.Msg)
	case e.Msg == "job failed and is parked":
		p.printEvent("connector", "%s: %s attempt=%d wait=%v", subject, e.Msg, e.Attempt, e.Wait.Round(time.Millisecond))
	case e.Input+e.Output != "":
		p.printEvent("connector", "%s: %s", subject, e.Msg)
	}
	return len(line), nil
}
