package gateway

import (
	"encoding/json"
	"strings"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
)

// Run runs a command to its end, whatever its exit code.
func (g *Gateway) Run(args ...string) testkit.Output {
	g.t.Helper()
	return testkit.Run(g.t, g.Command(args...))
}

// MustRun runs a command that has to succeed.
func (g *Gateway) MustRun(args ...string) testkit.Output {
	g.t.Helper()
	output := g.Run(args...)
	require.Zero(g.t, output.ExitCode, "gatehouse %s:\n%s", strings.Join(args, " "), output)
	return output
}

// JSON runs a command that has to succeed, with --json, and decodes its report.
func JSON[T any](g *Gateway, args ...string) (report T) {
	g.t.Helper()
	output := g.MustRun(append(args, "--json")...)
	require.NoError(g.t, json.Unmarshal([]byte(output.Stdout), &report), "%s", output)
	return report
}

// Reload replaces the settings and has the server reread them.
func (g *Gateway) Reload(settings string) testkit.Output {
	g.t.Helper()
	g.WriteSettings(settings)
	return g.MustRun("reload")
}

// Status is `status`, of a server that has to be ready.
func (g *Gateway) Status() Status {
	g.t.Helper()
	return JSON[Status](g, "status")
}

// Token is `token create` with these flags.
func (g *Gateway) Token(flags ...string) Token {
	g.t.Helper()
	return JSON[Token](g, append([]string{"token", "create"}, flags...)...)
}

// Client is an initialized raw client with a new token, made with these flags.
func (g *Gateway) Client(tokenFlags ...string) *mcpclient.Raw {
	g.t.Helper()
	return mcpclient.Dial(g.t, g.MCPURL(), g.Token(tokenFlags...).Token)
}

// Verbs is `verbs` with these flags.
func (g *Gateway) Verbs(flags ...string) []Verb {
	g.t.Helper()
	return JSON[[]Verb](g, append([]string{"verbs"}, flags...)...)
}

// AwaitVerbs waits until the default profile has these verbs, since a slow
// upstream joins after the server is ready.
func (g *Gateway) AwaitVerbs(names ...string) {
	g.t.Helper()
	testkit.Await(g.t, "the verbs "+strings.Join(names, ", "), func() bool {
		listed := map[string]bool{}
		for _, verb := range g.Verbs() {
			listed[verb.Name] = true
		}
		for _, name := range names {
			if !listed[name] {
				return false
			}
		}
		return true
	})
}

// Audit is `audit list` with these flags: newest first.
func (g *Gateway) Audit(flags ...string) []AuditEntry {
	g.t.Helper()
	return JSON[[]AuditEntry](g, append([]string{"audit", "list"}, flags...)...)
}

// Approvals is `approvals list` with these flags.
func (g *Gateway) Approvals(flags ...string) []Approval {
	g.t.Helper()
	return JSON[[]Approval](g, append([]string{"approvals", "list"}, flags...)...)
}

// Approval is `approvals show`.
func (g *Gateway) Approval(id string) Approval {
	g.t.Helper()
	return JSON[Approval](g, "approvals", "show", id)
}

// AwaitPending waits for an approval to be pending, which has to be the only one.
func (g *Gateway) AwaitPending() Approval {
	g.t.Helper()
	var pending []Approval
	testkit.Await(g.t, "a pending approval", func() bool {
		pending = g.Approvals("--state", "pending")
		return len(pending) > 0
	})
	require.Len(g.t, pending, 1)
	return pending[0]
}

// AwaitApproval waits for an approval to reach a state.
func (g *Gateway) AwaitApproval(id, state string) (approval Approval) {
	g.t.Helper()
	testkit.Await(g.t, id+" to be "+state, func() bool {
		approval = g.Approval(id)
		return approval.State == state
	})
	return approval
}
