// Package e2e tests the built gatehouse binary through its commands and its port.
//
// The binary is $GATEHOUSE_BINARY, which `make test` sets, or else is built once
// for the run. Tests that need the pinned tools have the build tag "tools".
package e2e
