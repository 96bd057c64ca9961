package upstream

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"

	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/testkit"
)

// Request is a JSON-RPC request or notification that the server accepted.
type Request struct {
	// Message is the whole text, and Method its method.
	Message, Method string
	// Tool and Arguments, as JSON text, are those of a tools/call.
	Tool, Arguments string
	// Header is nil over stdio.
	Header  http.Header
	Session *Session
	// Gone is closed when the connection that brought the request ends.
	Gone <-chan struct{}

	notify func(message string)
}

// Get reads a gjson path in the message, such as "params._meta".
func (r *Request) Get(path string) gjson.Result { return gjson.Get(r.Message, path) }

// Progress reports progress from a handler, if the caller asked for it.
func (r *Request) Progress(progress, total int) {
	if token := r.Get("params._meta.progressToken"); token.Exists() {
		const form = `{"jsonrpc":"2.0","method":"notifications/progress","params":{"progressToken":%s,"progress":%d,"total":%d}}`
		r.notify(fmt.Sprintf(form, token.Raw, progress, total))
	}
}

func (s *Server) record(request *Request) {
	request.Method = request.Get("method").String()
	if request.Method == "tools/call" {
		request.Tool = request.Get("params.name").String()
		request.Arguments = cmp.Or(request.Get("params.arguments").Raw, "{}")
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ledger = append(s.ledger, request)
}

// Ledger is every request so far, oldest first. A restart keeps it.
func (s *Server) Ledger() []*Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.ledger)
}

// Requests are the ledger's entries with this method.
func (s *Server) Requests(method string) []*Request {
	return slices.DeleteFunc(s.Ledger(), func(r *Request) bool { return r.Method != method })
}

// Calls are the ledger's calls of this tool, answered or not.
func (s *Server) Calls(tool string) []*Request {
	return slices.DeleteFunc(s.Requests("tools/call"), func(r *Request) bool { return r.Tool != tool })
}

// AwaitRequests is Requests, once there are at least count.
func (s *Server) AwaitRequests(method string, count int) []*Request {
	s.t.Helper()
	testkit.Await(s.t, fmt.Sprintf("%d of %s at the upstream", count, method), func() bool { return len(s.Requests(method)) >= count })
	return s.Requests(method)
}

// AwaitCalls is Calls, once there are at least count.
func (s *Server) AwaitCalls(tool string, count int) []*Request {
	s.t.Helper()
	testkit.Await(s.t, fmt.Sprintf("%d of %s at the upstream", count, tool), func() bool { return len(s.Calls(tool)) >= count })
	return s.Calls(tool)
}
