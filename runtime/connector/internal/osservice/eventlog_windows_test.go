package osservice

import (
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/sturdy/sturdy/internal/expect"
)

type lastEvent struct{ level, text string }

func (e *lastEvent) Info(_ uint32, text string) error    { *e = lastEvent{"info", text}; return nil }
func (e *lastEvent) Warning(_ uint32, text string) error { *e = lastEvent{"warning", text}; return nil }
func (e *lastEvent) Error(_ uint32, text string) error   { *e = lastEvent{"error", text}; return nil }

func TestEventHasTheLevelOfItsLine(t *testing.T) {
	var event lastEvent
	w := eventWriter{&event}
	for _, handler := range []slog.Handler{slog.NewTextHandler(w, nil), slog.NewJSONHandler(w, nil)} {
		for level, want := range map[slog.Level]string{slog.LevelInfo: "info", slog.LevelWarn: "warning", slog.LevelError: "error"} {
			slog.New(handler).Log(t.Context(), level, "level=WARN")
			expect.Equal(t, "level", event.level, want)
		}
	}
	fmt.Fprintln(w, "plant: level=INFO")
	expect.Equal(t, "other text", event, lastEvent{"error", "plant: level=INFO"})
}

func TestEventIsTextThatWindowsAccepts(t *testing.T) {
	var event lastEvent
	fmt.Fprint(eventWriter{&event}, "\x00"+strings.Repeat("a", 40_000))
	expect.Equal(t, "fits", len(event.text) <= 31_839 && strings.HasPrefix(event.text, "\uFFFDaaa"), true)
}
