package child

import "syscall"

// processAttributes give a child its own group, and end it with the gateway
// even when the gateway is killed.
func processAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
