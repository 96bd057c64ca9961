package process

import (
	"os/exec"
	"syscall"
)

// endWithParent covers the endings that skip a test's cleanup: a panic, a time-out, a kill.
func endWithParent(cmd *exec.Cmd) {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Pdeathsig = syscall.SIGKILL
}
