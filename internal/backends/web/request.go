package web

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/gatehouse/gatehouse/internal/backends/outbound"
	"github.com/gatehouse/gatehouse/internal/verb"
)

type response struct {
	Status     int               `json:"status" jsonschema:"The HTTP status."`
	Headers    map[string]string `json:"headers" jsonschema:"Response headers, by lower-case name. Repeated ones are joined with commas; set-cookie, with line breaks."`
	Body       *string           `json:"body,omitempty" jsonschema:"The body, if it is UTF-8 text."`
	BodyBase64 string            `json:"body_base64,omitempty" jsonschema:"The body in base64, if it is not."`
}

// methodOverrides would make a server do something other than the method that
// the gates judged and audit recorded: a GET could delete.
var methodOverrides = []string{"X-HTTP-Method-Override", "X-HTTP-Method", "X-Method-Override"}

type requester struct {
	client *http.Client
	limit  int64
	write  bool
}

func (r requester) do(ctx context.Context, in sendInput) (response, error) {
	request, err := newRequest(ctx, in)
	if err != nil {
		return response{}, err
	}
	reply, failure := outbound.Fetch(r.client, request, r.write, r.limit)
	if failure != nil {
		return response{}, failure
	}
	if reply.Truncated {
		failure := outbound.TooLarge(r.write, r.limit)
		failure.Message += "; the server answered " + outbound.Status(reply.Status)
		return response{}, failure
	}
	return newResponse(reply), nil
}

func newRequest(ctx context.Context, in sendInput) (*http.Request, error) {
	if err := outbound.CheckHeaders(in.Headers); err != nil {
		return nil, verb.Errorf(verb.InvalidArguments, "headers: %v", err).WithField("headers")
	}
	body, contentType := encodeBody(in.Body)
	request, err := http.NewRequestWithContext(ctx, in.Method, in.URL, bytes.NewReader(body))
	if err != nil {
		return nil, verb.Errorf(verb.InvalidArguments, "url is not a usable URL").WithField("url")
	}
	request.Header = outbound.Header(in.Headers)
	for _, name := range methodOverrides {
		if request.Header.Get(name) != "" {
			return nil, verb.Errorf(verb.InvalidArguments, "headers: %s can't be given", name).
				WithField("headers").WithRemedy("Call http_send with the method that you mean.")
		}
	}
	if len(body) > 0 && request.Header.Get("Content-Type") == "" {
		request.Header.Set("Content-Type", contentType)
	}
	return request, nil
}

func encodeBody(value json.RawMessage) (body []byte, contentType string) {
	var text string
	if bytes.HasPrefix(value, []byte(`"`)) && json.Unmarshal(value, &text) == nil {
		return []byte(text), "text/plain; charset=utf-8"
	}
	return value, "application/json"
}

func newResponse(reply *outbound.Reply) response {
	out := response{Status: reply.Status, Headers: make(map[string]string, len(reply.Header))}
	for name, values := range reply.Header {
		separator := ", "
		if name == "Set-Cookie" { // its values have commas of their own
			separator = "\n"
		}
		out.Headers[strings.ToLower(name)] = strings.Join(values, separator)
	}
	if utf8.Valid(reply.Body) && bytes.IndexByte(reply.Body, 0) < 0 {
		out.Body = new(string(reply.Body))
	} else {
		out.BodyBase64 = base64.StdEncoding.EncodeToString(reply.Body)
	}
	return out
}
