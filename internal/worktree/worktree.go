// Package worktree gives a session a git branch and a checkout of its own, and
// says what has changed there.
package worktree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/gatehouse/gatehouse/internal/child"
	"github.com/gatehouse/gatehouse/model"
)

const maxFiles = 100

// Top returns the top of the checkout that a directory is in, if it is in one.
func Top(dir string) (top string, found bool) {
	if _, err := os.Lstat(filepath.Join(dir, ".git")); err == nil || dir == filepath.Dir(dir) {
		return dir, err == nil
	}
	return Top(filepath.Dir(dir))
}

// adding keeps git from reading another worktree's files while they are half written.
var adding sync.Mutex

// Add makes the branch gatehouse/NAME from top's HEAD, and checks it out in
// top/.gatehouse/worktrees/NAME, which git ignores. After a crash it goes on from what is there.
func Add(ctx context.Context, top, workdir, name string) (*model.Worktree, error) {
	subdir, err := filepath.Rel(top, workdir)
	if err != nil {
		return nil, err
	}
	made := &model.Worktree{Branch: "gatehouse/" + name, Path: filepath.Join(top, ".gatehouse", "worktrees", name), Subdir: subdir}
	if head, err := git(ctx, top, nil, "rev-list", "--ignore-missing", "--max-count=1", "HEAD", "--"); err != nil || head == "" {
		return nil, cmp.Or(err, fmt.Errorf("the repository %s has no commit to start from", top))
	}
	if err := makeHome(top); err != nil {
		return nil, err
	}
	adding.Lock()
	defer adding.Unlock()
	if _, err := os.Stat(filepath.Join(made.Path, ".git")); err != nil {
		if _, err := git(ctx, top, nil, "worktree", "add", "--quiet", "-B", made.Branch, made.Path, "HEAD"); err != nil {
			return nil, err
		}
	}
	found, err := git(ctx, made.Path, nil, "rev-parse", "HEAD", "--absolute-git-dir")
	made.Base, made.GitDir, _ = strings.Cut(found, "\n")
	return made, errors.Join(err, os.MkdirAll(filepath.Join(made.Path, subdir), 0o777))
}

// makeHome follows no link that leads out of the repository.
func makeHome(top string) error {
	root, err := os.OpenRoot(top)
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(".gatehouse/worktrees", 0o777); err != nil {
		return err
	}
	return root.WriteFile(".gatehouse/worktrees/.gitignore", []byte("*\n"), 0o666)
}

// Changes compares a checkout with its base: commits, edits and new files
// alike. It changes nothing there; scratch is a directory for a copy of the index.
func Changes(ctx context.Context, checkout *model.Worktree, scratch string) (*model.Changes, error) {
	index, err := os.ReadFile(filepath.Join(checkout.GitDir, "index"))
	if err != nil {
		return nil, err
	}
	env := envOf(checkout)
	env["GIT_INDEX_FILE"] = filepath.Join(scratch, "index")
	if err := os.WriteFile(env["GIT_INDEX_FILE"], index, 0o600); err != nil {
		return nil, err
	}
	// Git trusts an entry that is older than its index, and the copy must not make any seem so.
	if original, err := os.Stat(filepath.Join(checkout.GitDir, "index")); err == nil {
		_ = os.Chtimes(env["GIT_INDEX_FILE"], original.ModTime(), original.ModTime())
	}
	// A nested repository with no commit can't be added, and is left out.
	_, _ = git(ctx, checkout.Path, env, "add", "--intent-to-add", "--ignore-errors", "--ignore-removal", ".")
	counts, err := git(ctx, checkout.Path, env, "diff", "--numstat", "-z", "--no-renames", "--no-ext-diff", "--no-textconv", "--ignore-submodules=dirty", checkout.Base, "--")
	if err != nil {
		return nil, err
	}
	commits, err := git(ctx, checkout.Path, env, "rev-list", "--count", checkout.Base+"..HEAD", "--")
	if err != nil {
		return nil, err
	}
	branch, err := git(ctx, checkout.Path, env, "symbolic-ref", "--quiet", "--short", "HEAD")
	if err != nil { // it is on none
		if branch, err = git(ctx, checkout.Path, env, "rev-parse", "HEAD"); err != nil {
			return nil, err
		}
	}
	changes := &model.Changes{Branch: branch, Path: checkout.Path, Base: checkout.Base, Files: []model.ChangedFile{}}
	changes.Commits, _ = strconv.Atoi(commits)
	summarize(changes, counts)
	return changes, nil
}

func summarize(changes *model.Changes, numstat string) {
	files, added, removed := 0, 0, 0
	for line := range strings.SplitSeq(numstat, "\x00") {
		fields := strings.SplitN(line, "\t", 3)
		if len(fields) < 3 {
			continue
		}
		file := model.ChangedFile{Path: fields[2]}
		file.Added, _ = strconv.Atoi(fields[0]) // "-" for a binary file
		file.Removed, _ = strconv.Atoi(fields[1])
		if files, added, removed = files+1, added+file.Added, removed+file.Removed; files <= maxFiles {
			changes.Files = append(changes.Files, file)
		}
	}
	changes.Summary = fmt.Sprintf("%s changed, +%d -%d, %s", count(files, "file"), added, removed, count(changes.Commits, "commit"))
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// RemoveIfUntouched removes a checkout and its branch, unless either holds
// anything that the base doesn't, ignored files included.
func RemoveIfUntouched(ctx context.Context, checkout *model.Worktree) error {
	env := envOf(checkout)
	status, err := git(ctx, checkout.Path, env, "status", "--porcelain", "--ignored", "--untracked-files=normal", "--ignore-submodules=dirty")
	if err != nil || status != "" {
		return err
	}
	heads, err := git(ctx, checkout.Path, env, "rev-parse", "HEAD", "refs/heads/"+checkout.Branch)
	if err != nil || heads != checkout.Base+"\n"+checkout.Base {
		return err
	}
	adding.Lock()
	defer adding.Unlock()
	repository := env["GIT_COMMON_DIR"]
	if _, err := git(ctx, repository, nil, "worktree", "remove", "--force", checkout.Path); err != nil {
		return err
	}
	_, err = git(ctx, repository, nil, "update-ref", "-d", "refs/heads/"+checkout.Branch, checkout.Base)
	return err
}

// envOf keeps git from following the pointers that an agent can write, to a
// repository whose settings would have git run a program outside the sandbox.
func envOf(checkout *model.Worktree) map[string]string {
	return map[string]string{"GIT_DIR": checkout.GitDir, "GIT_COMMON_DIR": filepath.Dir(filepath.Dir(checkout.GitDir)), "GIT_WORK_TREE": checkout.Path}
}

func git(ctx context.Context, dir string, env map[string]string, args ...string) (string, error) {
	command, err := child.Command(slices.Concat([]string{"git", "--no-optional-locks", "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"}, args), env, dir)
	if err != nil {
		return "", err
	}
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := child.Run(ctx, command); err != nil {
		return "", fmt.Errorf("git %s: %w: %s", args[0], err, strings.TrimSpace(stderr.String()))
	}
	return strings.TrimSuffix(stdout.String(), "\n"), nil
}
