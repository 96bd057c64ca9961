package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/model"
)

// sessionRig is a gateway of either size whose engine sh runs each work's input as a script.
type sessionRig struct {
	*approvalRig
	// root is sh's one root, and boss an agent that may use every engine.
	root string
	boss *mcpclient.Raw
	// bossToken outlasts a restart, which boss's connection doesn't.
	bossToken gateway.Token
}

const sessionSettings = `
people: {ada: {role: member}}
engines:
  sh: {driver: command, command: [sh], roots: [%q], profile: boss, env: {DATABASE: a-credential}}
  cat: {driver: command, command: [cat]}
profiles:
  boss: {verbs: ["*"], approve: [shop.refund], engines: ["*"]}
  reader: {verbs: ["session.*", "@read"], engines: [sh]}
  peer: {verbs: ["session.*", shop.note], approve: [shop.note], engines: [sh], sessions: [sh]}
  onlooker: {verbs: ["session.*"], sessions: [sh]}
`

func startSessionRig(t *testing.T, size approvalSize, moreSettings string) *sessionRig {
	root, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	r := &sessionRig{approvalRig: size(t), root: root}
	r.shop = upstream.New(t, upstream.Read("order", upstream.Echo), upstream.Write("note", upstream.Echo), upstream.Destructive("refund", upstream.Echo))
	r.start(r.shop, r.settings()+moreSettings)
	return r.in(t)
}

func (r *sessionRig) settings() string {
	return approvalShop(r.shop) + fmt.Sprintf(sessionSettings, r.root)
}

// in is the same gateway with a new boss, reporting its failures to t.
func (r *sessionRig) in(t *testing.T) *sessionRig {
	view := &sessionRig{approvalRig: r.approvalRig.in(t), root: r.root}
	view.bossToken = view.Token("--profile", "boss")
	view.redial()
	return view
}

func (r *sessionRig) redial() { r.boss = mcpclient.Dial(r.t, r.MCPURL(), r.bossToken.Token) }

func (r *sessionRig) each(scenarios map[string]func(*testing.T, *sessionRig)) {
	for name, scenario := range scenarios {
		r.t.Run(name, func(t *testing.T) { scenario(t, r.in(t)) })
	}
}

const shSpec = `{"definition":"sh"}`

// ends waits for a work, which has to end with outcome.
func (r *sessionRig) ends(work string, outcome model.WorkOutcome) api.Work {
	r.t.Helper()
	ended := r.boss.AwaitWork(work, api.WorkReady)
	require.Equal(r.t, outcome, ended.Outcome, ended.Reason)
	return ended
}

func (r *sessionRig) awaitClosed(session string) {
	r.t.Helper()
	testkit.Await(r.t, "the session to close", func() bool { return r.boss.Session(session).State == model.SessionClosed })
}

// toolRows are the lean log of a session, oldest first.
func (r *sessionRig) toolRows(session api.Session) []gateway.AuditEntry {
	r.t.Helper()
	rows := slices.DeleteFunc(r.Audit("--thread", session.Thread), func(row gateway.AuditEntry) bool { return !strings.HasPrefix(row.Verb, "harness.") })
	slices.Reverse(rows)
	return rows
}

// puppet is a work whose script hands its tokens to the test, which then acts
// as its engine. It starts a child, and runs until it is given its answer.
type puppet struct {
	*mcpclient.Raw
	r                   *sessionRig
	work, dir           string
	token, hookToken    string
	scriptPID, childPID int
}

const puppetScript = `cd '%s'; echo >>runs; sleep 600 & echo "$GATEHOUSE_TOKEN $GATEHOUSE_HOOK_TOKEN $$ $!" >new; mv new ready; cat answer`

// sendPuppet returns before the work starts.
func (r *sessionRig) sendPuppet(sender *mcpclient.Raw, session string) *puppet {
	r.t.Helper()
	p := &puppet{r: r, dir: r.t.TempDir()}
	require.NoError(r.t, syscall.Mkfifo(filepath.Join(p.dir, "answer"), 0o600))
	p.work = sender.SendWork(session, fmt.Sprintf(puppetScript, p.dir))
	return p
}

// openPuppet opens a session as boss, and returns once its first work runs.
func (r *sessionRig) openPuppet(spec string) (api.Session, *puppet) {
	r.t.Helper()
	session := r.boss.OpenSession(spec)
	return session, r.sendPuppet(r.boss, session.Session).started()
}

func (p *puppet) started() *puppet {
	t := p.r.t
	t.Helper()
	var ready []byte
	testkit.Await(t, "the work to start", func() (found bool) {
		var err error
		ready, err = os.ReadFile(filepath.Join(p.dir, "ready"))
		return err == nil
	})
	_, err := fmt.Sscan(string(ready), &p.token, &p.hookToken, &p.scriptPID, &p.childPID)
	require.NoError(t, err)
	p.Raw = mcpclient.Dial(t, p.r.MCPURL(), p.token)
	return p
}

// runs is how often the script has started.
func (p *puppet) runs() int {
	lines, _ := os.ReadFile(filepath.Join(p.dir, "runs")) // absent if it never has
	return len(lines)
}

func (p *puppet) finish(answer string) {
	p.r.t.Helper()
	require.NoError(p.r.t, os.WriteFile(filepath.Join(p.dir, "answer"), []byte(answer), 0o600))
}

func (p *puppet) gone() bool {
	return syscall.Kill(p.scriptPID, 0) != nil && syscall.Kill(p.childPID, 0) != nil
}

func (p *puppet) hooks() *mcpclient.Raw {
	return mcpclient.NewRaw(p.r.t, p.r.URL+"/hooks", p.hookToken)
}

// hook posts a payload, and returns the reply, which has to be a 200's.
func (p *puppet) hook(payload string) gjson.Result {
	p.r.t.Helper()
	reply := p.hooks().Post(payload)
	require.Equal(p.r.t, http.StatusOK, reply.Status, "%s", reply)
	return gjson.ParseBytes(reply.Body)
}
