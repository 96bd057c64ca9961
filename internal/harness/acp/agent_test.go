package acp

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/harness"
	"github.com/gatehouse/gatehouse/internal/proctree"
	"github.com/gatehouse/gatehouse/internal/testkit"
)

// agent lets a test speak for an agent, whose process only joins its stdio to two FIFOs. It is the turn's Reporter too.
type agent struct {
	t       *testing.T
	dir     string
	turn    *harness.Turn
	in      *bufio.Reader
	out     *os.File
	done    chan struct{}
	answer  string
	err     error
	verdict func(harness.Event) harness.Verdict

	mu     sync.Mutex
	said   []string
	events []harness.Event
	used   harness.Usage
}

func newAgent(t *testing.T, engine harness.Settings) *agent {
	a := &agent{t: t, dir: t.TempDir(), verdict: func(harness.Event) harness.Verdict { return harness.Verdict{} }}
	fifo := func(name string) *os.File {
		require.NoError(t, syscall.Mkfifo(filepath.Join(a.dir, name), 0o600))
		file, err := os.OpenFile(filepath.Join(a.dir, name), os.O_RDWR, 0)
		require.NoError(t, err)
		_ = file.SetDeadline(time.Now().Add(testkit.Patience)) // not every system has them for a FIFO
		t.Cleanup(func() { _ = file.Close() })
		return file
	}
	a.in, a.out = bufio.NewReader(fifo("in")), fifo("out")
	a.turn = &harness.Turn{
		Reporter: a, AnswerBytes: 1 << 20,
		Launch: harness.Launch{
			Engine: engine, Workdir: a.dir, StateDir: t.TempDir(), Gateway: harness.Gateway{Relay: []string{"/bin/relay", "mcp"}},
			Program: []string{"/bin/sh", "-c", `echo "$*" > args; cat out & cat > in`, "agent"},
			Env:     map[string]string{"PATH": "/usr/bin:/bin", "HOME": t.TempDir()},
		},
		Prompt: func(remembers bool) string { return map[bool]string{true: "input", false: "recap, input"}[remembers] },
		Start: func(command *exec.Cmd) (*proctree.Tree, error) {
			return proctree.Start(command, filepath.Join(a.dir, "leash"))
		},
	}
	return a
}

func (a *agent) run() {
	a.done = make(chan struct{})
	go func() {
		defer close(a.done)
		a.answer, a.err = Driver{}.Run(a.t.Context(), a.turn)
	}()
}

// start runs a turn, and answers its first request.
func (a *agent) start(capabilities string) {
	a.run()
	a.serve("initialize", `{"protocolVersion":1,"agentCapabilities":`+capabilities+`}`)
}

func (a *agent) send(format string, args ...any) {
	_, err := fmt.Fprintf(a.out, `{"jsonrpc":"2.0",`+format+"}\n", args...)
	require.NoError(a.t, err)
}

// expect reads a request, or with no method a response.
func (a *agent) expect(method string) gjson.Result {
	a.t.Helper()
	line, err := a.in.ReadString('\n')
	require.NoError(a.t, err)
	require.Equal(a.t, method, gjson.Get(line, "method").Str, line)
	return gjson.Parse(line)
}

// serve answers a request after some updates, and returns its parameters.
func (a *agent) serve(method, result string, updates ...string) gjson.Result {
	a.t.Helper()
	request := a.expect(method)
	a.update(updates...)
	a.reply(request, result)
	return request.Get("params")
}

func (a *agent) reply(request gjson.Result, result string) {
	a.send(`"id":%s,"result":%s`, request.Get("id").Raw, result)
}

func (a *agent) update(updates ...string) {
	for _, update := range updates {
		a.send(`"method":"session/update","params":{"sessionId":"s","update":%s}`, update)
	}
}

// permission asks with one option of each kind, named after it, and returns the one that is picked.
func (a *agent) permission(call string, kinds ...string) string {
	var options []string
	for _, kind := range kinds {
		options = append(options, fmt.Sprintf(`{"optionId":%[1]q,"name":%[1]q,"kind":%[1]q}`, kind))
	}
	a.send(`"id":1,"method":"session/request_permission","params":{"sessionId":"s","toolCall":%s,"options":[%s]}`, call, strings.Join(options, ","))
	return a.expect("").Get("result.outcome.optionId").Str
}

func (a *agent) result() (string, error) {
	testkit.Receive(a.t, "the turn's end", a.done)
	return a.answer, a.err
}

func (a *agent) succeeded() string {
	a.t.Helper()
	answer, err := a.result()
	require.NoError(a.t, err)
	return answer
}

func (a *agent) Alive()                       {}
func (a *agent) Remember(conversation string) { a.turn.Conversation = conversation }
func (a *agent) Said(text string)             { a.said = append(a.said, text) }
func (a *agent) Used(usage harness.Usage)     { a.used = usage }

func (a *agent) Hook(_ context.Context, event harness.Event) harness.Verdict {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.events = append(a.events, event)
	return a.verdict(event)
}

func chunk(text string) string {
	return fmt.Sprintf(`{"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":%q}}`, text)
}
