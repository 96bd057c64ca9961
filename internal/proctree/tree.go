// Package proctree runs a program under a keeper: a small process that ends only
// once the program and all that it started are gone, and that kills them when
// it is told to or when the process that started it dies.
//
// A tree is known by its leash, a FIFO that only its keeper reads. So any
// process can tell whether the tree is alive, and stop it, without trusting a pid.
package proctree

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"syscall"
	"time"

	"github.com/gatehouse/gatehouse/internal/proctree/keeper"
)

// Tree is a running program with its descendants.
type Tree struct {
	command *exec.Cmd
	leash   *os.File
	gone    chan struct{}
	err     error
}

// Start runs command, which it takes over, as a tree that dies with this
// process. No tree may be alive at leash.
func Start(command *exec.Cmd, leash string) (*Tree, error) { return start(command, leash, os.O_RDONLY) }

// Detach is Start for a tree that outlives this process. Its keeper holds the
// leash's writing end too, and so never sees that close.
func Detach(command *exec.Cmd, leash string) (*Tree, error) { return start(command, leash, os.O_RDWR) }

// outputPatience bounds the wait for output that a process outside the tree holds open.
const outputPatience = 2 * time.Second

func start(command *exec.Cmd, leash string, keeperAccess int) (*Tree, error) {
	self, err := executable()
	if err != nil {
		return nil, err
	}
	if err := syscall.Mkfifo(leash, 0o600); err != nil {
		return nil, &fs.PathError{Op: "mkfifo", Path: leash, Err: err}
	}
	keeperEnd, err := os.OpenFile(leash, keeperAccess|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer keeperEnd.Close()
	tree := &Tree{command: command, gone: make(chan struct{})}
	if tree.leash, err = pull(leash); err != nil {
		return nil, err
	}
	command.Path, command.Args = self, append([]string{keeper.Name, command.Path}, command.Args...)
	command.Env = append(command.Env, marker(leash))
	command.ExtraFiles, command.WaitDelay = []*os.File{keeperEnd}, outputPatience
	command.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := command.Start(); err != nil {
		return nil, errors.Join(err, tree.leash.Close(), os.Remove(leash))
	}
	go tree.reap(leash)
	return tree, nil
}

func (t *Tree) reap(leash string) {
	defer close(t.gone)
	defer t.leash.Close()
	if t.err = t.command.Wait(); errors.Is(t.err, exec.ErrWaitDelay) {
		t.err = nil
	}
	if state := t.command.ProcessState; state == nil || !state.Exited() {
		killMarked(marker(leash))
	}
	_ = os.Remove(leash) // if it stays, Stop finds that it has no keeper
}

// Gone is closed when no process of the tree is left.
func (t *Tree) Gone() <-chan struct{} { return t.gone }

// Wait returns, once the tree is gone, nil or the program's *exec.ExitError.
// A program that a signal ended has the status 128 plus its number.
func (t *Tree) Wait() error {
	<-t.gone
	return t.err
}

// Stop asks the program to end, kills what is left after keeper.Grace, and
// returns when the tree is gone.
func (t *Tree) Stop() {
	_, _ = t.leash.Write([]byte{0}) // it fails if the tree is gone already
	<-t.gone
}

// marker is in the environment of a tree's processes. It finds them if their keeper was killed.
func marker(leash string) string { return "GATEHOUSE_TREE=" + leash }

// pull opens a leash's writing end. That fails with ENXIO if it has no keeper.
func pull(leash string) (*os.File, error) {
	return os.OpenFile(leash, os.O_WRONLY|syscall.O_NONBLOCK, 0)
}

// Alive reports whether the tree at leash still has its keeper.
func Alive(leash string) bool {
	end, err := pull(leash)
	return err == nil && end.Close() == nil
}

// Stop ends the tree at leash, whoever started it, and frees the leash for
// another. With no tree there, it does nothing.
func Stop(ctx context.Context, leash string) error {
	for {
		end, err := pull(leash)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case errors.Is(err, syscall.ENXIO):
			killMarked(marker(leash))
			return os.RemoveAll(leash)
		case err != nil:
			return err
		}
		_, _ = end.Write([]byte{0}) // its keeper may have just gone
		_ = end.Close()
		select {
		case <-time.After(20 * time.Millisecond):
		case <-ctx.Done():
			return fmt.Errorf("waiting for a process tree to end: %w", ctx.Err())
		}
	}
}
