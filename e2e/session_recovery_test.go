package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/model"
)

func sessionKilled(t *testing.T, size approvalSize) {
	r := startSessionRig(t, size, "")
	session, p := r.openPuppet(shSpec)
	queued := []*puppet{r.sendPuppet(r.boss, session.Session), r.sendPuppet(r.boss, session.Session)}
	p.hook(toolHook("PreToolUse", "use", "ls"))
	require.Equal(t, http.StatusAccepted, p.hooks().With("Prefer", "wait=1").Post(toolHook("PermissionRequest", "", "ls")).Status)
	asked := r.boss.Work(p.work).Approvals[0]

	r.crash()
	testkit.Await(t, "the work's processes to go, with no gateway", p.gone)
	r.boot()
	r.redial()
	require.Equal(t, http.StatusUnauthorized, mcpclient.NewRaw(t, r.MCPURL(), p.token).Call("capabilities", `{}`).Status)
	require.Equal(t, http.StatusUnauthorized, p.hooks().Post(toolHook("PreToolUse", "late", "ls")).Status)

	r.ends(p.work, model.WorkUncertain)
	require.Equal(t, "withdrawn", r.Approval(asked).State)
	for i, next := range queued {
		next.started().finish(strconv.Itoa(i))
		require.Equal(t, strconv.Itoa(i), r.boss.Answer(next.work))
	}
	require.Equal(t, []int{1, 1, 1}, []int{p.runs(), queued[0].runs(), queued[1].runs()})
	require.Len(t, r.Audit("--verb", "session.work", "--outcome", "unknown"), 1)
}

func sessionTerminated(t *testing.T, size approvalSize) {
	r := startSessionRig(t, size, "")
	session, p := r.openPuppet(shSpec)
	queued := r.sendPuppet(r.boss, session.Session)
	if r.apart {
		require.NoError(t, r.worker.Signal(syscall.SIGTERM))
		testkit.Receive(t, "the worker's end", r.worker.Exited())
	}
	require.Zero(t, r.Terminate())
	require.True(t, p.gone())
	require.Zero(t, queued.runs())

	r.boot()
	r.redial()
	require.Equal(t, "Gatehouse was stopped while it ran", r.ends(p.work, model.WorkUncertain).Reason)
	queued.started().finish("")
	r.ends(queued.work, model.WorkSucceeded)
}

func TestManySendsRunOnceAndInOrderAcrossContinueAsNew(t *testing.T) {
	t.Parallel()
	r := startSessionRig(t, approvalOneMachine, "limits: {calls_per_second: 0}\n")
	session, order := r.boss.OpenSession(shSpec).Session, filepath.Join(t.TempDir(), "order")
	var want []string
	var last string
	for i := range 500 {
		// The directory is a lock, which a second work at the same time would find taken.
		last = r.boss.SendWork(session, fmt.Sprintf("mkdir %[1]s.lock && echo %[2]d >>%[1]s && rmdir %[1]s.lock", order, i))
		if want = append(want, strconv.Itoa(i)); i%50 == 49 {
			r.boss.Answer(last)
		}
	}
	ran, err := os.ReadFile(order)
	require.NoError(t, err)
	require.Equal(t, want, strings.Fields(string(ran)))
}

func TestSessionsGoOnWhenTemporalsFileIsDeleted(t *testing.T) {
	t.Parallel()
	r := startSessionRig(t, approvalOneMachine, "")
	session, p := r.openPuppet(shSpec)
	queued := r.boss.SendWork(session.Session, "echo after")
	r.crash()
	for _, file := range approvalEmbedded(r.Data).files(t) {
		require.NoError(t, os.Remove(file))
	}
	r.boot()
	r.redial()
	r.ends(p.work, model.WorkUncertain)
	require.Equal(t, "after", r.boss.Answer(queued))
}
