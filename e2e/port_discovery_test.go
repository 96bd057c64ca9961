package e2e

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
)

func TestAnImpostorNeverGetsACredential(t *testing.T) {
	t.Parallel()
	g := gateway.Start(t, "")
	requireRefused := func(t *testing.T, impostor *site) {
		for _, command := range [][]string{{"status"}, {"token", "create"}, {"connect", "generic"}} {
			require.Equal(t, 1, g.For(t).Run(command...).ExitCode, "%s", command)
		}
		requireOnlyChallenges(t, impostor)
	}

	t.Run("one that passes everything on to the real gateway", func(t *testing.T) {
		impostor := startSite(t, httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: addressOf(g)}).ServeHTTP)
		// As if the gateway had moved, and a command had read its address just before.
		path := filepath.Join(g.Data, "server.json")
		announced, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, bytes.ReplaceAll(announced, []byte(g.URL), []byte(impostor.URL)), 0o600))
		requireRefused(t, impostor)
		require.NoError(t, os.WriteFile(path, announced, 0o600))
	})
	t.Run("one that takes the port of a dead gateway, which then moves", func(t *testing.T) {
		g.Kill()
		impostor := startSiteAt(t, addressOf(g), func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, `{"ready":true}`)
		})
		requireRefused(t, impostor)

		g.For(t).Serve()
		require.NotEqual(t, impostor.URL, g.URL)
	})
}

func TestAnotherGatewayOnTheOldPortIsNotTakenForThisOne(t *testing.T) {
	t.Parallel()
	g := gateway.Start(t, "")
	g.Kill()
	other := gateway.Start(t, "", "--listen", addressOf(g))

	requireExitSaying(t, g.Run("status"), 1, "not running")
	requireExitSaying(t, g.Run("drain"), 1, "not running")
	require.True(t, other.Status().Ready)
}

// requireOnlyChallenges requires that a site was visited, and told nothing secret.
func requireOnlyChallenges(t *testing.T, impostor *site) {
	t.Helper()
	visits := impostor.visitsTo("/")
	require.NotEmpty(t, visits)
	for _, visit := range visits {
		require.Equal(t, "/healthz", visit.URI)
		require.Empty(t, visit.Header.Get("Authorization"))
		require.NotContains(t, fmt.Sprint(visit), "gth_")
	}
}
