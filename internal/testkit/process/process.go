// Package process runs a child process for a test or a benchmark, and keeps its output.
package process

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"sync"
	"time"
)

// Process is a started child. Its methods are safe for concurrent use.
type Process struct {
	cmd    *exec.Cmd
	log    *log
	exited chan struct{}
}

// Start starts cmd. Whichever of its stdout and stderr is unset goes to Log.
// On Linux the child is killed when this process ends.
func Start(cmd *exec.Cmd) (*Process, error) {
	p := &Process{cmd: cmd, log: &log{grew: make(chan struct{})}, exited: make(chan struct{})}
	if cmd.Stdout == nil {
		cmd.Stdout = p.log
	}
	if cmd.Stderr == nil {
		cmd.Stderr = p.log
	}
	cmd.WaitDelay = 2 * time.Second // a grandchild may keep the pipes open
	endWithParent(cmd)
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // Wait reports the outcome, as an exit code
		close(p.exited)
	}()
	return p, nil
}

// PID is the process's id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Exited is closed once the process has ended and its output is complete.
func (p *Process) Exited() <-chan struct{} { return p.exited }

// Log is the output so far.
func (p *Process) Log() string {
	text, _ := p.log.snapshot()
	return text
}

// Signal sends a signal and doesn't wait for its effect.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// Kill is kill -9: it spares the process's children. It returns when the
// process is gone, and does nothing to one that already is.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill()
	<-p.exited
}

// Wait returns the exit code, which is -1 after a fatal signal.
func (p *Process) Wait(ctx context.Context) (int, error) {
	select {
	case <-p.exited:
		return p.cmd.ProcessState.ExitCode(), nil
	case <-ctx.Done():
		return 0, fmt.Errorf("%s is still running: %w\n%s", p.cmd, ctx.Err(), p.Log())
	}
}

// AwaitLog waits until the output matches pattern, and returns the match and its groups.
func (p *Process) AwaitLog(ctx context.Context, pattern string) ([]string, error) {
	wanted, err := regexp.Compile(pattern)
	if err != nil {
		return nil, err
	}
	for ended := false; ; {
		text, grew := p.log.snapshot()
		if match := wanted.FindStringSubmatch(text); match != nil {
			return match, nil
		}
		if ended {
			return nil, fmt.Errorf("%s ended (%s) before printing %q:\n%s", p.cmd, p.cmd.ProcessState, pattern, text)
		}
		select {
		case <-grew:
		case <-p.exited:
			ended = true
		case <-ctx.Done():
			return nil, fmt.Errorf("%s didn't print %q: %w\n%s", p.cmd, pattern, ctx.Err(), text)
		}
	}
}

type log struct {
	mu   sync.Mutex
	text bytes.Buffer
	grew chan struct{} // closed and replaced by each write
}

func (l *log) Write(data []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.grew)
	l.grew = make(chan struct{})
	return l.text.Write(data)
}

func (l *log) snapshot() (string, <-chan struct{}) {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.text.String(), l.grew
}
