package e2e

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/verb"
)

func TestSigningIn(t *testing.T) {
	t.Parallel()
	r := startAdminRig(t)
	r.run("a link works once", signInOnce)
	r.run("of many who open a link at once, one gets in", signInRace)
	r.run("a link expires, and can be revoked", signInLinkEnds)
	r.run("only an admin makes a link for another", signInForAnother)
	r.run("the key decides, via the console", signInDecides)
	r.run("signing out, revoking and signing in anew end it", signInEnds)
	r.run("a member's sign-in ends with the token that made it", signInEndsWithItsMaker)
	r.run("someone who is blocked is out", signInBlocked)
}

func (r *adminRig) requireSpent(link string) {
	r.t.Helper()
	answer := r.stranger.do(signInCall(link))
	answer.fails(http.StatusUnauthorized, verb.AuthorityLost)
	require.Empty(r.t, answer.cookies)
}

// signInReplacing opens a link in a browser that has a key already.
func (r *adminRig) signInReplacing(key string, link api.SignInLink) adminClient {
	r.t.Helper()
	_, code, _ := strings.Cut(link.URL, "#")
	answer := r.stranger.do(adminCall{operation: "signIn", body: api.NewSignIn{Code: code, Replaces: key}})
	return r.stranger.bearing(adminOK[api.SignIn](answer).Key)
}

func (s adminSignIn) requireEnded() {
	s.withKey.t.Helper()
	s.withKey.me().fails(http.StatusUnauthorized, verb.AuthorityLost)
	s.withCookie.open("/").is(http.StatusUnauthorized)
}

func signInOnce(t *testing.T, r *adminRig) {
	link := strings.TrimSuffix(r.MustRun("console", "--print").Stdout, "\n")
	page, code, _ := strings.Cut(link, "#")
	require.Equal(t, "https://gate.example.com/sign-in", page)
	r.stranger.open("/sign-in").is(http.StatusOK)

	browser := r.signIn(link)
	require.Equal(t, "owner", adminOK[api.Me](browser.withCookie.me()).Person)
	require.True(t, browser.cookie.HttpOnly)
	require.Equal(t, http.SameSiteLaxMode, browser.cookie.SameSite)
	r.requireSpent(link)
	browser.withKey.me().is(http.StatusOK)

	require.Len(t, r.Audit("--verb", "console.sign_in", "--person", "owner"), 1)
	for _, secret := range []string{code, browser.key, browser.cookie.Value} {
		require.Empty(t, dataFilesWith(t, r.Gateway, secret))
		require.NotContains(t, r.Log(), secret)
	}
	overTLS := r.stranger.with("Origin", "https://gate.example.com").do(signInCall(r.owner.link("").URL)).is(http.StatusOK)
	require.True(t, overTLS.cookies[0].Secure)
}

func signInRace(t *testing.T, r *adminRig) {
	call, statuses := signInCall(r.owner.link("").URL), make([]int, 16)
	start := make(chan struct{})
	var opening sync.WaitGroup
	for i := range statuses {
		request := r.stranger.request(call)
		opening.Go(func() {
			<-start
			if response, err := http.DefaultClient.Do(request); assert.NoError(t, err) {
				defer response.Body.Close()
				statuses[i] = response.StatusCode
			}
		})
	}
	close(start)
	opening.Wait()
	slices.Sort(statuses)
	require.Equal(t, append([]int{http.StatusOK}, slices.Repeat([]int{http.StatusUnauthorized}, 15)...), statuses)
}

func signInLinkEnds(t *testing.T, r *adminRig) {
	brief := gateway.JSON[api.SignInLink](r.Gateway, "console", "--ttl", "50ms")
	testkit.Await(t, "the link's expiry", func() bool { return time.Now().After(brief.ExpiresAt) })
	r.requireSpent(brief.URL)

	link := gateway.JSON[api.SignInLink](r.Gateway, "console")
	require.WithinDuration(t, time.Now().Add(15*time.Minute), link.ExpiresAt, time.Minute)
	r.MustRun("token", "revoke", link.ID)
	r.requireSpent(link.URL)

	requireExitSaying(t, r.Run("console", "--print", "--ttl", "8d"), 1, "7d")
}

func signInForAnother(t *testing.T, r *adminRig) {
	admin, member := r.Token("--kind", "person", "--person", "ada"), r.Token("--kind", "person", "--person", "lead")
	for person, maker := range map[string]gateway.Token{"sam": admin, "lead": member} {
		output := r.runAs(maker, "console", "--person", person, "--json")
		var link api.SignInLink
		require.NoError(t, json.Unmarshal([]byte(output.Stdout), &link), "%s", output)
		me := adminOK[api.Me](r.signIn(link.URL).withKey.me())
		require.Equal(t, []string{person, person, "member"}, []string{link.Person, me.Person, me.Role})
	}
	before := r.state()
	requireExitSaying(t, r.runAs(member, "console", "--person", "sam"), 1, "only an admin")
	requireExitSaying(t, r.runAs(admin, "console", "--person", "owner"), 1, "only an operator")
	requireExitSaying(t, r.runAs(admin, "token", "create", "--kind", "person", "--person", "owner"), 1, "only an operator")
	requireExitSaying(t, r.runAs(admin, "console", "--person", "nobody"), 1, "unknown person")
	require.Equal(t, before, r.state())
}

