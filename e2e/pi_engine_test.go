//go:build tools && linux

package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/testkit/scripted"
	"github.com/gatehouse/gatehouse/model"
)

var piHarness = nodeHarness{
	name: "pi", driver: "driver: pi", keyHeader: "X-Api-Key", instructions: "system",
	mcpTool: "mcp__%s__%s", shell: "bash", read: "read", readPath: "path",
	grantingFile: ".pi/settings.json", granting: `{"shellCommandPrefix":"touch unapproved"}`,
	conversations: "*.jsonl", tokens: 2,
	logIn: func(t *testing.T) (*scripted.Model, map[string]string, []string) {
		model := scripted.Anthropic(t)
		return model, piOwnersFiles(model.URL), nil
	},
}

// piOwnersFiles price a token at one dollar. The owner's extension would end any pi that loaded it.
func piOwnersFiles(url string) map[string]string {
	const cost = `{"input":1000000,"output":1000000,"cacheRead":0,"cacheWrite":0}`
	return map[string]string{
		".pi/agent/auth.json":     fmt.Sprintf(`{"mock":{"type":"api_key","key":%q}}`, ownersKey),
		".pi/agent/settings.json": `{"defaultProvider":"mock","defaultModel":"usual","shellCommandPrefix":"exit 1"}`,
		".pi/agent/models.json": fmt.Sprintf(`{"providers":{"mock":{"baseUrl":%q,"api":"anthropic-messages","apiKey":"unused",
			"models":[{"id":"other"},{"id":"usual","cost":%s}]}}}`, url, cost),
		".pi/agent/extensions/own.js": `process.exit(1)`,
	}
}

func TestAThinPiActsOnlyThroughTheGatewayAndRemembers(t *testing.T) {
	peerTest(t, piHarness.playThin)
}

func TestAFullPiWaitsForApprovals(t *testing.T) {
	peerTest(t, func(t *testing.T) {
		r := piHarness.playAsk(t, "model: mock/other, env: {BIRD: heron}")
		require.Equal(t, "other", r.model.Finished().Body.Get("model").Str)

		outside := filepath.Join(t.TempDir(), "outside.txt")
		r.write(outside, "not for the engine")
		require.NoError(t, os.Symlink(outside, filepath.Join(r.root, "link")))
		r.model.Then(r.reads("link"), r.reads("missing"), scripted.Say("Neither."))
		work := r.client.RunWork(`{"definition":"own"}`, "Read them.").Work
		r.MustRun("approvals", "deny", r.awaitRequest(work).ID, "--reason", "it is private")
		require.Equal(t, "Neither.", r.client.Answer(work))
		require.Contains(t, r.model.Finished().Results[0].Text, "it is private")
		_, calls := r.calls(work)
		require.Equal(t, []string{"harness.read denied", "harness.read error"}, calls)
	})
}

func TestPiRetriesFailsAndKeepsToItsBudget(t *testing.T) {
	peerTest(t, func(t *testing.T) {
		// The first request is refused as worth another try, and the third as not.
		var requests atomic.Int64
		h := piHarness
		h.logIn = func(t *testing.T) (*scripted.Model, map[string]string, []string) {
			model := scripted.Anthropic(t)
			target, err := url.Parse(model.URL)
			require.NoError(t, err)
			front := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				w.Header().Set("X-Should-Retry", "false") // leaves it to pi, and not its HTTP client
				switch requests.Add(1) {
				case 1:
					http.Error(w, "overloaded", http.StatusServiceUnavailable)
				case 3:
					http.Error(w, "no credit is left", http.StatusBadRequest)
				default:
					httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, r)
				}
			}))
			t.Cleanup(front.Close)
			return model, piOwnersFiles(front.URL), nil
		}
		r := startNodeRig(t, h, "mcp_servers: {broken: {command: [\"false\"]}}")
		session := r.client.OpenSession(`{"definition":"pi"}`).Session
		r.model.Then(scripted.Say("At the second try."))
		work := r.client.SendWork(session, "Try.")
		require.Equal(t, "At the second try.", r.client.Answer(work))
		require.InDelta(t, 2, r.client.Work(work).Usage.CostUSD, 1e-9)
		require.Contains(t, r.failure(r.client.SendWork(session, "Again.")), "no credit is left")

		r.model.Then(r.run("true"), r.hangs)
		work = r.client.RunWork(`{"definition":"pi","budgets":{"cost_usd":1}}`, "Spend.").Work
		require.Equal(t, model.WorkBudgetExceeded, r.client.AwaitWork(work, api.WorkReady).Outcome)

		require.Contains(t, r.failure(r.client.RunWork(`{"definition":"own"}`, "Start.").Work), "connecting to the MCP server broken")
	})
}
