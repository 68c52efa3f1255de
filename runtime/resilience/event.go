package resilience

import (
	"context"
	"log/slog"
	"time"
)

// An EventKind says what happened. It is also the message of the log record.
type EventKind string

// The kinds of event. More may be added.
const (
	// EventRequest follows each request. For a stream it follows the headers.
	EventRequest EventKind = "request finished"
	// EventRetry precedes each back-off.
	EventRetry EventKind = "retrying"
	// EventLimit follows a change of the adaptive limit.
	EventLimit EventKind = "concurrency limit changed"
	// EventPause follows the start or lengthening of a pause.
	EventPause EventKind = "source paused"
	// EventBreaker follows a change of the breaker's state.
	EventBreaker EventKind = "circuit breaker changed"
	// EventRecordingFailed follows a request that could not be written to Record.File, unless the
	// one before it could not be written either.
	EventRecordingFailed EventKind = "recording failed"
)

// An Event is something that a Transport did. It holds no URL and no header.
type Event struct {
	Kind EventKind
	// Context is the context of the call that caused the event, if a call did. It is never nil.
	Context context.Context

	// For EventRequest and EventRetry: the request, its attempt counted from 1,
	// and its status, which is zero without a response.
	Operation, Method   string
	Attempt, StatusCode int
	// Err is the request's error, or the reason that the breaker opened or recording failed.
	Err error
	// Duration is the length of the request, the back-off or the pause.
	Duration time.Duration

	// For EventLimit.
	Limit, PreviousLimit int
	// For EventBreaker: the new state.
	Breaker BreakerState
}

type observers []func(Event)

func (o observers) send(e Event) {
	for _, observe := range o {
		observe(e)
	}
}

func (o observers) limitChanged(ctx context.Context, previous, limit int) {
	o.send(Event{Kind: EventLimit, Context: ctx, Limit: limit, PreviousLimit: previous})
}

func (o observers) paused(ctx context.Context, pause time.Duration) {
	o.send(Event{Kind: EventPause, Context: ctx, Duration: pause})
}

func (o observers) breakerChanged(ctx context.Context, state string, cause error) {
	o.send(Event{Kind: EventBreaker, Context: ctx, Breaker: BreakerState(state), Err: cause})
}

func (e Event) level() slog.Level {
	switch {
	case e.Kind == EventRequest, e.Kind == EventLimit && e.Limit > e.PreviousLimit:
		return slog.LevelDebug
	case e.Breaker == BreakerOpen, e.Kind == EventRecordingFailed:
		return slog.LevelWarn
	}
	return slog.LevelInfo
}

func (e Event) log(logger *slog.Logger) {
	level := e.level()
	if !logger.Enabled(e.Context, level) {
		return
	}
	var attrs []slog.Attr
	switch e.Kind {
	case EventRequest, EventRetry:
		attrs = append(attrs, slog.String("operation", e.Operation), slog.String("method", e.Method),
			slog.Int("attempt", e.Attempt), slog.Int("status", e.StatusCode), slog.Duration("duration", e.Duration))
	case EventLimit:
		attrs = append(attrs, slog.Int("limit", e.Limit), slog.Int("previous", e.PreviousLimit))
	case EventPause:
		attrs = append(attrs, slog.Duration("duration", e.Duration))
	case EventBreaker:
		attrs = append(attrs, slog.String("state", string(e.Breaker)))
	}
	if e.Err != nil {
		attrs = append(attrs, slog.String("error", e.Err.Error()))
	}
	logger.LogAttrs(e.Context, level, string(e.Kind), attrs...)
}
