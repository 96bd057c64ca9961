package egress_test

import (
	"io"
	"net"
	"net/http"
	"net/url"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/egress"
	"github.com/gatehouse/gatehouse/internal/verb"
)

var notPublic = []string{
	"127.0.0.1", "0.0.0.0", "10.0.0.1", "172.16.0.1", "192.168.1.1", "100.64.0.1", "169.254.0.1", "224.0.0.1",
	"::", "::1", "::ffff:127.0.0.1", "fc00::1", "fe80::1", "64:ff9b::a00:1", "2002:a00:1::",
}

// relay redirects to its `to` parameter, or else echoes the X-Key and Referer headers.
func relay(w http.ResponseWriter, r *http.Request) {
	switch to := r.FormValue("to"); to {
	case "":
		_, _ = io.WriteString(w, r.Header.Get("X-Key")+r.Referer())
	case "itself":
		http.Redirect(w, r, r.URL.String(), http.StatusFound)
	default:
		http.Redirect(w, r, to, http.StatusFound)
	}
}

func via(origin, to string) string { return origin + "/?to=" + url.QueryEscape(to) }

func get(t *testing.T, guard *egress.Guard, target string) (string, error) {
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, target, nil)
	require.NoError(t, err)
	request.Header.Set("X-Key", "secret")
	response, err := guard.Client().Do(request)
	if err != nil {
		return "", err
	}
	defer func() { _ = response.Body.Close() }()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func requireCode(t *testing.T, code verb.Code, err error) {
	t.Helper()
	require.Error(t, err)
	require.Equal(t, code, verb.AsError(err).Code, err.Error())
}

func TestParseOrigin(t *testing.T) {
	for given, want := range map[string]string{
		"http://127.0.0.1:8080":    "http://127.0.0.1:8080",
		"HTTPS://Example.COM:443/": "https://example.com",
		"http://example.com:0443":  "http://example.com:443",
		"http://[0:0::1]:80":       "http://[::1]",
		"https://bücher.example":   "https://xn--bcher-kva.example",
	} {
		origin, err := egress.ParseOrigin(given)
		require.NoError(t, err)
		require.Equal(t, want, origin)
	}
	for given, want := range map[string]string{
		"example.com":               "http:// or https://",
		"ftp://example.com":         "http:// or https://",
		"https://*.example.com":     "wildcard",
		"https://me:pw@example.com": "password",
		"https://example.com/v1":    "path",
		"https://example.com?a=b":   "query",
		"https://example.com:70000": "port",
		"https://":                  "host",
	} {
		_, err := egress.ParseOrigin(given)
		require.ErrorContains(t, err, want, given)
	}
	_, err := egress.New([]string{"https://example.com", "nonsense"})
	require.ErrorContains(t, err, "egress.allow[1]")
}

func TestCheck(t *testing.T) {
	w, guard := newWorld(t, nil, relay, "http://127.0.0.1:8080")
	for target, want := range map[string]string{
		"https://Example.com:443/a?b=c": "https://example.com",
		"https://" + publicA + ":8443":  "https://" + publicA + ":8443",
		"http://127.0.0.1:8080/x":       "http://127.0.0.1:8080",
	} {
		origin, err := guard.Check(target)
		require.NoError(t, err)
		require.Equal(t, want, origin)
	}
	refused := []string{"http://example.com", "file:///etc/hosts", "https://[::ffff:" + publicA + "]", "https://[2606:4700::1%25eth0]"}
	for _, address := range notPublic {
		refused = append(refused, "https://"+net.JoinHostPort(address, "443"))
	}
	for _, target := range refused {
		_, err := guard.Check(target)
		requireCode(t, verb.EgressDenied, err)
	}
	for _, target := range []string{"", "example.com/a", "https://", "https://a b", "https://bank.example@evil.example"} {
		_, err := guard.Check(target)
		requireCode(t, verb.InvalidArguments, err)
		require.Equal(t, "url", verb.AsError(err).Field)
	}
	require.Empty(t, w.dials())
}

func TestAddressesThatAreNotPublicAreNeverDialled(t *testing.T) {
	for _, address := range notPublic {
		t.Run(address, func(t *testing.T) {
			w, guard := newWorld(t, map[string][]string{
				"example.com":        {publicA},
				"inside.example.com": {address},
				"mixed.example.com":  {publicB + " " + address},
			}, relay)
			for _, target := range []string{"https://inside.example.com", "https://mixed.example.com", "https://" + net.JoinHostPort(address, "443")} {
				_, err := get(t, guard, target)
				requireCode(t, verb.EgressDenied, err)
				_, err = get(t, guard, via("https://example.com", target))
				requireCode(t, verb.EgressDenied, err)
			}
			require.Equal(t, []string{publicA + ":443"}, w.dials())
		})
	}
}

func TestEachConnectionIsJudgedByItsOwnDNSAnswer(t *testing.T) {
	w, guard := newWorld(t, map[string][]string{"example.com": {"::ffff:" + publicA, "10.0.0.1"}}, relay)
	_, err := get(t, guard, "https://example.com")
	require.NoError(t, err)
	guard.Close()
	_, err = get(t, guard, "https://example.com")
	requireCode(t, verb.EgressDenied, err)
	require.NotContains(t, err.Error(), "10.0.0.1")
	require.Equal(t, []string{publicA + ":443"}, w.dials())
}

func TestTheNextAddressIsTried(t *testing.T) {
	w, guard := newWorld(t, map[string][]string{"example.com": {publicA + " " + publicB}}, relay)
	w.unreachable = publicA + ":443"
	_, err := get(t, guard, "https://example.com")
	require.NoError(t, err)
	require.Equal(t, []string{publicA + ":443", publicB + ":443"}, w.dials())
}

func TestAnExceptionOpensOnlyItsOwnOrigin(t *testing.T) {
	const allowed = "http://inside.example.com:8080"
	w, guard := newWorld(t, map[string][]string{"inside.example.com": {"10.0.0.1"}, "alias.example.com": {"10.0.0.1"}}, relay, allowed)
	for _, target := range []string{
		"http://inside.example.com:8081", "https://inside.example.com:8080", "https://inside.example.com",
		"http://alias.example.com:8080", "http://10.0.0.1:8080",
	} {
		_, err := get(t, guard, via(allowed, target))
		requireCode(t, verb.EgressDenied, err)
	}
	require.Equal(t, []string{"10.0.0.1:8080"}, w.dials())
}

func TestRedirects(t *testing.T) {
	const home, away = "https://example.com", "https://away.example.com"
	t.Setenv("HTTPS_PROXY", "http://proxy.example.com:3128")
	_, guard := newWorld(t, map[string][]string{"example.com": {publicA}, "away.example.com": {publicB}}, relay)

	headers, err := get(t, guard, via(home, home))
	require.NoError(t, err)
	require.Contains(t, headers, "secret")
	for _, target := range []string{via(home, away), via(home, via(away, home))} {
		headers, err = get(t, guard, target)
		require.NoError(t, err)
		require.Empty(t, headers)
	}
	_, err = get(t, guard, via(home, "http://example.com"))
	requireCode(t, verb.EgressDenied, err)
	_, err = get(t, guard, via(home, "itself"))
	require.ErrorContains(t, err, "more than 5 times")
}
