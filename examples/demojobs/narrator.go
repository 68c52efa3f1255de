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

// A narrator prints what happens, a line for each event.
type narrator struct {
	began time.Time
	// silent ends the story, so that the last lines stay on the screen.
	silent atomic.Bool

	mu  sync.Mutex
	out io.Writer
}

func (n *narrator) print(text string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	fmt.Fprint(n.out, text)
}

func (n *narrator) say(who, format string, args ...any) {
	if n.silent.Load() {
		return
	}
	n.print(fmt.Sprintf("%5.1fs  %-9s %s\n", time.Since(n.began).Seconds(), who, fmt.Sprintf(format, args...)))
}

// connectorLog makes the connector's log a part of the story.
type connectorLog struct {
	*narrator
	attrs []slog.Attr
}

func (connectorLog) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelInfo }

func (l connectorLog) WithGroup(string) slog.Handler { return l }

func (l connectorLog) WithAttrs(attrs []slog.Attr) slog.Handler {
	return connectorLog{l.narrator, slices.Concat(l.attrs, attrs)}
}

func (l connectorLog) Handle(_ context.Context, r slog.Record) error {
	var subject, details string
	for _, a := range l.attrs {
		if a.Key == "input" || a.Key == "output" {
			subject = a.String() + ": "
		}
	}
	r.Attrs(func(a slog.Attr) bool {
		// A job's error is long, and the story has told its cause.
		if a.Key != "error" || subject == "" {
			details += " " + a.String()
		}
		return true
	})
	l.say("connector", "%s%s%s", subject, r.Message, details)
	return nil
}
