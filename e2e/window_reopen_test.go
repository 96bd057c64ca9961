//go:build tools && linux

package e2e

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/testkit/scripted"
	"github.com/gatehouse/gatehouse/model"
)

func TestAWindowOpensAgainForChangedSettingsAndAfterItsHarnessDies(t *testing.T) {
	peerTest(t, func(t *testing.T) {
		r := newClaudeRig(t)
		sandboxed := "engines:\n" + r.engine("coder", "provisioning: full, permissions: sandboxed")
		r.serve(sandboxed)
		session := r.openWindow("coder")
		r.boss.Answer(r.send(session, "The word is plover.", scripted.Say("1")))

		first := r.harnessOf(session)
		r.Reload(r.settings(sandboxed + "people: {ada: {role: member}}\n"))
		r.boss.Answer(r.send(session, "Second.", scripted.Say("2")))
		require.Equal(t, first, r.harnessOf(session), "other settings leave it alone")

		asking := strings.NewReplacer("sandboxed", "ask", ", GREETING: ahoy", "").Replace(sandboxed)
		r.Reload(r.settings(asking))
		work := r.send(session, "Third.", claudeShell(`echo "[$GREETING]" >greeting`), scripted.Say("3"))
		r.MustRun("approvals", "approve", r.boss.AwaitWork(work, api.WorkBlocked).Approvals[0])
		r.boss.Answer(work)
		greeting, err := os.ReadFile(filepath.Join(r.root, "greeting"))
		require.NoError(t, err)
		require.Equal(t, "[]\n", string(greeting))

		pid, err := strconv.Atoi(r.harnessOf(session))
		require.NoError(t, err)
		require.NoError(t, syscall.Kill(pid, syscall.SIGKILL))
		require.Equal(t, "4", r.boss.Answer(r.send(session, "Fourth.", scripted.Say("4"))))
		require.Contains(t, r.model.Finished().Body.Get("messages").Raw, "The word is plover")

		r.Reload(r.settings("engines:\n" + r.engine("coder", "command: [sh, -c, 'echo broken; exit 1']")))
		require.Contains(t, r.ends(r.send(session, "Fifth."), model.WorkFailed).Reason, "broken")
	})
}
