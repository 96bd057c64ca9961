package child

import (
	"context"
	"os/exec"
	"runtime"
	"syscall"
)

// Run runs what Command prepared, until it exits or ctx ends. Either way its
// whole group is then killed. If ctx ended it, the error is ctx's.
func Run(ctx context.Context, command *exec.Cmd) error {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if err := command.Start(); err != nil {
		return err
	}
	kill := func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // the group may be empty already
		_ = command.Process.Kill()                              // in case it has left the group
	}
	defer kill()
	defer context.AfterFunc(ctx, kill)()
	err := command.Wait()
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}
