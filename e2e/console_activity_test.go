//go:build tools

package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/testkit/browser"
	"github.com/gatehouse/gatehouse/internal/testkit/upstream"
	"github.com/gatehouse/gatehouse/internal/verb"
	"github.com/gatehouse/gatehouse/model"
)

func activityRows(tab *browser.Tab) []string {
	return browser.Eval[[]string](tab, `[...document.querySelectorAll("#entries tr[data-revision]")].map(row => row.id)`)
}

// filterActivity fills the form in, and sends it.
func filterActivity(tab *browser.Tab, fields map[string]string) {
	for name, value := range fields {
		tab.Do(fmt.Sprintf(`document.getElementById("filters").elements[%q].value = %q`, name, value))
	}
	followInActivity(tab, "#filters button")
}

func followInActivity(tab *browser.Tab, selector string) {
	tab.Do("window.left = true")
	tab.Click(selector)
	tab.AwaitTrue("!window.left")
	awaitConsolePage(tab, "activity")
}

func TestConsoleActivity(t *testing.T) {
	t.Parallel()
	r := startConsoleShop(t, "    verbs: {till: {min_role: admin}}\npeople: {max: {role: member}}\n",
		upstream.Read("order", upstream.Echo), upstream.Read("till", upstream.Echo))
	owners, maxs := r.agent(), r.agent("--person", "max")
	tab := consoleOfOwner(t, r.Gateway)
	openConsolePage(t, tab, r.URL+"/activity")
	tab.Do("window.sameDocument = true")

	owners.Call("shop_order", `{"card":"4111 1111"}`).OK()
	maxs.Call("shop_till", `{}`).Fails(verb.RoleDenied)
	approval := owners.hold("shop_refund", owners.order)
	read, refused, held := r.audit(owners, "shop.order")[0].ID, r.audit(maxs, "shop.till")[0].ID, r.audit(owners, "shop.refund")[0].ID
	tab.AwaitText("#"+held+" .pill", "held")
	r.approve(approval)
	tab.AwaitText("#"+held+" .pill", "ok")
	require.Contains(t, tab.Text("#"+held), "approved by owner")
	require.Contains(t, tab.Text("#"+read), "‹15 B›")
	require.Equal(t, []string{"3", "1", "0"}, textsIn(tab, "#chart figcaption b"))
	require.True(t, browser.Eval[bool](tab, "window.sameDocument === true"))

	for _, row := range []struct {
		fields map[string]string
		rows   []string
	}{
		{map[string]string{"verb": "shop.order"}, []string{read}},
		{map[string]string{"person": "max"}, []string{refused}},
		{map[string]string{"outcome": "denied"}, []string{refused}},
		{map[string]string{"thread": owners.token.Thread}, []string{held, read}},
		{map[string]string{"thread": owners.token.Thread, "outcome": "denied"}, []string{}},
	} {
		filterActivity(tab, row.fields)
		require.Equal(t, row.rows, activityRows(tab), "%v", row.fields)
		followInActivity(tab, "#filters a")
	}

	filterActivity(tab, map[string]string{"outcome": "denied"})
	exports := browser.Eval[[]string](tab, `Promise.all([...document.querySelectorAll("a[download]")].map(a => fetch(a.href).then(r => r.text())))`)
	require.Len(t, exports, 2)
	for headings, export := range exports { // JSON Lines, then CSV
		lines := strings.Split(strings.TrimSpace(export), "\n")
		require.Len(t, lines, headings+1)
		require.Contains(t, lines[headings], refused)
	}

	tab.Click("#" + refused + " a")
	awaitConsolePage(tab, "tree")
	require.Equal(t, []string{"authority refused here"}, textsIn(tab, ".stages [data-tone=denied]"))
	require.Contains(t, tab.Text("main"), "role_denied")
	tab.RequireClean(r.URL)
}

func TestConsoleActivityByLocalTimeAndPage(t *testing.T) {
	t.Parallel()
	var ids []string
	g := gatewayWithTrail(t, "people: {bob: {role: member}}\n", 150, func(i int, row *model.Execution) {
		row.At = time.Date(2020, 1, 1, 0, i, 0, 0, time.UTC)
		row.ID = model.NewExecutionID(row.At)
		ids = append([]string{row.ID}, ids...)
	})
	tab := consoleOfOwner(t, g)
	tab.SetTimeZone("Asia/Tokyo")
	openConsolePage(t, tab, g.URL+"/activity?verb=old.call")
	require.Equal(t, ids[:100], activityRows(tab))
	followInActivity(tab, "#pager a")
	require.Equal(t, ids[100:], activityRows(tab))

	filterActivity(tab, map[string]string{"since": "2020-01-01T09:01", "until": "2020-01-01T09:03"})
	require.Equal(t, ids[147:149], activityRows(tab))
	require.Contains(t, tab.Text("#entries time"), "09:02:00")
	filterActivity(tab, nil)
	require.Equal(t, ids[147:149], activityRows(tab), "the form has kept its times")
	tab.RequireClean(g.URL)
}
