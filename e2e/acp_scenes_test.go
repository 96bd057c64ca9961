//go:build tools && linux

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/client"
	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/scripted"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/model"
)

// playThin runs the engine that needs no settings, for three turns.
func (h nodeHarness) playThin(t *testing.T) {
	const recap = "This is the conversation so far"
	r := startNodeRig(t, h, "")
	session, marker := r.client.OpenSession(fmt.Sprintf(`{"definition":%q}`, h.name)), filepath.Join(r.root, "marker")

	r.model.Then(
		scripted.Call(r.tool("gatehouse", "thread_message"), `{"text":"a note","operation_key":"k"}`),
		scripted.Call(r.tool("gatehouse", "session_get"), `{"session":"ses_none"}`),
		r.run("touch "+marker),
		scripted.Say("The heron is noted."),
	)
	first := r.client.SendWork(session.Session, "/help me remember the heron")
	require.Equal(t, "The heron is noted.", r.client.Answer(first))
	asked := r.model.Finished()
	require.Equal(t, ownersKey, asked.Header.Get(h.keyHeader))
	require.Contains(t, asked.Body.Raw, "/help me remember the heron")
	require.Contains(t, asked.Tools, r.tool("gatehouse", "thread_message"))
	for _, tool := range asked.Tools {
		require.True(t, strings.HasPrefix(tool, r.tool("gatehouse", "")), "a thin engine has the tool %s", tool)
	}
	require.Equal(t, []bool{false, true, true}, []bool{asked.Results[0].IsError, asked.Results[1].IsError, asked.Results[2].IsError}, asked.Results)
	require.Contains(t, asked.Results[1].Text, "not_found")
	require.Contains(t, asked.Results[2].Text, "not found")
	require.NoFileExists(t, marker)
	entries, calls := r.calls(first)
	require.Equal(t, "thread.message ok", calls[0])
	require.Equal(t, session.Thread, entries[0].Thread)
	require.Equal(t, 4*h.tokens, r.client.Work(first).Usage.Tokens)
	require.Empty(t, r.commandLines(), "processes of an idle session")

	r.model.Then(scripted.Say("It was a heron."))
	second := r.client.SendWork(session.Session, "What was it?")
	require.Equal(t, "It was a heron.", r.client.Answer(second))
	asked = r.model.Finished()
	require.Contains(t, asked.Body.Raw, "remember the heron")
	require.Contains(t, asked.Body.Raw, "The heron is noted.")
	require.NotContains(t, asked.Body.Raw, recap)
	require.Equal(t, h.tokens, r.client.Work(second).Usage.Tokens)
	_, calls = r.calls(second)
	require.Empty(t, calls, "the first turn's calls are not recorded again")

	stored, err := filepath.Glob(filepath.Join(r.Data, "sessions", session.Session, "state", h.conversations))
	require.NoError(t, err)
	require.NotEmpty(t, stored)
	for _, file := range stored {
		require.NoError(t, os.Remove(file))
	}
	r.model.Then(scripted.Say("Still a heron."))
	require.Equal(t, "Still a heron.", r.client.Answer(r.client.SendWork(session.Session, "And now?")))
	require.Contains(t, r.model.Finished().Body.Raw, recap)
	require.Contains(t, r.model.Finished().Body.Raw, "It was a heron.")
}

