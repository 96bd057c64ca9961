package outbound_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/backends/outbound"
	"github.com/gatehouse/gatehouse/internal/verb"
)

func TestAWriteIsNotResentOnAReusedConnection(t *testing.T) {
	for name, tc := range map[string]struct{ method, key, body string }{
		"GET":               {method: "GET"},
		"POST with a key":   {method: "POST", key: "Idempotency-Key", body: "{}"},
		"empty POST":        {method: "POST", key: "Idempotency-Key"},
		"DELETE with a key": {method: "DELETE", key: "X-Idempotency-Key"},
	} {
		t.Run(name, func(t *testing.T) {
			var lost atomic.Int32
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.URL.Path == "/lose" {
					lost.Add(1)
					panic(http.ErrAbortHandler)
				}
				w.Header().Set("Key", r.Header.Get(tc.key))
				w.Header().Set("Framing", strings.Join(r.TransferEncoding, ","))
			}))
			defer server.Close()
			client := &http.Client{Transport: outbound.NewTransport()}
			fetch := func(path string, write bool) (*outbound.Reply, *verb.Error) {
				request, err := http.NewRequestWithContext(t.Context(), tc.method, server.URL+path, strings.NewReader(tc.body))
				require.NoError(t, err)
				if tc.key != "" {
					request.Header.Set(tc.key, tc.key)
				}
				return outbound.Fetch(client, request, write, 100)
			}

			reply, failure := fetch("/", true)
			require.Nil(t, failure)
			require.Equal(t, tc.key, reply.Header.Get("Key"))
			require.Empty(t, reply.Header.Get("Framing"))
			_, failure = fetch("/lose", true)
			require.Equal(t, verb.OutcomeUnknown, failure.Code)
			require.EqualValues(t, 1, lost.Swap(0))

			// The same request as a read shows that net/http would have resent it.
			_, failure = fetch("/", false)
			require.Nil(t, failure)
			_, failure = fetch("/lose", false)
			require.Equal(t, verb.Unavailable, failure.Code)
			require.EqualValues(t, 2, lost.Load())
		})
	}
}

func TestIdentityFollowsTheQueryWithoutShowingIt(t *testing.T) {
	require.Equal(t, "https://example.com/v1", outbound.Identity("https://me:pw@example.com/v1"))
	first, second := outbound.Identity("https://example.com/?key=first"), outbound.Identity("https://example.com/?key=second")
	require.NotEqual(t, first, second)
	require.NotContains(t, first, "first")
}

func TestCheckHeaders(t *testing.T) {
	require.NoError(t, outbound.CheckHeaders(map[string]string{"Authorization": "Bearer x"}))
	for want, headers := range map[string]map[string]string{
		"not a header's name": {"a b": "secret"},
		"line break":          {"A": "secret\r\nB: c"},
		"set by Gatehouse":    {"host": "secret"},
		"twice":               {"key": "secret", "Key": "secret"},
	} {
		err := outbound.CheckHeaders(headers)
		require.ErrorContains(t, err, want)
		require.NotContains(t, err.Error(), "secret")
	}
}

func TestRedactor(t *testing.T) {
	redactor := outbound.Redactor("https://me:password@example.com/?key=query-key&v=1", map[string]string{"Authorization": "Bearer header-key"})
	require.Equal(t, "1 [redacted] [redacted] [redacted]", redactor.Replace("1 password query-key header-key"))
}
