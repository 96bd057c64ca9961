package claudecode

import (
	"strings"

	"github.com/gatehouse/gatehouse/internal/harness"
)

// servers is the file of --mcp-config.
type servers struct {
	ByName map[string]server `json:"mcpServers"`
}

type server struct {
	Type    string            `json:"type"`
	Command string            `json:"command,omitempty"`
	Args    []string          `json:"args,omitempty"`
	Env     map[string]string `json:"env,omitempty"`
	URL     string            `json:"url,omitempty"`
	Headers map[string]string `json:"headers,omitempty"`

	TimeoutMS int64 `json:"timeout,omitempty"`
	// AlwaysLoad shows the model the tools without its searching for them.
	AlwaysLoad bool `json:"alwaysLoad,omitempty"`
}

func newServers(relay []string, own map[string]harness.MCPServer) servers {
	gateway := newServer(harness.MCPServer{Command: relay})
	gateway.TimeoutMS, gateway.AlwaysLoad = longestWait.Milliseconds(), true
	all := servers{ByName: map[string]server{harness.ServerName: gateway}}
	for name, settings := range own {
		all.ByName[name] = newServer(settings)
	}
	return all
}

func newServer(settings harness.MCPServer) server {
	if settings.URL != "" {
		// Headers are expanded once more, when the harness connects.
		return server{Type: "http", URL: literal(settings.URL), Headers: literals(literals(settings.Headers))}
	}
	s := server{Type: "stdio", Command: literal(settings.Command[0]), Env: literals(settings.Env)}
	for _, argument := range settings.Command[1:] {
		s.Args = append(s.Args, literal(argument))
	}
	return s
}

// dollarVariable holds a dollar sign.
const dollarVariable = "GATEHOUSE_DOLLAR"

// literal keeps text from one pass of the harness's expansion of ${NAME}, which has no escape.
func literal(text string) string { return strings.ReplaceAll(text, "${", "${"+dollarVariable+"}{") }

func literals(values map[string]string) map[string]string {
	kept := make(map[string]string, len(values))
	for name, value := range values {
		kept[name] = literal(value)
	}
	return kept
}
