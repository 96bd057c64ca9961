// Package keeper is the program that proctree puts above each tree. Any binary
// that links it becomes that program when it is started under Name.
//
// It runs from init, and imports next to nothing: Go then initialises it
// before the binary's large packages, which take far longer than a short work.
package keeper

import (
	"os"
	"syscall"
	"time"
)

const (
	// Name is the keeper's argv[0]. The program's path and its own argv follow.
	Name = "gatehouse-keeper"
	// Grace is the time between asking a program to end and killing it.
	Grace = 2 * time.Second

	leashFD = 3
	// cannotRun is the status that shells give a program that can't be started.
	cannotRun = 127
)

func init() {
	if len(os.Args) > 2 && os.Args[0] == Name {
		os.Exit(keep(os.Args[1], os.Args[2:]))
	}
}

func keep(path string, argv []string) (status int) {
	syscall.CloseOnExec(leashFD)
	adoptOrphans()
	program, err := syscall.ForkExec(path, argv, &syscall.ProcAttr{Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: attributes()})
	if err != nil {
		_, _ = os.Stderr.WriteString("starting " + path + ": " + err.Error() + "\n")
		return cannotRun
	}
	// Whoever writes to the program must notice when it stops reading.
	_ = os.Stdin.Close()
	go stopWhenPulled(program)
	status = reapUntil(program)
	_ = syscall.Kill(-program, syscall.SIGKILL) // its group may be empty
	killOrphans()
	return status
}

// stopWhenPulled waits for a byte on the leash, or for its last writer to go.
func stopWhenPulled(program int) {
	_ = syscall.SetNonblock(leashFD, false)
	for {
		if _, err := syscall.Read(leashFD, make([]byte, 1)); err != syscall.EINTR {
			break
		}
	}
	_ = syscall.Kill(-program, syscall.SIGTERM)
	time.Sleep(Grace)
	_ = syscall.Kill(-program, syscall.SIGKILL)
	_ = syscall.Kill(program, syscall.SIGKILL) // in case it has left its group
}

// reapUntil collects children, adopted ones too, until the program has ended.
func reapUntil(program int) (status int) {
	for {
		var ended syscall.WaitStatus
		if pid, _ := syscall.Wait4(-1, &ended, 0, nil); pid != program {
			continue
		}
		if ended.Signaled() {
			return 128 + int(ended.Signal())
		}
		return ended.ExitStatus()
	}
}
