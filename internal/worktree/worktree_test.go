//go:build tools

package worktree_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/worktree"
	"github.com/gatehouse/gatehouse/model"
)

func checkout(t *testing.T) (made *model.Worktree, git func(...string) string) {
	top, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	git = testkit.Repository(t, top)
	made, err = worktree.Add(t.Context(), top, top, "one")
	require.NoError(t, err)
	again, err := worktree.Add(t.Context(), top, top, "one")
	require.NoError(t, err)
	require.Equal(t, made, again)
	return made, git
}

func write(t *testing.T, dir, name, content string) {
	t.Helper()
	require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o700))
}

func TestChangesHaveCommitsEditsAndNewFilesAndStageNothing(t *testing.T) {
	made, git := checkout(t)
	write(t, made.Path, "committed", "1\n2\n")
	git("-C", made.Path, "add", ".")
	git("-C", made.Path, "commit", "--message", "Add")
	require.NoError(t, os.Remove(filepath.Join(made.Path, "README")))
	write(t, made.Path, "new\té", "1\n")
	write(t, made.Path, "binary", "\x00")
	status := git("-C", made.Path, "status", "--porcelain")

	changes, err := worktree.Changes(t.Context(), made, t.TempDir())
	require.NoError(t, err)
	require.Equal(t, "4 files changed, +3 -1, 1 commit", changes.Summary)
	require.Equal(t, []model.ChangedFile{{Path: "README", Removed: 1}, {Path: "binary"}, {Path: "committed", Added: 2}, {Path: "new\té", Added: 1}}, changes.Files)
	require.Equal(t, status, git("-C", made.Path, "status", "--porcelain"))
	require.Empty(t, git("status", "--porcelain"))
}

func TestChangesNameWhatHoldsThem(t *testing.T) {
	made, git := checkout(t)
	for branch, flags := range map[string][]string{"feature": {"-b", "feature"}, made.Base: {"--detach"}} {
		git(append([]string{"-C", made.Path, "checkout"}, flags...)...)
		changes, err := worktree.Changes(t.Context(), made, t.TempDir())
		require.NoError(t, err)
		require.Equal(t, branch, changes.Branch)
	}
}

func TestOnlyAnUntouchedWorktreeIsRemoved(t *testing.T) {
	for name, touch := range map[string]func(dir string, git func(...string) string){
		"a new file":      func(dir string, _ func(...string) string) { write(t, dir, "new", "") },
		"an ignored file": func(dir string, _ func(...string) string) { write(t, dir, ".gitignore", "*\n") },
		"a commit": func(dir string, git func(...string) string) {
			git("-C", dir, "commit", "--allow-empty", "--message", "Empty")
		},
		"a commit that only the branch has": func(dir string, git func(...string) string) {
			git("-C", dir, "commit", "--allow-empty", "--message", "Empty")
			git("-C", dir, "checkout", "--detach", "HEAD^")
		},
	} {
		made, git := checkout(t)
		touch(made.Path, git)
		require.NoError(t, worktree.RemoveIfUntouched(t.Context(), made))
		require.DirExists(t, made.Path, name)
	}
	made, git := checkout(t)
	require.NoError(t, worktree.RemoveIfUntouched(t.Context(), made))
	require.NoDirExists(t, made.Path)
	require.Empty(t, git("branch", "--list", made.Branch))
}

func TestGitRunsNoProgramThatTheCheckoutNames(t *testing.T) {
	made, _ := checkout(t)
	own, ran := filepath.Join(made.Path, "own"), filepath.Join(t.TempDir(), "ran")
	testkit.Repository(t, own)("config", "filter.mine.clean", "touch "+ran+"; cat")
	write(t, made.Path, ".git", "gitdir: "+filepath.Join(own, ".git"))
	write(t, made.Path, ".gitattributes", "* filter=mine\n")
	write(t, made.Path, "README", "changed\n")

	changes, err := worktree.Changes(t.Context(), made, t.TempDir())
	require.NoError(t, err)
	require.Contains(t, changes.Files, model.ChangedFile{Path: "README", Added: 1, Removed: 1})
	require.NoError(t, worktree.RemoveIfUntouched(t.Context(), made))
	require.NoFileExists(t, ran)
}

func TestALinkDoesNotLeadAWorktreeOutOfItsRepository(t *testing.T) {
	top, outside := t.TempDir(), t.TempDir()
	testkit.Repository(t, top)
	require.NoError(t, os.Symlink(outside, filepath.Join(top, ".gatehouse")))
	_, err := worktree.Add(t.Context(), top, top, "one")
	require.Error(t, err)
	require.NoDirExists(t, filepath.Join(outside, "worktrees"))
}
