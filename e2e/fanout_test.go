//go:build tools && linux

package e2e

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/harness"
	"github.com/gatehouse/gatehouse/internal/testkit/scripted"
	"github.com/gatehouse/gatehouse/model"
)

var fanoutBirds = []string{"heron", "egret", "stork"}

func TestClaudeCodeFansOutToThreeCodexSessions(t *testing.T) {
	peerTest(t, func(t *testing.T) {
		claude, coders := harness.NewClaude(t), fanoutCoders(t)
		r := newCodexRig(t, fmt.Sprintf(`
  lead: {driver: claude-code, profile: boss, env: {ANTHROPIC_BASE_URL: %q, ANTHROPIC_API_KEY: dummy, HOME: %q, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1"}}
  coder: {driver: codex, provisioning: full, permissions: sandboxed, roots: [ROOT], env: {OPENAI_BASE_URL: %q, OPENAI_API_KEY: dummy-coders-key}}`,
			claude.Model.URL, claude.Home, coders.URL+"/v1"))
		putOnPath(t, r.Gateway, "claude", claude.Command().Path)
		git := testkit.Repository(t, r.root)
		r = r.start()

		for _, bird := range fanoutBirds {
			claude.Model.Then(claude.Call("session_run", fmt.Sprintf(`{"spec":{"definition":"coder","worktree":true},"input":"Add the %[1]s.","operation_key":%[1]q}`, bird)))
		}
		claude.Model.Then(fanoutJoin(claude.Model))
		lead := r.boss.OpenSession(`{"definition":"lead"}`)
		report := r.boss.Answer(r.boss.SendWork(lead.Session, "Have three birds added."))

		lines := strings.Split(report, "\n")
		require.Equal(t, "succeeded", lines[0], report)
		threads := []string{lead.Thread}
		for i, work := range fanoutWorks(claude.Model.Finished()) {
			bird, changes := fanoutBirds[i], r.boss.Work(work).Worktree
			require.Equal(t, fmt.Sprintf("Added the %s. %s: %s", bird, changes.Branch, changes.Summary), lines[i+1])
			require.Equal(t, []model.ChangedFile{{Path: "README", Added: 1}}, changes.Files)
			require.Equal(t, "read me\n"+bird+"\n", r.read(filepath.Join(changes.Path, "README")))
			require.Equal(t, changes.Branch, git("-C", changes.Path, "branch", "--show-current"))
			session := r.boss.Session(r.boss.Work(work).Session)
			require.Equal(t, lead.Session, session.Parent)
			require.Equal(t, []string{"Bash ok"}, r.leanLog(session))
			threads = append(threads, session.Thread)
		}
		require.Len(t, threads, 4)
		require.Empty(t, git("status", "--porcelain"), "the repository's own checkout")
		require.Equal(t, "Bearer dummy-coders-key", coders.Finished().Header.Get("Authorization"))
		requireOneTree(r, threads)

		claude.Model.Then(scripted.Say("Three."))
		require.Equal(t, "Three.", r.boss.Answer(r.boss.SendWork(lead.Session, "How many were there?")))
		second := claude.Model.Finished()
		require.Contains(t, second.Body.Get("messages.0").Raw, "Have three birds added.")
		require.Len(t, fanoutWorks(second), 3, "the first turn's tool results")
	})
}

// fanoutCoders is one model for all three, which answers none until each has asked.
func fanoutCoders(t *testing.T) *scripted.Model {
	var asking sync.WaitGroup
	asking.Add(len(fanoutBirds))
	allAsked := make(chan struct{})
	go func() {
		asking.Wait()
		close(allAsked)
	}()
	step := func(request scripted.Request) scripted.Action {
		bird := regexp.MustCompile(`Add the (\w+)\.`).FindStringSubmatch(codexPrompt(request))[1]
		if len(request.Results) > 0 {
			return scripted.Action{Text: "Added the " + bird + "."}
		}
		asking.Done()
		select {
		case <-allAsked:
		case <-t.Context().Done():
		}
		return codexShell("echo " + bird + " >>README")(request)
	}
	return scripted.Responses(t, slices.Repeat([]scripted.Step{step}, 2*len(fanoutBirds))...)
}

// fanoutWorks are those whose receipts the lead was given.
func fanoutWorks(request scripted.Request) (works []string) {
	for _, result := range request.Results {
		if work := gjson.Get(result.Text, "work"); work.Exists() {
			works = append(works, work.Str)
		}
	}
	return works
}

// fanoutJoin joins until there is a verdict, and then reports what the join said.
func fanoutJoin(lead *scripted.Model) scripted.Step {
	return func(request scripted.Request) scripted.Action {
		last := request.Results[len(request.Results)-1]
		joined := gjson.Parse(last.Text)
		if verdict := joined.Get("verdict").Str; !last.IsError && (verdict == "" || verdict == "pending") {
			lead.Then(fanoutJoin(lead))
			works, _ := json.Marshal(fanoutWorks(request)) // strings always encode
			return scripted.Action{Tool: "mcp__gatehouse__session_join", Input: fmt.Sprintf(`{"works":%s,"policy":"all_success"}`, works)}
		}
		report := cmp.Or(joined.Get("verdict").Str, last.Text)
		for _, work := range joined.Get("works").Array() {
			report += fmt.Sprintf("\n%s%s %s: %s", work.Get("text"), work.Get("reason"), work.Get("worktree.branch"), work.Get("worktree.summary"))
		}
		return scripted.Action{Text: report}
	}
}

// requireOneTree asks for the tree of one leaf, which has to hold all that the sessions did, under the call that sent the lead its work.
func requireOneTree(r *codexRig, threads []string) {
	t, leaf := r.t, r.Audit("--verb", "harness.Bash")[0]
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, r.URL+"/api/v1/executions/"+leaf.ID, nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+r.Token("--kind", "person", "--person", "owner").Token)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	var tree struct{ Entries []gateway.AuditEntry }
	require.NoError(t, json.NewDecoder(response.Body).Decode(&tree))

	entries := map[string]gateway.AuditEntry{}
	for _, entry := range tree.Entries {
		entries[entry.ID] = entry
	}
	for _, thread := range threads {
		for _, entry := range r.Audit("--thread", thread) {
			require.Contains(t, entries, entry.ID, entry.Verb)
		}
	}
	paths := map[string]int{}
	for _, entry := range entries {
		path := entry.Verb
		for ; entry.Parent != ""; entry = entries[entry.Parent] {
			path = entries[entry.Parent].Verb + " > " + path
		}
		require.Equal(t, r.Audit("--verb", "session.send")[0].ID, entry.ID, "the root of %s", path)
		paths[path]++
	}
	require.Equal(t, 3, paths["session.send > session.work > session.run > session.work > harness.Bash"], paths)
}
