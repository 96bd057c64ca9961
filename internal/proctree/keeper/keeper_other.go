//go:build !linux

package keeper

import "syscall"

// Only Linux lets a process adopt orphans. Elsewhere a tree is its process group.

func adoptOrphans() {}
func killOrphans()  {}

func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
