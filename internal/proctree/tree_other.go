//go:build !linux

package proctree

import "os"

func executable() (string, error) { return os.Executable() }

// killMarked needs Linux's /proc.
func killMarked(string) {}
