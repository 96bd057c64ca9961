package e2e

import (
	"encoding/json"
	"io"
	"maps"
	"mime"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tmaxmax/go-sse"

	"github.com/gatehouse/gatehouse/internal/testkit"
	"github.com/gatehouse/gatehouse/internal/verb"
)

// adminCall is a request for an operation of the admin API.
type adminCall struct {
	operation string
	// id fills the variable in the operation's path.
	id    string
	query string
	// body is sent as JSON, or as it is if it is a string.
	body any
}

// adminClient holds every answer of the admin API to its description.
type adminClient struct {
	t           *testing.T
	url         string
	description *adminDescription
	header      http.Header
}

// with is the same client with further headers: a name, a value, and so on.
func (c adminClient) with(headers ...string) adminClient {
	header := http.Header{}
	maps.Copy(header, c.header)
	for i := 0; i < len(headers); i += 2 {
		header.Set(headers[i], headers[i+1])
	}
	c.header = header
	return c
}

func (c adminClient) bearing(token string) adminClient {
	return c.with("Authorization", "Bearer "+token)
}

func (c adminClient) in(t *testing.T) adminClient {
	c.t = t
	return c
}

func (c adminClient) request(call adminCall) *http.Request {
	c.t.Helper()
	route := c.description.routes[call.operation]
	require.NotNil(c.t, route, "the operation %s is not described", call.operation)
	body, isText := call.body.(string)
	if !isText && call.body != nil {
		body = jsonTextOf(c.t, call.body)
	}
	return c.newRequest(route.Method, adminPathVariable.ReplaceAllLiteralString(route.Path, call.id)+"?"+call.query, body)
}

func (c adminClient) newRequest(method, path, body string) *http.Request {
	c.t.Helper()
	request, err := http.NewRequestWithContext(testkit.Context(c.t), method, c.url+path, strings.NewReader(body))
	require.NoError(c.t, err)
	maps.Copy(request.Header, c.header)
	if body != "" {
		request.Header.Set("Content-Type", "application/json")
	}
	return request
}

func (c adminClient) do(call adminCall) adminAnswer {
	c.t.Helper()
	answer := c.send(c.request(call))
	c.description.requireAnswer(c.t, call.operation, answer)
	return answer
}

// open gets a page of the console.
func (c adminClient) open(path string) adminAnswer {
	c.t.Helper()
	return c.send(c.with("Accept", "text/html").newRequest(http.MethodGet, path, ""))
}

func (c adminClient) send(request *http.Request) adminAnswer {
	c.t.Helper()
	response, err := http.DefaultClient.Do(request)
	require.NoError(c.t, err)
	defer response.Body.Close()
	answer := adminAnswer{t: c.t, request: request, status: response.StatusCode, header: response.Header, cookies: response.Cookies()}
	answer.mediaType, _, _ = mime.ParseMediaType(response.Header.Get("Content-Type"))
	if answer.mediaType == "text/event-stream" {
		for event, err := range sse.Read(response.Body, nil) {
			require.NoError(c.t, err)
			answer.body = event.Data
			break
		}
		return answer
	}
	body, err := io.ReadAll(response.Body)
	require.NoError(c.t, err)
	answer.body = string(body)
	return answer
}

// adminAnswer is a response. Of an event stream, body is the first event's data.
type adminAnswer struct {
	t         *testing.T
	request   *http.Request
	status    int
	header    http.Header
	cookies   []*http.Cookie
	mediaType string
	body      string
}

func (a adminAnswer) is(status int) adminAnswer {
	a.t.Helper()
	require.Equal(a.t, status, a.status, "%s %s: %s", a.request.Method, a.request.URL, a.body)
	return a
}

func (a adminAnswer) fails(status int, code verb.Code) verb.Error {
	a.t.Helper()
	var failure verb.Failure
	require.NoError(a.t, json.Unmarshal([]byte(a.is(status).body), &failure))
	require.Equal(a.t, code, failure.Error.Code, a.body)
	return *failure.Error
}

// lacks requires that the body has none of these.
func (a adminAnswer) lacks(texts ...string) {
	a.t.Helper()
	for _, text := range texts {
		require.NotContains(a.t, a.body, text, "%s %s", a.request.Method, a.request.URL)
	}
}

// adminOK decodes an answer that has to be a success.
func adminOK[T any](a adminAnswer) (value T) {
	a.t.Helper()
	require.NoError(a.t, json.Unmarshal([]byte(a.is(http.StatusOK).body), &value))
	return value
}
