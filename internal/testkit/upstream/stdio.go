package upstream

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"os"
	"strings"

	"github.com/stretchr/testify/require"
)

// A stdio upstream is the test binary, started again with relayFlag. It only
// carries bytes between its stdio and the Server, so handlers and the ledger
// stay in the test, while the gateway has a real child process to manage.
const relayFlag = "-testkit.relay-stdio-to"

// hello is a relay's first line.
type hello struct {
	PID int
	Env []string
}

func init() {
	if len(os.Args) != 3 || os.Args[1] != relayFlag {
		return
	}
	if err := relay(os.Args[2]); err != nil {
		fmt.Fprintln(os.Stderr, "stdio upstream:", err)
		os.Exit(1)
	}
	os.Exit(0)
}

// relay returns when either side closes.
func relay(address string) error {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	if err := json.NewEncoder(conn).Encode(hello{PID: os.Getpid(), Env: os.Environ()}); err != nil {
		return err
	}
	ended := make(chan error, 2)
	carry := func(to io.Writer, from io.Reader) {
		_, err := io.Copy(to, from)
		ended <- err
	}
	go carry(conn, os.Stdin)
	go carry(os.Stdout, conn)
	return <-ended
}

// Command starts a process that serves this server's tools on stdio, as a session of its own.
func (s *Server) Command() []string {
	s.t.Helper()
	s.stdioOnce.Do(s.acceptRelays)
	self, err := os.Executable()
	require.NoError(s.t, err)
	return []string{self, relayFlag, s.stdio}
}

// OverStdio is the value of an upstream's `mcp:` setting that runs Command.
func (s *Server) OverStdio() string {
	s.t.Helper()
	command, err := json.Marshal(s.Command())
	require.NoError(s.t, err)
	return `{command: ` + string(command) + `}`
}

func (s *Server) acceptRelays() {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(s.t, err)
	s.stdio = listener.Addr().String()
	ctx, cancel := context.WithCancel(context.Background())
	s.t.Cleanup(func() {
		cancel()
		_ = listener.Close()
	})
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go s.serveRelay(ctx, conn)
		}
	}()
}

func (s *Server) serveRelay(ctx context.Context, conn net.Conn) {
	ctx, end := context.WithCancel(ctx)
	defer end()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	send := func(message string) { _, _ = io.WriteString(conn, message+"\n") } // one write, so lines don't mix

	lines := bufio.NewReader(conn)
	var child hello
	if first, err := lines.ReadBytes('\n'); err != nil || json.Unmarshal(first, &child) != nil {
		return
	}
	session := s.openSession(child.PID, child.Env)
	defer s.forgetSessions(func(other *Session) bool { return other == session })
	go forwardNotifications(ctx, session, send)

	for {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		request := &Request{Message: strings.TrimSpace(line), Session: session, Gone: ctx.Done(), notify: send}
		s.record(request)
		if !request.wantsResponse() {
			continue
		}
		go func() {
			if response := s.respond(request); response != "" {
				send(response)
			} else {
				end()
			}
		}()
	}
}

func forwardNotifications(ctx context.Context, session *Session, send func(message string)) {
	for {
		select {
		case message := <-session.outbox:
			send(message)
		case <-ctx.Done():
			return
		}
	}
}
