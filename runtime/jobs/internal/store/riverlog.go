package store

import (
	"context"
	"log/slog"
)

// RiverLogger returns the logger for River, whose routine messages would mean nothing to an operator.
func RiverLogger(log *slog.Logger) *slog.Logger { return slog.New(warningsOnly{log.Handler()}) }

// warningsOnly drops the log records below the level Warn.
type warningsOnly struct{ slog.Handler }

func (w warningsOnly) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn && w.Handler.Enabled(ctx, level)
}
