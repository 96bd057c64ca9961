package mcpclient

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
	"github.com/tmaxmax/go-sse"

	"github.com/gatehouse/gatehouse/internal/verb"
)

var eventLimit = &sse.ReadConfig{MaxEventSize: 64 << 20}

// Reply is an HTTP response as it came.
type Reply struct {
	Status int
	Header http.Header
	Body   []byte
	// Message is the JSON-RPC response: the body, or its event in a stream.
	Message []byte
	// Notifications are a stream's other messages.
	Notifications []gjson.Result

	t testing.TB
}

func readReply(t testing.TB, response *http.Response) (*Reply, error) {
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	reply := &Reply{Status: response.StatusCode, Header: response.Header, Body: body, t: t}
	if !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		reply.Message = body
		return reply, nil
	}
	for event, err := range sse.Read(bytes.NewReader(body), eventLimit) {
		switch {
		case err != nil:
			return nil, err
		case gjson.Get(event.Data, "method").Exists():
			reply.Notifications = append(reply.Notifications, gjson.Parse(event.Data))
		case event.Data != "":
			reply.Message = []byte(event.Data)
		}
	}
	return reply, nil
}

func (r *Reply) String() string { return fmt.Sprintf("HTTP %d: %.4000s", r.Status, r.Body) }

// Get reads a gjson path in the response, such as "result.structuredContent.id". Raw keeps the digits.
func (r *Reply) Get(path string) gjson.Result { return gjson.GetBytes(r.Message, path) }

// RPCCode is the code of the JSON-RPC error that the reply has to be.
func (r *Reply) RPCCode() int {
	r.t.Helper()
	require.True(r.t, r.Get("error.code").Exists(), "want a JSON-RPC error, got %s", r)
	return int(r.Get("error.code").Int())
}

// Result is the tool result that the reply has to be, an error or not.
func (r *Reply) Result() (result *verb.Result) {
	r.t.Helper()
	require.True(r.t, r.Status == http.StatusOK && r.Get("result").IsObject(), "want a result, got %s", r)
	require.NoError(r.t, json.Unmarshal([]byte(r.Get("result").Raw), &result))
	return result
}

// OK is the result of a call that has to have succeeded.
func (r *Reply) OK() *verb.Result {
	r.t.Helper()
	result := r.Result()
	require.False(r.t, result.IsError, "want success, got %s", r)
	return result
}

// Text is the text of a call that has to have succeeded.
func (r *Reply) Text() string {
	r.t.Helper()
	return strings.Join(r.OK().Texts(), "\n")
}

// Failure is the gateway's own refusal or failure, which the reply has to be:
// isError, one text item that holds the error, and no structured content.
func (r *Reply) Failure() *verb.Error {
	r.t.Helper()
	result := r.Result()
	require.True(r.t, result.IsError && len(result.Content) == 1 && len(result.Texts()) == 1, "want an error of one text item, got %s", r)
	require.False(r.t, r.Get("result.structuredContent").Exists(), "an error has structured content: %s", r)
	var failure verb.Failure
	require.NoError(r.t, json.Unmarshal([]byte(result.Texts()[0]), &failure), "%s", r)
	require.True(r.t, failure.Error != nil && failure.Error.Code != "" && failure.Error.Message != "", "want a code and a message, got %s", r)
	return failure.Error
}

// Fails is Failure, which has to have this code.
func (r *Reply) Fails(code verb.Code) *verb.Error {
	r.t.Helper()
	failure := r.Failure()
	require.Equal(r.t, code, failure.Code, "%s", r)
	return failure
}
