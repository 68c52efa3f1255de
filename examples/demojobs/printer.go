package main

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// A printer prints a line for each event.
type printer struct {
	began time.Time
	// silent stops the event lines, so that the login hint stays on the screen.
	silent atomic.Bool

	mu  sync.Mutex
	out io.Writer
}

func (n *printer) print(text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	fmt.Fprint(n.out, text)
}

func (n *printer) printEvent(who, format string, args ...any) {
	if n.silent.Load() {
		return
	}
	n.print(fmt.Sprintf("%5.1fs  %-9s %s\n", time.Since(n.began).Seconds(), who, fmt.Sprintf(format, args...)))
}

// connectorLog is a log handler that prints the connector's messages as events.
type connectorLog struct {
	*printer
	attrs []slog.Attr
}

func (connectorLog) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (l connectorLog) WithGroup(string) slog.Handler { return l }

func (l connectorLog) WithAttrs(attrs []slog.Attr) slog.Handler {
	return connectorLog{l.printer, slices.Concat(l.attrs, attrs)}
}

func (l connectorLog) Handle(_ context.Context, r slog.Record) error {
	var subject, details string
	for _, a := range l.attrs {
		if a.Key == "input" || a.Key == "output" {
			subject = a.String() + ": "
		}
	}
	r.Attrs(func(a slog.Attr) bool {
		// A job's error is long, and the demo has already printed its cause.
		if a.Key != "error" || subject == "" {
			details += " " + a.String()
		}
		return true
	})
	l.printEvent("connector", "%s%s%s", subject, r.Message, details)
	return nil
}
