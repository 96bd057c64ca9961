package sessions

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/verb"
	"github.com/gatehouse/gatehouse/internal/worktree"
)

// chooseWorkdir returns a spec's workdir, which is empty for an engine without
// roots. Only a session's own host can follow links, as it does again at each attempt.
func chooseWorkdir(roots []string, spec api.SessionSpec, onHost bool) (string, error) {
	switch {
	case len(roots) == 0 && spec.Workdir != "":
		return "", verb.Errorf(verb.ScopeDenied, "the engine %s has no roots, so it takes no workdir", spec.Definition).WithField("spec.workdir")
	case len(roots) == 0 && spec.Worktree:
		return "", verb.Errorf(verb.InvalidArguments, "the engine %s has no roots, so it has no repository for a worktree", spec.Definition).WithField("spec.worktree")
	case len(roots) == 0:
		return "", nil
	case strings.ContainsFunc(spec.Workdir, unicode.IsControl):
		return "", verb.Errorf(verb.InvalidArguments, "a workdir can't have control characters").WithField("spec.workdir")
	}
	dir := filepath.Clean(spec.Workdir)
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(roots[0], dir)
	}
	if !onHost {
		return dir, checkInside(roots, dir)
	}
	dir, err := ResolveWorkdir(roots, dir)
	if err == nil && spec.Worktree {
		_, err = RepositoryOf(roots, dir)
	}
	return dir, err
}

// RepositoryOf returns the top of the checkout that a resolved workdir is in, if that can have a worktree.
func RepositoryOf(roots []string, workdir string) (string, error) {
	top, found := worktree.Top(workdir)
	if !found {
		return "", verb.Errorf(verb.InvalidArguments, "%s is in no git repository, so it can't have a worktree", workdir).WithField("spec.worktree")
	}
	if _, err := ResolveWorkdir(roots, top); err != nil {
		return "", verb.Errorf(verb.ScopeDenied, "a worktree has the whole repository, and that begins above the engine's roots").WithField("spec.worktree")
	}
	return top, nil
}

// ResolveWorkdir follows a directory's links, and refuses one that then lies outside the roots.
func ResolveWorkdir(roots []string, dir string) (string, error) {
	var resolvedRoots []string
	for _, root := range roots {
		if resolved, err := filepath.EvalSymlinks(root); err == nil {
			resolvedRoots = append(resolvedRoots, resolved)
		}
	}
	// This comes first, so that no answer tells what exists outside them.
	if err := checkInside(slices.Concat(roots, resolvedRoots), dir); err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(dir)
	if info, statErr := os.Stat(resolved); err != nil || statErr != nil || !info.IsDir() {
		return "", verb.Errorf(verb.InvalidArguments, "%.500s is not a directory", dir).WithField("spec.workdir")
	}
	if checkInside(resolvedRoots, resolved) != nil {
		return "", verb.Errorf(verb.ScopeDenied, "%.500s leads, by a link, outside the engine's roots", dir).WithField("spec.workdir")
	}
	return resolved, nil
}

func checkInside(roots []string, dir string) error {
	for _, root := range roots {
		if below, err := filepath.Rel(root, dir); err == nil && filepath.IsLocal(below) {
			return nil
		}
	}
	return verb.Errorf(verb.ScopeDenied, "%.500s is outside the engine's roots", dir).WithField("spec.workdir").WithRemedy("session_catalog lists them.")
}