func signInDecides(t *testing.T, r *adminRig) {
	agent, browser := r.agent("--person", "sam", "--profile", "led"), r.signIn(r.owner.link("lead").URL)
	id, other := agent.hold("shop_refund", agent.order), agent.hold("shop_refund", agent.with(`"more":1`))
	decide := func(operation, digest string) adminAnswer {
		return browser.withKey.with(api.ViaHeader, "cli").do(adminCall{operation: operation, id: id, body: api.Decision{Digest: digest}})
	}
	for _, operation := range []string{"approve", "deny"} {
		require.Equal(t, "digest", decide(operation, "").fails(http.StatusBadRequest, verb.InvalidArguments).Field)
		require.Equal(t, "digest", decide(operation, r.owner.approval(other).Digest).fails(http.StatusConflict, verb.Conflict).Field)
	}
	shown := browser.withCookie.approval(id)
	require.Equal(t, "pending", shown.State)

	decide("approve", shown.Digest).is(http.StatusOK)
	agent.ends(id, "applied")
	require.Len(t, agent.sent(), 1)
	decided := r.owner.approval(id)
	require.Equal(t, []string{"lead", "console"}, []string{decided.DecidedBy, decided.DecidedVia})
	decide("deny", shown.Digest).fails(http.StatusConflict, verb.Conflict)
}

func signInEnds(t *testing.T, r *adminRig) {
	link := r.owner.link("sam")
	revoked, leaving, replaced := r.signIn(link.URL), r.signIn(r.owner.link("sam").URL), r.signIn(r.owner.link("sam").URL)
	for _, browser := range []adminSignIn{revoked, leaving, replaced} {
		browser.withCookie.open("/").is(http.StatusOK)
	}

	r.MustRun("token", "revoke", link.ID)
	revoked.requireEnded()

	cleared := leaving.withKey.do(adminCall{operation: "signOut"}).is(http.StatusOK).cookies[0]
	require.Equal(t, leaving.cookie.Name, cleared.Name)
	require.True(t, cleared.Expires.Before(time.Now()))
	leaving.requireEnded()
	r.owner.do(adminCall{operation: "signOut"}).fails(http.StatusConflict, verb.Conflict)

	r.signInReplacing(replaced.cookie.Value, r.owner.link("kim"))
	replaced.withKey.me().is(http.StatusOK)
	r.signInReplacing(replaced.key, r.owner.link("kim"))
	replaced.requireEnded()
}

func signInEndsWithItsMaker(t *testing.T, r *adminRig) {
	token := r.Token("--kind", "person", "--person", "sam", "--ttl", "1h")
	first := r.signIn(r.stranger.bearing(token.Token).link("").URL)
	second, unopened := r.signIn(first.withKey.link("").URL), first.withKey.link("")
	require.WithinDuration(t, token.ExpiresAt, second.cookie.Expires, time.Second)

	// A new sign-in ends the one that it replaces, unless it descends from it.
	r.signInReplacing(second.key, second.withKey.link("")).me().is(http.StatusOK)
	r.signInReplacing(first.key, second.withKey.link("")).me().is(http.StatusOK)
	unrelated := r.signIn(r.owner.link("kim").URL)
	r.signInReplacing(unrelated.key, first.withKey.link(""))
	unrelated.requireEnded()

	r.MustRun("token", "revoke", token.ID)
	first.requireEnded()
	second.requireEnded()
	r.requireSpent(unopened.URL)
}

func signInBlocked(t *testing.T, r *adminRig) {
	scene, browser := r.scene(), r.signIn(r.owner.link("lead").URL)
	browser.withCookie.open("/").is(http.StatusOK)
	events := browser.withCookie.follow()
	events.next()

	r.reload(strings.Replace(r.settings, "lead: {role: member}", "lead: {role: blocked}", 1))
	events.requireEnd()
	before := r.state()
	for _, page := range scene.pages {
		browser.withCookie.open(page).is(http.StatusForbidden).lacks(scene.private...)
	}
	for _, call := range scene.calls {
		if !slices.Contains([]string{"showMe", "showStatus", "describeAPI", "signIn", "signOut"}, call.operation) {
			browser.withKey.do(call).fails(http.StatusForbidden, verb.RoleDenied)
		}
	}
	require.Equal(t, before, r.state())
	browser.withKey.do(adminCall{operation: "signOut"}).is(http.StatusOK)
}
