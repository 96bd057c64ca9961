package proctree_test

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/proctree"
	"github.com/gatehouse/gatehouse/internal/testkit"
)

// escaping prints its keeper's pid, its own, and that of a grandchild which
// has left its session, lost its parent and ignores SIGTERM.
const escaping = `echo $PPID $$ $(trap '' TERM; setsid sleep 600 >/dev/null 2>&1 & echo $!); `

type running struct {
	*proctree.Tree
	leash                    string
	keeper, program, escaped int
}

func start(t *testing.T, how func(*exec.Cmd, string) (*proctree.Tree, error), rest string) (r running) {
	pids, theirs, err := os.Pipe()
	require.NoError(t, err)
	defer pids.Close()
	defer theirs.Close()
	command := exec.Command("sh", "-c", escaping+rest)
	command.Env, command.Stdout = []string{"PATH=" + os.Getenv("PATH")}, theirs
	r.leash = filepath.Join(t.TempDir(), "leash")
	r.Tree, err = how(command, r.leash)
	require.NoError(t, err)
	t.Cleanup(r.Stop)
	_, err = fmt.Fscan(bufio.NewReader(pids), &r.keeper, &r.program, &r.escaped)
	require.NoError(t, err)
	return r
}

func (r running) requireGone(t *testing.T) {
	t.Helper()
	for _, pid := range []int{r.keeper, r.program, r.escaped} {
		// An orphan stays a zombie under an init that collects none.
		if stat, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid)); err == nil {
			require.True(t, strings.Contains(string(stat), ") Z "), "%s", stat)
		}
	}
	require.False(t, proctree.Alive(r.leash))
}

func exitStatus(t *testing.T, err error) int {
	t.Helper()
	exit, is := errors.AsType[*exec.ExitError](err)
	require.True(t, is, "%v", err)
	return exit.ExitCode()
}

func TestNothingOutlivesTheProgram(t *testing.T) {
	r := start(t, proctree.Start, "exit 3")
	require.Equal(t, 3, exitStatus(t, r.Wait()))
	r.requireGone(t)
}

func TestStopAsksFirstAndThenKills(t *testing.T) {
	for script, signal := range map[string]syscall.Signal{"": syscall.SIGTERM, "trap '' TERM; ": syscall.SIGKILL} {
		ready := filepath.Join(t.TempDir(), "ready")
		r := start(t, proctree.Start, script+": >"+ready+"; exec sleep 600")
		testkit.Await(t, "the program to be ready", func() bool { _, err := os.Stat(ready); return err == nil })
		require.True(t, proctree.Alive(r.leash))
		r.Stop()
		require.Equal(t, 128+int(signal), exitStatus(t, r.Wait()))
		r.requireGone(t)
	}
}

func TestATreeIsStoppedByItsLeashAlone(t *testing.T) {
	r := start(t, proctree.Detach, "exec sleep 600")
	_, err := proctree.Start(exec.Command("true"), r.leash)
	require.ErrorIs(t, err, os.ErrExist)
	require.NoError(t, proctree.Stop(testkit.Context(t), r.leash))
	<-r.Gone()
	r.requireGone(t)
	require.NoError(t, proctree.Stop(testkit.Context(t), r.leash))
}

func TestKillingTheKeeperFreesNothing(t *testing.T) {
	r := start(t, proctree.Start, "exec sleep 600")
	require.NoError(t, syscall.Kill(r.keeper, syscall.SIGKILL))
	require.Error(t, r.Wait())
	r.requireGone(t)
}

func TestAProgramThatCannotStartSaysWhy(t *testing.T) {
	var complaints strings.Builder
	command := exec.Command(filepath.Join(t.TempDir(), "absent"))
	command.Stderr = &complaints
	tree, err := proctree.Start(command, filepath.Join(t.TempDir(), "leash"))
	require.NoError(t, err)
	require.Equal(t, 127, exitStatus(t, tree.Wait()))
	require.Contains(t, complaints.String(), "absent: no such file")
}
