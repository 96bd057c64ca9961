package mcpupstream_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/backends/mcpupstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

// openLifeline makes the FIFO in dir, and has hold make a child open it.
func openLifeline(t *testing.T, dir string, hold func()) *os.File {
	path := filepath.Join(dir, lifeline)
	require.NoError(t, syscall.Mkfifo(path, 0o600))
	fifo, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	require.NoError(t, err)
	t.Cleanup(func() { _ = fifo.Close() })
	hold()
	require.NoError(t, syscall.SetNonblock(int(fifo.Fd()), false))
	return fifo
}

func awaitEnd(t *testing.T, fifo *os.File) {
	_, err := io.ReadAll(fifo)
	require.NoError(t, err)
}

func TestTheChildsEnvironmentAndProgram(t *testing.T) {
	t.Setenv("GATEWAY_SECRET", "marker")
	t.Setenv("LANG", "C.UTF-8")
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	require.NoError(t, os.Symlink(childSettings(t, "raw").Command[0], filepath.Join(dir, "server")))
	for _, program := range []string{"./server", "server"} {
		w := startIn(t, mcpupstream.Settings{Command: []string{program}, Env: map[string]string{roleVariable: "raw", "PATH": dir}}, dir)
		environment := w.text("environment", `{}`)
		require.Subset(t, strings.Split(environment, "\n"), []string{"LANG=C.UTF-8", "PATH=" + dir, "in " + dir})
		require.NotContains(t, environment, "marker")
	}
}

func TestAFailedStartIsExplained(t *testing.T) {
	settings := childSettings(t, "broken")
	settings.Env["KEY"] = "secret-value"
	w := start(t, settings)
	failure, ok := errors.AsType[*mcpupstream.StartError](<-w.health)
	require.True(t, ok)
	require.ErrorContains(t, failure, "bad key [redacted]")
	require.Less(t, len(failure.Stderr), 3000)
	require.EqualError(t, failure.Reason, "initialize: its process ended (exit status 3)")
	require.NotContains(t, w.fails(t.Context(), write("any", `{}`), verb.Unavailable).Message, "bad key")

	require.ErrorContains(t, <-start(t, mcpupstream.Settings{Command: []string{"absent-program"}}).health, "not on PATH")
	require.ErrorIs(t, <-start(t, mcpupstream.Settings{Command: []string{"./absent"}}).health, os.ErrNotExist)
}

func TestAChildThatSpeaksOnlyTheNewestRevision(t *testing.T) {
	require.Contains(t, start(t, childSettings(t, "modern")).text("environment", `{}`), roleVariable+"=modern")
}

func TestAChildThatDies(t *testing.T) {
	dir := t.TempDir()
	deaths := func() int {
		marks, err := os.ReadFile(filepath.Join(dir, "deaths"))
		require.NoError(t, err)
		return len(marks)
	}
	w := startIn(t, childSettings(t, "raw"), dir)
	w.fails(t.Context(), write("die", `{}`), verb.OutcomeUnknown)
	require.Equal(t, 1, deaths())
	require.EqualError(t, w.awaitFailure(), "its process ended")
	w.fails(t.Context(), mcpupstream.Request{Tool: "die"}, verb.Unavailable)
	require.Equal(t, 3, deaths(), "a read is tried twice")
	require.Equal(t, "goodbye", w.text("last_words", `{}`))
}

func TestAnOversizedReplyFailsOnlyItsOwnCall(t *testing.T) {
	w := start(t, childSettings(t, "raw"))
	w.fails(t.Context(), write("large", `{}`), verb.LimitExceeded)
	require.NotEmpty(t, w.text("environment", `{}`))
	require.Len(t, w.health, 1, "the child was restarted")
}

func TestGrandchildrenEndWithTheChild(t *testing.T) {
	for name, end := range map[string]func(*watched){
		"at Close":     (*watched).Close,
		"at its death": func(w *watched) { w.fails(w.t.Context(), write("die", `{}`), verb.OutcomeUnknown) },
	} {
		t.Run(name, func(t *testing.T) {
			dir := t.TempDir()
			w := startIn(t, childSettings(t, "raw"), dir)
			fifo := openLifeline(t, dir, func() { w.text("hold", `{}`) })
			require.Equal(t, "<nil>", w.text("fork", `{}`))
			end(w)
			awaitEnd(t, fifo)
		})
	}
}

func TestAChildThatDoesNotReadBlocksNobody(t *testing.T) {
	dir := t.TempDir()
	w := startIn(t, childSettings(t, "raw"), dir)
	fifo := openLifeline(t, dir, func() { w.text("hold", `{}`) })
	w.text("go_deaf", `{}`)

	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		_, _ = fifo.Read(make([]byte, 1))
		cancel()
	}()
	w.fails(ctx, write("any", `{"fills the pipe":"`+strings.Repeat("x", 2<<20)+`"}`), verb.OutcomeUnknown)

	queued := make(chan error)
	go func() { _, err := w.Call(t.Context(), write("any", `{}`)); queued <- err }()
	w.Close()
	require.Equal(t, verb.Unavailable, verb.AsError(<-queued).Code)
	awaitEnd(t, fifo)
}
