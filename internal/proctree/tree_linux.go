package proctree

import (
	"bytes"
	"os"
	"slices"
	"strconv"
	"syscall"
	"time"
)

// executable is this very program, even after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// killMarked returns when no process that it may kill has marker in its environment.
func killMarked(marker string) {
	for killed := true; killed; {
		killed = false
		entries, _ := os.ReadDir("/proc") // without /proc there is nothing to find
		for _, entry := range entries {
			pid, err := strconv.Atoi(entry.Name())
			if err != nil {
				continue
			}
			// The handle is taken first, so that a pid which is used again isn't hit.
			process, _ := os.FindProcess(pid)                               // never fails on Unix
			environ, _ := os.ReadFile("/proc/" + entry.Name() + "/environ") // empty once it has ended
			if slices.ContainsFunc(bytes.Split(environ, []byte{0}), func(variable []byte) bool { return string(variable) == marker }) {
				killed = process.Signal(syscall.SIGKILL) == nil || killed
			}
			_ = process.Release()
		}
		if killed {
			time.Sleep(10 * time.Millisecond)
		}
	}
}
