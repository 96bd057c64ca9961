package mcpupstream_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/backends/mcpupstream"
)

const roleVariable = "UPSTREAM_TEST_ROLE"

func TestMain(m *testing.M) {
	switch role := os.Getenv(roleVariable); role {
	case "":
		os.Exit(m.Run())
	case "peer":
		_ = newPeer().Run(context.Background(), &mcp.StdioTransport{})
	case "raw", "modern":
		serveRaw(role == "modern")
	case "broken":
		fmt.Fprintln(os.Stderr, strings.Repeat("noise ", 50_000), "bad key", os.Getenv("KEY"))
		os.Exit(3)
	case "idle":
		idle()
	case "gateway":
		upstream := mcpupstream.Start(
			mcpupstream.Settings{Command: os.Args[:1], Env: map[string]string{roleVariable: "raw"}},
			mcpupstream.Options{MaxResultBytes: resultLimit})
		_, _ = upstream.Call(context.Background(), write("hold", `{}`))
		_, _ = upstream.Call(context.Background(), write("go_deaf", `{}`))
		fmt.Println("ready")
		idle()
	}
}

// idle ignores everything but SIGKILL.
func idle() {
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, syscall.SIGTERM)
	for {
		<-signals
	}
}

// serveRaw is a stdio server that can misbehave. Like the TypeScript SDK, it
// writes a response's id last.
func serveRaw(modernOnly bool) {
	fmt.Println("a banner that isn't JSON")
	input := bufio.NewReader(os.Stdin)
	for {
		line, err := input.ReadString('\n')
		if err != nil {
			return
		}
		request := gjson.Parse(line)
		reply := func(member string) { fmt.Printf(`{%s,"jsonrpc":"2.0","id":%s}`+"\n", member, request.Get("id").Raw) }
		switch method := request.Get("method").Str; {
		case modernOnly && !strings.Contains(line, `protocolVersion":"2026-07-28"`):
			reply(`"error":{"code":-32022,"message":"unsupported version"}`)
		case method == "server/discover":
			reply(`"result":{"supportedVersions":["2026-07-28"],"capabilities":{"tools":{}}}`)
		case method == "initialize":
			reply(`"result":{"protocolVersion":"2025-06-18","capabilities":{"tools":{}},"serverInfo":{"name":"raw","version":"1"}}`)
		case method == "tools/list":
			reply(`"result":{"tools":[{"name":"raw"}]}`)
		case method == "tools/call":
			runRawTool(request.Get("params.name").Str, input, func(text string) {
				reply(fmt.Sprintf(`"result":{"id":1,"content":[{"type":"text","text":%q}]}`, text))
			})
		}
	}
}

// lifeline is a FIFO in the child's directory. The test sees it end when every
// process that held it has.
const lifeline = "lifeline"

var held *os.File

func runRawTool(name string, input *bufio.Reader, say func(string)) {
	switch name {
	case "environment":
		dir, _ := os.Getwd()
		say(strings.Join(append(os.Environ(), "in "+dir), "\n"))
	case "large":
		say(strings.Repeat(`"}],"id":1}\`, 1<<20))
	case "die":
		deaths, _ := os.ReadFile("deaths")
		_ = os.WriteFile("deaths", append(deaths, 'x'), 0o600)
		os.Exit(1)
	case "last_words":
		say("goodbye")
		os.Exit(0)
	case "hold":
		held, _ = os.OpenFile(lifeline, os.O_WRONLY, 0)
		say("")
	case "fork":
		grandchild := exec.Command(os.Args[0])
		grandchild.Env, grandchild.Stdout, grandchild.ExtraFiles = []string{roleVariable + "=idle"}, os.Stdout, []*os.File{held}
		say(fmt.Sprint(grandchild.Start()))
	case "go_deaf":
		say("")
		// It takes the start of one more request, and tells the test so.
		signal.Ignore(syscall.SIGTERM)
		_, _ = input.ReadByte()
		_, _ = io.WriteString(held, "!")
		idle()
	}
}
