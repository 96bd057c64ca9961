//go:build unix && !linux

package main

import "golang.org/x/sys/unix"

// discardInput drops what was typed and hasn't been read, an unfinished line included.
func discardInput() error { return unix.IoctlSetPointerInt(stdin, unix.TIOCFLUSH, unix.TCIFLUSH) }
