//go:build unix && !linux

package child

import "syscall"

// processAttributes give a child its own group. When the gateway is killed,
// the end of its stdin is all that tells the child.
func processAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
