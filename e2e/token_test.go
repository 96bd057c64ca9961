package e2e

import (
	"encoding/base64"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
)

// tokenRow is a row of `token list`.
type tokenRow struct {
	gateway.Token
	State        string   `json:"state"`
	ProfileGrown bool     `json:"profile_grown"`
	Gains        []string `json:"gains"`
}

func tokenRowOf(t *testing.T, g *gateway.Gateway, id string) tokenRow {
	t.Helper()
	rows := gateway.JSON[[]tokenRow](g.For(t), "token", "list")
	i := slices.IndexFunc(rows, func(row tokenRow) bool { return row.ID == id })
	require.NotEqual(t, -1, i, "%s is not listed", id)
	return rows[i]
}

func TestATokensLife(t *testing.T) {
	t.Parallel()
	g := gateway.Start(t, "people: {ada: {role: member}}\n")

	t.Run("it is 32 random bytes, shown once and stored nowhere", func(t *testing.T) {
		g := g.For(t)
		agent, person := g.Token(), g.Token("--kind", "person", "--person", "owner")
		mcpclient.Dial(t, g.MCPURL(), agent.Token).Call("capabilities", `{}`).OK()
		require.Equal(t, http.StatusOK, getRoute(t, g.URL+"/api/v1/status", person.Token).Status)
		require.Equal(t, http.StatusUnauthorized, getRoute(t, g.MCPURL(), person.Token).Status)
		shown := g.MustRun("token", "list", "--json").Stdout + g.MustRun("audit", "list", "--json").Stdout +
			g.MustRun("token", "refresh", agent.ID, "--json").Stdout + g.Log()

		require.NotEqual(t, agent.Token, person.Token)
		for _, token := range []gateway.Token{agent, person} {
			secret := strings.TrimPrefix(token.Token, "gth_")
			random, err := base64.RawURLEncoding.DecodeString(secret)
			require.NoError(t, err)
			require.Len(t, random, 32)
			require.Contains(t, shown, token.ID)
			require.NotContains(t, shown, secret)
			require.NotEmpty(t, dataFilesWith(t, g, token.ID))
			require.Empty(t, dataFilesWith(t, g, secret))
			require.Empty(t, dataFilesWith(t, g, string(random)))
		}
	})
	t.Run("it lasts 30 days, or its ttl", func(t *testing.T) {
		for life, flags := range map[time.Duration][]string{30 * 24 * time.Hour: nil, 12 * time.Hour: {"--ttl", "12h"}} {
			before := time.Now().Truncate(time.Second)
			token := g.For(t).Token(flags...)
			require.WithinRange(t, token.ExpiresAt.Add(-life), before, time.Now())
		}
	})
	t.Run("it stops at its expiry, however much it is used", func(t *testing.T) {
		token := g.For(t).Token("--ttl", "2s")
		client := mcpclient.NewRaw(t, g.MCPURL(), token.Token)
		testkit.Await(t, "the expiry", func() bool {
			expired := time.Now().After(token.ExpiresAt)
			status := client.Request("ping", `{}`).Status
			require.False(t, expired && status != http.StatusUnauthorized, "HTTP %d after the expiry", status)
			return expired
		})
		require.Equal(t, "expired", tokenRowOf(t, g, token.ID).State)
	})
	t.Run("revoking holds from the next call, for that token alone and for good", func(t *testing.T) {
		g := g.For(t)
		token, other := g.Token(), g.Client()
		client := mcpclient.Dial(t, g.MCPURL(), token.Token)
		client.Call("capabilities", `{}`).OK()
		stream := client.Listen()

		g.MustRun("token", "revoke", token.ID)
		require.Equal(t, http.StatusUnauthorized, client.Call("capabilities", `{}`).Status)
		other.Call("capabilities", `{}`).OK()
		testkit.Await(t, "its event stream to end", func() bool { return !testkit.Receive(t, "its event stream to end", stream).Exists() })

		require.Equal(t, 1, g.Run("token", "refresh", token.ID).ExitCode)
		require.Equal(t, "revoked", tokenRowOf(t, g, token.ID).State)
	})
	t.Run("a person's token can be revoked too", func(t *testing.T) {
		token := g.For(t).Token("--kind", "person", "--person", "ada")
		require.Equal(t, http.StatusOK, getRoute(t, g.URL+"/api/v1/status", token.Token).Status)
		g.For(t).MustRun("token", "revoke", token.ID)
		require.Equal(t, http.StatusUnauthorized, getRoute(t, g.URL+"/api/v1/status", token.Token).Status)
	})
}
