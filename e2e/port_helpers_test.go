package e2e

import (
	"bytes"
	"database/sql"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	_ "modernc.org/sqlite"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/mcpclient"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
)

// behindAs is the settings that put one MCP upstream behind the gateway. Text
// that is appended with four spaces of indent belongs to that upstream.
func behindAs(name, transport string) string {
	return "upstreams:\n  " + name + ":\n    mcp: " + transport + "\n"
}

// startBehind starts a gateway with server as the upstream "shop", and returns
// it with a client of the default profile, once the upstream has joined.
func startBehind(t *testing.T, server *upstream.Server, moreSettings string) (*gateway.Gateway, *mcpclient.Raw) {
	t.Helper()
	g := gateway.Start(t, behindAs("shop", server.OverHTTP())+moreSettings)
	client := g.Client()
	testkit.Await(t, "the upstream's tools", func() bool { return len(toolsWithPrefix(client.Tools(), "shop_")) > 0 })
	return g, client
}

// awaitListed waits until the client's list has these tools.
func awaitListed(t *testing.T, client *mcpclient.Raw, names ...string) {
	t.Helper()
	testkit.Await(t, "the tools "+strings.Join(names, ", "), func() bool {
		tools := client.Tools()
		return !slices.ContainsFunc(names, func(name string) bool { return !tools[name].Exists() })
	})
}

// toolsWithPrefix is the sorted names of the tools that start with prefix.
func toolsWithPrefix(tools map[string]gjson.Result, prefix string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(tools)), func(name string) bool { return !strings.HasPrefix(name, prefix) })
}

// readWithSchema is a read-only tool that echoes, with these further members in its definition.
func readWithSchema(name, members string) upstream.Tool {
	return upstream.Tool{
		Definition: fmt.Sprintf(`{"name":%q,"annotations":{"readOnlyHint":true},%s}`, name, members),
		Handle:     upstream.Echo,
	}
}

// writeWithArguments is a harmless write that echoes. It declares these
// arguments, of any type, and takes others too.
func writeWithArguments(name string, arguments ...string) upstream.Tool {
	const form = `{"name":%q,"annotations":{"readOnlyHint":false,"destructiveHint":false},"inputSchema":{"type":"object","properties":{"%s":{}}}}`
	return upstream.Tool{Definition: fmt.Sprintf(form, name, strings.Join(arguments, `":{},"`)), Handle: upstream.Echo}
}

// lastCallOf is the newest call of a tool at the upstream.
func lastCallOf(t *testing.T, server *upstream.Server, tool string) *upstream.Request {
	t.Helper()
	calls := server.Calls(tool)
	require.NotEmpty(t, calls, "calls of %s at the upstream", tool)
	return calls[len(calls)-1]
}

// getRoute sends a GET, with a token unless that is empty.
func getRoute(t *testing.T, address, token string) *mcpclient.Reply {
	t.Helper()
	client := mcpclient.NewRaw(t, address, token).With("Accept", "*/*")
	reply, err := client.Send(testkit.Context(t), http.MethodGet, "")
	require.NoError(t, err)
	return reply
}

// personTokenOf makes a credential for the admin API.
func personTokenOf(g *gateway.Gateway, person string) string {
	return g.Token("--kind", "person", "--person", person).Token
}

// runWithEnv runs a command with further variables, each NAME=value.
func runWithEnv(t *testing.T, g *gateway.Gateway, env []string, args ...string) testkit.Output {
	t.Helper()
	cmd := g.Command(args...)
	cmd.Env = slices.Concat(cmd.Env, env)
	return testkit.Run(t, cmd)
}

// requireExitSaying requires an exit code, and each of the words on stderr.
func requireExitSaying(t *testing.T, output testkit.Output, code int, words ...string) {
	t.Helper()
	require.Equal(t, code, output.ExitCode, "%s", output)
	for _, word := range words {
		require.Contains(t, output.Stderr, word)
	}
}

// openSQLiteOf opens the gateway's database beside the gateway.
func openSQLiteOf(t *testing.T, g *gateway.Gateway) *sql.DB {
	t.Helper()
	db, err := sql.Open("sqlite", "file:"+filepath.Join(g.Data, "gatehouse.db")+"?_pragma=busy_timeout(60000)")
	require.NoError(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// dataFilesWith names the files in the data directory that hold text.
func dataFilesWith(t *testing.T, g *gateway.Gateway, text string) (names []string) {
	t.Helper()
	data := os.DirFS(g.Data)
	require.NoError(t, fs.WalkDir(data, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		content, err := fs.ReadFile(data, name)
		if bytes.Contains(content, []byte(text)) {
			names = append(names, name)
		}
		return err
	}))
	return names
}

// site is a loopback HTTP server that keeps what it was sent.
type site struct {
	*httptest.Server
	mu     sync.Mutex
	visits []siteVisit
}

type siteVisit struct {
	Method, URI, Body string
	Header            http.Header
}

func startSite(t *testing.T, handle http.HandlerFunc) *site {
	t.Helper()
	return startSiteAt(t, "127.0.0.1:0", handle)
}

func startSiteAt(t *testing.T, address string, handle http.HandlerFunc) *site {
	t.Helper()
	listener, err := net.Listen("tcp", address)
	require.NoError(t, err)
	s := &site{}
	record := func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body) // a part is worth keeping too
		r.Body = io.NopCloser(bytes.NewReader(body))
		s.mu.Lock()
		s.visits = append(s.visits, siteVisit{r.Method, r.RequestURI, string(body), r.Header.Clone()})
		s.mu.Unlock()
		handle(w, r)
	}
	s.Server = &httptest.Server{Listener: listener, Config: &http.Server{Handler: http.HandlerFunc(record)}}
	s.Start()
	t.Cleanup(s.Close)
	return s
}

// visitsTo is the requests so far whose path and query start with prefix.
func (s *site) visitsTo(prefix string) []siteVisit {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(s.visits), func(visit siteVisit) bool { return !strings.HasPrefix(visit.URI, prefix) })
}

func (s *site) lastVisit(t *testing.T) siteVisit {
	t.Helper()
	visits := s.visitsTo("/")
	require.NotEmpty(t, visits)
	return visits[len(visits)-1]
}

func answerOK(http.ResponseWriter, *http.Request) {}

// addressOf is the host and port of a gateway's latest server.
func addressOf(g *gateway.Gateway) string { return strings.TrimPrefix(g.URL, "http://") }
