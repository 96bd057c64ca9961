package e2e

import (
	"bytes"
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
)

func TestVanishedClientsLeaveNothingBehind(t *testing.T) {
	t.Parallel()
	const clients = 200
	const slack = clients / 4 // for Temporal's own goroutines and for pooled connections
	server := upstream.New(t, upstream.Read("echo", upstream.Echo))
	g, _ := startBehind(t, server, "limits: {calls_per_second: 0}\n")
	agent, operator := g.Token().Token, personTokenOf(g, "owner")
	usage := func() (goroutines, descriptors int) {
		metrics := string(getRoute(t, g.URL+"/metrics", operator).Body)
		return gaugeIn(t, metrics, "go_goroutines"), gaugeIn(t, metrics, "process_open_fds")
	}

	// Temporal goes on starting goroutines for a while after the gateway is
	// ready, which can spoil the first rounds. A leak spoils them all.
	testkit.Await(t, "a round of clients to leave no goroutines", func() bool {
		goroutinesBefore, descriptorsBefore := usage()
		require.True(t, t.Run("they connect, call and listen", func(t *testing.T) { // its end cuts the streams, with no DELETE
			for range clients {
				client := mcpclient.Dial(t, g.MCPURL(), agent)
				client.Call("shop_echo", `{}`).OK()
				client.Listen()
			}
			_, descriptors := usage()
			require.Greater(t, descriptors, descriptorsBefore+clients-slack)
		}))
		testkit.Await(t, "the descriptors to return", func() bool {
			_, descriptors := usage()
			return descriptors < descriptorsBefore+slack
		})
		goroutines, _ := usage()
		return goroutines < goroutinesBefore+slack
	})
}

func gaugeIn(t *testing.T, metrics, name string) int {
	t.Helper()
	match := regexp.MustCompile(`(?m)^` + name + ` (\d+)$`).FindStringSubmatch(metrics)
	require.NotNil(t, match, "no %s in the metrics", name)
	value, err := strconv.Atoi(match[1])
	require.NoError(t, err)
	return value
}

func TestAStdioUpstreamsGrandchildEndsWithIt(t *testing.T) {
	t.Parallel()
	server := upstream.New(t, upstream.Read("echo", upstream.Echo), upstream.Write("crash", upstream.Drop))
	const forks = `sleep 300 & GRANDCHILD=$! exec "$@"`
	command, err := json.Marshal(append([]string{"/bin/sh", "-c", forks, "sh"}, server.Command()...))
	require.NoError(t, err)
	settings := behindAs("shop", `{command: `+string(command)+`}`)
	g := gateway.Start(t, settings)
	client := g.Client()
	requireBothEnd := func(when string, cause func()) {
		testkit.Await(t, "the upstream to answer", func() bool {
			reply := client.Call("shop_echo", `{}`)
			return reply.Get("result.structuredContent").Exists()
		})
		child := lastCallOf(t, server, "echo").Session
		_, pid, _ := strings.Cut(child.Env[slices.IndexFunc(child.Env, func(v string) bool { return strings.HasPrefix(v, "GRANDCHILD=") })], "=")
		require.True(t, stillRuns(pid))
		cause()
		testkit.Await(t, "both processes to end "+when, func() bool { return !stillRuns(strconv.Itoa(child.PID)) && !stillRuns(pid) })
	}

	requireBothEnd("when the upstream exits", func() { client.Call("shop_crash", `{}`).Fails(verb.OutcomeUnknown) })
	requireBothEnd("when the settings drop it", func() { g.Reload("{}") })
	g.Reload(settings)
	requireBothEnd("when the gateway stops", func() { require.Zero(t, g.Terminate()) })
}

// stillRuns is false for a zombie too, since a container's init may not reap.
func stillRuns(pid string) bool {
	stat, err := os.ReadFile("/proc/" + pid + "/stat")
	return err == nil && !bytes.Contains(stat, []byte(") Z "))
}
