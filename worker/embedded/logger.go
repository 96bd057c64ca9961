package embedded

import (
	"context"
	"log/slog"
	"os"
	"sync/atomic"

	"go.temporal.io/server/common/log/tag"
)

// logger puts the server's errors in the gateway's log. Its warnings are about
// clusters, and show only at the debug level, as does all it says while stopping.
type logger struct{ stopping atomic.Bool }

func (l *logger) Debug(string, ...tag.Tag)               {}
func (l *logger) Info(string, ...tag.Tag)                {}
func (l *logger) Warn(message string, tags ...tag.Tag)   { l.log(slog.LevelDebug, message, tags) }
func (l *logger) Error(message string, tags ...tag.Tag)  { l.log(slog.LevelWarn, message, tags) }
func (l *logger) DPanic(message string, tags ...tag.Tag) { l.log(slog.LevelError, message, tags) }

func (l *logger) Panic(message string, tags ...tag.Tag) {
	l.log(slog.LevelError, message, tags)
	panic(message)
}

// Fatal must not return: the server carries on as if the process had ended.
func (l *logger) Fatal(message string, tags ...tag.Tag) {
	l.log(slog.LevelError, message, tags)
	os.Exit(1)
}

func (l *logger) log(level slog.Level, message string, tags []tag.Tag) {
	if l.stopping.Load() && level < slog.LevelError {
		level = slog.LevelDebug
	}
	attrs := make([]slog.Attr, len(tags))
	for i, t := range tags {
		attrs[i] = slog.Any(t.Key(), t.Value())
	}
	slog.LogAttrs(context.Background(), level, "temporal: "+message, attrs...)
}
