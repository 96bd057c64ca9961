//go:build tools

package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/model"
)

func TestWorktreesKeepSessionsApart(t *testing.T) {
	t.Parallel()
	sessionWorktrees(t, startSessionRig(t, approvalOneMachine, ""))
}

func sessionWorktrees(t *testing.T, r *sessionRig) {
	repository := filepath.Join(r.root, "repo")
	git := testkit.Repository(t, repository)
	const spec = `{"definition":"sh","workdir":"repo","worktree":true}`
	editing, idle := r.boss.RunWork(spec, "echo more >>README; echo new >'a b'"), r.boss.RunWork(spec, "cat README")

	changes := r.ends(editing.Work, model.WorkSucceeded).Worktree
	require.Equal(t, "gatehouse/"+editing.Session, changes.Branch)
	require.Equal(t, "2 files changed, +2 -0, 0 commits", changes.Summary)
	require.Equal(t, "read me", r.boss.Answer(idle.Work))
	testkit.Await(t, "the untouched branch to go", func() bool { return git("branch", "--list", "gatehouse/"+idle.Session) == "" })
	r.awaitClosed(editing.Session)
	require.FileExists(t, filepath.Join(changes.Path, "a b"))
	require.Empty(t, git("status", "--porcelain"))

	require.NoError(t, os.Mkdir(filepath.Join(r.root, "empty"), 0o700))
	git("init", "--quiet", "../empty")
	require.Contains(t, r.ends(r.boss.RunWork(`{"definition":"sh","workdir":"empty","worktree":true}`, "true").Work, model.WorkFailed).Reason, "has no commit")
}

func TestTheSessionsCommandsShowAWorktree(t *testing.T) {
	t.Parallel()
	c := startSessionsCLI(t, "")
	testkit.Repository(t, c.repository)
	session := c.prints("open", "shell", "--worktree", "--max-time", "1h", "--max-tool-calls", "7")
	require.Contains(t, c.piped("echo new > new.txt", "send", session, "--wait").Stderr, "1 file")
	require.NoFileExists(t, filepath.Join(c.repository, "new.txt"))
	require.Regexp(t, `(?s)Budgets: +1h0m0s, 7 tool calls.*Changes: +1 file`, c.prints("show", session))
}
