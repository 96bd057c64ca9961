package upstream

import (
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"
)

const sessionHeader = "Mcp-Session-Id"

// OverHTTP is the value of an upstream's `mcp:` setting that reaches this server by HTTP.
func (s *Server) OverHTTP() string { return `{url: ` + quote(s.URL) + `}` }

// Start listens again after Stop, on the same port.
func (s *Server) Start() {
	s.t.Helper()
	listener, err := net.Listen("tcp", s.address)
	require.NoError(s.t, err)
	server := &http.Server{Handler: http.HandlerFunc(s.serveHTTP)}
	served := make(chan struct{})
	go func() {
		defer close(served)
		_ = server.Serve(listener) // ends with Stop
	}()
	s.address = listener.Addr().String()
	s.stopHTTP = func() {
		_ = server.Close()
		<-served // only then is the port certain to be free
	}
}

// Stop closes the HTTP port and its connections, and forgets their sessions.
func (s *Server) Stop() {
	s.stopHTTP()
	s.ForgetSessions()
}

// Restart is Stop and Start.
func (s *Server) Restart() {
	s.t.Helper()
	s.Stop()
	s.Start()
}

// ForgetSessions makes the server answer 404 to the HTTP sessions so far. Connections stay open.
func (s *Server) ForgetSessions() {
	s.forgetSessions(func(session *Session) bool { return session.PID == 0 })
}

func (s *Server) serveHTTP(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return
	}
	id := r.Header.Get(sessionHeader)
	session := s.findSession(id)
	if gjson.GetBytes(body, "method").String() == "initialize" {
		session = s.openSession(0, nil)
		w.Header().Set(sessionHeader, session.ID)
	}
	switch {
	case session == nil && id != "":
		http.Error(w, "unknown session", http.StatusNotFound)
	case r.Method == http.MethodPost:
		s.servePost(w, &Request{Message: string(body), Header: r.Header, Session: session, Gone: r.Context().Done()})
	case session == nil:
		http.Error(w, "no session", http.StatusBadRequest)
	case r.Method == http.MethodDelete:
		s.forgetSessions(func(other *Session) bool { return other == session })
	default:
		writeEvent(w, ": open")
		forwardNotifications(r.Context(), session, func(message string) { writeEvent(w, "data: "+message) })
	}
}

// servePost answers in JSON, unless the handler sends a notification first.
func (s *Server) servePost(w http.ResponseWriter, request *Request) {
	if request.Session == nil && request.Get("method").String() != "server/discover" {
		http.Error(w, "no session", http.StatusBadRequest)
		return
	}
	streaming := false
	request.notify = func(message string) {
		streaming = true
		writeEvent(w, "data: "+message)
	}
	s.record(request)
	if !request.wantsResponse() {
		w.WriteHeader(http.StatusAccepted)
		return
	}
	switch response := s.respond(request); {
	case response == "":
		panic(http.ErrAbortHandler)
	case streaming:
		writeEvent(w, "data: "+response)
	default:
		w.Header().Set("Content-Type", "application/json")
		_, _ = io.WriteString(w, response)
	}
}

// writeEvent ignores errors: a client may leave at any time.
func writeEvent(w http.ResponseWriter, line string) {
	w.Header().Set("Content-Type", "text/event-stream")
	_, _ = fmt.Fprintf(w, "%s\n\n", line)
	_ = http.NewResponseController(w).Flush()
}
