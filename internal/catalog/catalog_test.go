package catalog

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/verb"
)

func spec(name string) *verb.Spec {
	return &verb.Spec{Name: name, SideEffect: verb.Write, Destructive: true, Input: json.RawMessage(`{"type":"object","properties":{"amount":{}}}`)}
}

func build(t *testing.T, settings string, offers map[string]Offer) *Catalog {
	path := filepath.Join(t.TempDir(), "settings.yaml")
	require.NoError(t, os.WriteFile(path, []byte(settings), 0o600))
	loaded, err := config.Load(path, "")
	require.NoError(t, err)
	always := spec("call_tool")
	always.Admission = verb.Always
	return Build(&loaded.Default, []*verb.Spec{always, spec("http.send")}, offers)
}

func verbNames(c *Catalog) (names []string) {
	for _, v := range c.Verbs {
		names = append(names, v.Name)
	}
	return names
}

func TestANameThatRefersToNothingIsAProblemAndNeverLeavesAVerbLessGuarded(t *testing.T) {
	const shop = "upstreams:\n  shop:\n    mcp: {command: [x]}\n"
	offer := Offer{Specs: []*verb.Spec{spec("shop.list"), spec("shop.refund")}, Former: []*verb.Spec{spec("shop.old")}}
	for _, test := range []struct {
		settings, problem string
		withheld          int
	}{
		{`profiles: {p: {verbs: [shop_refund, shop.old, "shop.new_*", "*.x"], approve: ["@read"]}}`, "", 0},
		{`profiles: {p: {verbs: [shop.refnud]}}`, `line 4: profiles.p.verbs: unknown verb "shop.refnud"; did you mean "shop.refund"?`, 0},
		{`profiles: {p: {verbs: ["shpo.*"]}}`, `unknown upstream or family "shpo"; did you mean "shop"?`, 0},
		{`profiles: {p: {approve: [shop.refnud]}}`, `unknown verb "shop.refnud"`, 2},
		{`profiles: {p: {verbs: ["!shop.refnud"]}}`, `unknown verb "shop.refnud"`, 2},
		{`    verbs: {refnud: {min_role: admin}}`, `unknown tool "refnud"; did you mean "refund"?`, 2},
		{`    verbs: {refund: {recipients: {amont: email}}}`, `unknown argument "amont"; did you mean "amount"?`, 1},
		{`    verbs: {refund: {resources: [amont]}}`, `unknown argument "amont"`, 1},
		{`    verbs: {refund: {context: {amont: person}}}`, `unknown argument "amont"`, 1},
		{`    verbs: {refund: {audit: [amont]}}`, `unknown argument "amont"`, 1},
		{`verbs: {http.snd: {min_role: admin}}`, `unknown built-in verb "http.snd"; did you mean "http.send"?`, 0},
	} {
		c := build(t, shop+test.settings, map[string]Offer{"shop": offer})
		if test.problem == "" {
			require.NoError(t, c.Problems.Err())
		} else {
			require.ErrorContains(t, c.Problems.Err(), test.problem)
		}
		require.Len(t, c.Withheld, test.withheld, test.settings)
		require.Len(t, c.Verbs, 4-test.withheld, test.settings)
	}
	unseen := build(t, shop+"    verbs: {any: {}}\nprofiles: {p: {approve: [shop.any]}}", map[string]Offer{"shop": {Unseen: true}})
	require.NoError(t, unseen.Problems.Err())
}

func TestAnUpstreamTakesOverAFamilyButNotOneOfTheGatewaysOwnTools(t *testing.T) {
	c := build(t, "upstreams: {http: {mcp: {command: [x]}}, call: {mcp: {command: [x]}}}",
		map[string]Offer{"http": {Specs: []*verb.Spec{spec("http.fetch")}}, "call": {Specs: []*verb.Spec{spec("call.tool"), spec("call.back")}}})
	require.Equal(t, []string{"call.back", "call_tool", "http.fetch"}, verbNames(c))
	require.Equal(t, "call.tool", c.Withheld[0].Verb)
	require.Empty(t, c.Lookup("call_tool").Upstream)
}

func TestTheSettingsOverrideAVerbAndLeaveItsOriginalAlone(t *testing.T) {
	read := spec("shop.get")
	read.SideEffect, read.Destructive = verb.Read, false
	c := build(t, `
verbs: {http_send: {min_role: admin, destructive: false}}
upstreams:
  shop:
    mcp: {command: [x]}
    audit: all
    timeout: 5s
    verbs: {get: {destructive: true, audit: []}, list: {side_effect: read}}`, map[string]Offer{"shop": {Specs: []*verb.Spec{read, spec("shop.list")}}})
	get, list, send := c.Lookup("shop_get"), c.Lookup("shop.list"), c.Lookup("http.send")
	require.True(t, get.SideEffect == verb.Write && get.Destructive && !get.AuditAll)
	require.True(t, list.SideEffect == verb.Read && !list.Destructive && list.AuditAll)
	require.Equal(t, "5s", list.Timeout.String())
	require.Equal(t, verb.Member, list.MinRole)
	require.True(t, send.MinRole == verb.Admin && !send.Destructive)
	require.Equal(t, verb.Read, read.SideEffect)
}
