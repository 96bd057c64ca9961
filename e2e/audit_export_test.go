package e2e

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/testkit/gateway"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/model"
)

// gatewayWithTrail starts a gateway whose trail already has calls of "old.call"
// by "bob", a second apart and a year ago. change gets each, the oldest first.
func gatewayWithTrail(t *testing.T, settings string, count int, change func(i int, row *model.Execution)) *gateway.Gateway {
	g := gateway.New(t, settings)
	store, err := model.OpenSQLite(t.Context(), filepath.Join(g.Data, "gatehouse.db"))
	require.NoError(t, err)
	rows, start := make([]*model.Execution, count), model.Now().AddDate(-1, 0, 0)
	for i := range rows {
		at := start.Add(time.Duration(i) * time.Second)
		rows[i] = &model.Execution{
			ID: model.NewExecutionID(at), Workspace: "default", Kind: model.CallExecution, At: at,
			Person: "bob", Verb: "old.call", Args: "{}", Outcome: model.OutcomeOK,
		}
		change(i, rows[i])
	}
	require.NoError(t, store.SaveExecutions(t.Context(), rows...))
	require.NoError(t, store.Close())
	g.Serve()
	return g
}

// download returns what arrived of an answer, and the error that ended it early.
func download(t *testing.T, url, token string) (status int, header http.Header, body string, err error) {
	request, err := http.NewRequestWithContext(testkit.Context(t), http.MethodGet, url, nil)
	require.NoError(t, err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	read, err := io.ReadAll(response.Body)
	return response.StatusCode, response.Header, string(read), err
}

func TestTheAuditTrailIsExported(t *testing.T) {
	t.Parallel()
	const old = 1234
	shop := upstream.New(t, upstream.Read("order", upstream.Echo))
	settings := behindAs("shop", shop.OverHTTP()) + "    audit: all\npeople: {ada: {role: member}}\nworkspaces: {other: {}}\n"
	g := gatewayWithTrail(t, settings, old, func(_ int, row *model.Execution) { row.Destination = " =HYPERLINK(\"x\",\n\"y\")" })
	g.AwaitVerbs("shop.order")
	ada := g.Client("--person", "ada")
	ada.Call("shop_order", `{"id":9007199254740993,"note":"<a>\",\n;=1+1;"}`).OK()
	ada.Call("-A1-B1", `{}`)
	export := func(t *testing.T, flags ...string) string {
		return g.For(t).MustRun(append([]string{"audit", "export"}, flags...)...).Stdout
	}

	t.Run("JSON Lines has what the list has, in its order", func(t *testing.T) {
		lines := strings.Split(strings.TrimSuffix(export(t), "\n"), "\n")
		require.Greater(t, len(lines), old)
		require.JSONEq(t, g.For(t).MustRun("audit", "list", "--limit", "9999", "--json").Stdout, "["+strings.Join(lines, ",")+"]")
		require.Contains(t, export(t, "--verb", "shop_order", "--since", "1h"), `"args":{"id":9007199254740993,"note":"<a>`)
		require.Empty(t, export(t, "--workspace", "other", "--person", "bob"))
	})
	t.Run("CSV keeps formulas as text and numbers whole, in a private file", func(t *testing.T) {
		path := filepath.Join(t.TempDir(), "trail.csv")
		require.NoError(t, os.WriteFile(path, []byte("an earlier one"), 0o644))
		require.Empty(t, export(t, "--output", path))
		info, err := os.Stat(path)
		require.NoError(t, err)
		require.Equal(t, os.FileMode(0o600), info.Mode())
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NotContains(t, string(text), ";=")
		records, err := csv.NewReader(strings.NewReader(string(text))).ReadAll()
		require.NoError(t, err)
		columns := map[string][]string{}
		for _, record := range records[1:] {
			for i, name := range records[0] {
				columns[name] = append(columns[name], record[i])
			}
		}
		require.Equal(t, []string{"'-A1-B1", "shop.order"}, columns["verb"][:2])
		require.True(t, json.Valid([]byte(columns["args"][1])))
		require.Equal(t, "9007199254740993", gjson.Get(columns["args"][1], "id").Raw)
		require.Equal(t, "<a>\",\n;=1+1;", gjson.Get(columns["args"][1], "note").Str)
		require.Equal(t, old, strings.Count(strings.Join(columns["destination"], ""), "' =HYPERLINK(\"x\",\n\"y\")"))
	})
	t.Run("a member gets only their own, as an attachment", func(t *testing.T) {
		token := personTokenOf(g.For(t), "ada")
		status, header, body, err := download(t, g.URL+"/api/v1/audit/export", token)
		require.NoError(t, err)
		require.Equal(t, http.StatusOK, status)
		require.Regexp(t, `^attachment; filename=audit-default-\d{8}T\d{6}Z\.jsonl$`, header.Get("Content-Disposition"))
		require.Equal(t, `["ada","ada"]`, gjson.Get(body, "..#.person").Raw)
		for query, want := range map[string]int{"person=bob": http.StatusForbidden, "workspace=other": http.StatusForbidden, "format=xml": http.StatusBadRequest} {
			status, header, _, _ := download(t, g.URL+"/api/v1/audit/export?"+query, token)
			require.Equal(t, want, status, query)
			require.Empty(t, header.Get("Content-Disposition"), query)
		}
	})
	t.Run("wrong usage is explained", func(t *testing.T) {
		g := g.For(t)
		requireExitSaying(t, g.Run("audit", "export", "--format", "xml"), 2, "jsonl", "csv")
		requireExitSaying(t, g.Run("audit", "export", "--output", t.TempDir()), 1, "not a regular file")
		requireExitSaying(t, g.Run("audit", "export", "--output", "absent/trail.csv"), 1, "can't write absent/trail.csv: no such file")
	})
}

func TestAnExportThatFailsDoesNotPassForAWholeOne(t *testing.T) {
	t.Parallel()
	g := gatewayWithTrail(t, "people: {bob: {role: member}}", 2000, func(i int, row *model.Execution) {
		if i == 0 {
			row.Verb, row.Args = "damaged", `{"cut":`
		}
	})
	token := personTokenOf(g, "bob")
	for _, format := range []string{"jsonl", "csv"} {
		_, _, body, err := download(t, g.URL+"/api/v1/audit/export?format="+format, token)
		require.ErrorIs(t, err, io.ErrUnexpectedEOF)
		require.Contains(t, body, "old.call")
	}
	status, header, _, err := download(t, g.URL+"/api/v1/audit/export?verb=damaged", token)
	require.NoError(t, err)
	require.Equal(t, http.StatusInternalServerError, status, "nothing had been sent yet")
	require.Contains(t, header.Get("Content-Type"), "application/json;")
	require.Empty(t, header.Get("Content-Disposition"))

	requireExitSaying(t, g.Run("audit", "export"), 1, "the export is incomplete")
	dir := t.TempDir()
	requireExitSaying(t, g.Run("audit", "export", "--output", filepath.Join(dir, "trail.jsonl")), 1, "the export is incomplete")
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Empty(t, left)
	require.Contains(t, g.Log(), "writing the entry exe_")
}