// playAsk runs a full engine whose requests a person decides. Its settings must choose a model, and log it in.
func (h nodeHarness) playAsk(t *testing.T, modelAndEnv string) *nodeRig {
	const secret = `pa$word${HOME}`
	own := upstream.New(t, upstream.Read("echo", upstream.Echo))
	r := startNodeRig(t, h, modelAndEnv+fmt.Sprintf(`, persona: Speak like a ferryman., mcp_servers: {near: %s, far: {url: %q, headers: {X-Key: "${SECRET}"}}}`,
		own.OverStdio(), own.URL), "SECRET="+secret)
	session := r.client.OpenSession(`{"definition":"own"}`).Session
	r.write(filepath.Join(r.root, "note.txt"), "one leg")

	r.model.Then(
		r.run("echo $BIRD | tee approved"), r.run("touch denied"), r.run("ls"), r.reads("note.txt"),
		scripted.Call(r.tool("near", "echo"), `{"word":"stdio"}`), scripted.Call(r.tool("far", "echo"), `{"word":"http"}`),
		scripted.Call(r.tool("gatehouse", "capabilities"), `{}`), scripted.Say("Done."),
	)
	work := r.client.SendWork(session, "Do the work.")
	request := r.awaitRequest(work)
	require.Equal(t, []string{"permission", "harness." + h.shell}, []string{request.Kind, request.Verb})
	require.Contains(t, string(request.Proposal), "echo $BIRD | tee approved")
	require.NoFileExists(t, filepath.Join(r.root, "approved"))
	r.approve(request)
	r.MustRun("approvals", "deny", r.awaitRequest(work).ID)
	for _, shown := range []string{`"ls"`, "stdio", "http"} {
		request := r.awaitRequest(work)
		require.Contains(t, string(request.Proposal), shown)
		r.approve(request)
	}
	require.Equal(t, "Done.", r.client.Answer(work))

	asked := r.model.Finished()
	require.Contains(t, asked.Body.Get(h.instructions).Raw, "Speak like a ferryman.")
	require.True(t, asked.Results[1].IsError)
	for i, want := range map[int]string{0: "heron", 2: "approved", 3: "one leg", 4: "stdio", 5: "http"} {
		require.Contains(t, asked.Results[i].Text, want)
	}
	require.NoFileExists(t, filepath.Join(r.root, "denied"))
	require.Equal(t, secret, own.Calls("echo")[1].Header.Get("X-Key"))
	entries, calls := r.calls(work)
	shell := "harness." + h.shell
	require.Equal(t, []string{
		shell + " ok", shell + " denied", shell + " ok", "harness." + h.read + " ok",
		"harness." + r.tool("near", "echo") + " ok", "harness." + r.tool("far", "echo") + " ok", "capabilities ok",
	}, calls)
	require.Equal(t, request.ID, entries[0].ApprovalID)
	require.Positive(t, entries[0].ResultBytes)
	require.NotContains(t, string(entries[0].Args), "BIRD")

	r.cancelInACommand(session)

	r.write(filepath.Join(r.root, h.grantingFile), h.granting)
	require.Contains(t, r.failure(r.client.SendWork(session, "Go on.")), h.grantingFile)
	require.NoError(t, os.Remove(filepath.Join(r.root, h.grantingFile)))
	return r
}

// cancelInACommand cancels a work whose command has a child in a session of its own.
func (r *nodeRig) cancelInACommand(session string) {
	t := r.t
	r.model.Then(r.run("setsid sleep 987 & sleep 986"))
	work := r.client.SendWork(session, "Wait.")
	r.approve(r.awaitRequest(work))
	var running []string
	testkit.Await(t, "the command", func() bool {
		running = r.commandLines()
		return slices.Contains(running, "sleep 987 ") && slices.Contains(running, "sleep 986 ")
	})
	credentials, err := client.ReadCredentials(filepath.Join(r.Data, "sessions", session, "credentials.json"))
	require.NoError(t, err)
	all := strings.Join(running, "\n")
	require.Contains(t, all, " mcp --credentials ")
	for _, secret := range []string{credentials.Token, credentials.HookToken, ownersKey, "pa$word"} {
		require.NotContains(t, all, secret)
	}
	r.model.MayOverrun(func() {
		r.client.CallOnce("session_cancel", fmt.Sprintf(`{"work":%q}`, work)).OK()
		require.Equal(t, model.WorkCancelled, r.client.AwaitWork(work, api.WorkReady).Outcome)
	})
	require.Empty(t, r.commandLines())
}
