//go:build tools

package e2e

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/verb"
	"github.com/gatehouse/gatehouse/model"
)

func TestSessionsOnACluster(t *testing.T) {
	t.Parallel()
	outside := startClusterTemporal(t)
	size := func(t *testing.T) *approvalRig { return newClusterRig(t, outside).approvalRig }
	runSessionScenarios(t, size)

	t.Run("worktrees keep sessions apart", func(t *testing.T) {
		t.Parallel()
		sessionWorktrees(t, startSessionRig(t, size, ""))
	})

	t.Run("a session stays on its host, and moves when that is lost", func(t *testing.T) {
		t.Parallel()
		r := startSessionRig(t, size, "")
		session, p := r.openPuppet(shSpec)
		settings, err := os.ReadFile(r.SettingsPath())
		require.NoError(t, err)
		other := gateway.New(t, string(settings))
		other.Worker()
		p.finish("")
		for range 5 {
			require.Equal(t, r.Home, r.boss.Answer(r.boss.SendWork(session.Session, `echo "$HOME"`)))
		}

		p = r.sendPuppet(r.boss, session.Session).started()
		queued := r.boss.SendWork(session.Session, `echo "$HOME"`)
		r.worker.Kill()
		testkit.Await(t, "the lost attempt's tokens to stop working", func() bool {
			return p.hooks().Post(`{"hook_event_name":"Notification"}`).Status == http.StatusUnauthorized
		})
		p.Call("shop_order", `{}`).Fails(verb.AuthorityLost)
		r.ends(p.work, model.WorkUncertain)
		require.Equal(t, other.Home, r.boss.Answer(queued))
		require.Equal(t, 1, p.runs())
	})

	t.Run("work that is sent with no worker runs when one comes", func(t *testing.T) {
		t.Parallel()
		r := startSessionRig(t, size, "")
		require.NoError(t, r.worker.Signal(syscall.SIGTERM))
		testkit.Receive(t, "the worker's end", r.worker.Exited())
		require.Equal(t, "no worker is running", enginesOf(r.boss, true)["sh"].Reason)
		sent := r.boss.RunWork(shSpec, "echo at last")
		r.Worker()
		require.Equal(t, "at last", r.boss.Answer(sent.Work))
	})

	t.Run("a long transcript leaves the history small", func(t *testing.T) {
		t.Parallel()
		r := startSessionRig(t, size, "")
		session, input := r.boss.OpenSession(`{"definition":"cat"}`).Session, strings.Repeat("x", 8<<10)
		for range 100 {
			require.Equal(t, input, r.boss.Answer(r.boss.SendWork(session, input)))
		}
		runs := outside.list(t, fmt.Sprintf("WorkflowId = %q", "session/"+session))
		require.Greater(t, len(runs), 1)
		for _, run := range runs {
			require.Less(t, run.HistorySizeBytes, int64(100<<10))
		}
	})
}
