package demo

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	mcpclient "github.com/mark3labs/mcp-go/client"
	"github.com/mark3labs/mcp-go/client/transport"
	"github.com/mark3labs/mcp-go/mcp"
)

// stage is the real programs that the demo runs, all on its own directory.
type stage struct {
	executable, dir string
	server          *exec.Cmd
	agent           *mcpclient.Client
}

// command gets no environment, so none of the user's settings or tokens apply.
func (s *stage) command(ctx context.Context, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, s.executable, append(args, "--data", s.dir)...)
	command.Env = []string{}
	if zone, set := os.LookupEnv("TZ"); set {
		command.Env = append(command.Env, "TZ="+zone)
	}
	return command
}

// run returns what a gatehouse command prints.
func (s *stage) run(ctx context.Context, args ...string) (string, error) {
	output, err := s.command(ctx, args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("gatehouse %s: %w: %s", strings.Join(args, " "), err, output)
	}
	return string(output), nil
}

// startServer returns the line in which the server says that it is ready.
func (s *stage) startServer(ctx context.Context) (string, error) {
	server := s.command(ctx, "serve")
	log, err := server.StderrPipe()
	if err != nil {
		return "", err
	}
	if err := server.Start(); err != nil {
		return "", err
	}
	s.server = server
	lines, said := bufio.NewScanner(log), ""
	for lines.Scan() {
		if line := lines.Text(); strings.HasPrefix(line, "Gatehouse is ready") {
			go func() {
				for lines.Scan() {
				}
			}()
			return line, nil
		}
		said += "\n" + lines.Text()
	}
	return "", errors.New("the server did not start:" + said)
}

func (s *stage) killServer() {
	if s.server != nil {
		_ = s.server.Process.Kill()
		_ = s.server.Wait() // it reports the kill
		s.server = nil
	}
}

// connectAgent starts an MCP client on the relay, as Claude Code or Codex would.
func (s *stage) connectAgent(ctx context.Context) (err error) {
	s.agent, err = mcpclient.NewStdioMCPClientWithOptions(s.executable, nil, nil,
		transport.WithCommandFunc(func(context.Context, string, []string, []string) (*exec.Cmd, error) {
			return s.command(ctx, "mcp"), nil
		}))
	if err != nil {
		return err
	}
	_, err = s.agent.Initialize(ctx, mcp.InitializeRequest{Params: mcp.InitializeParams{ClientInfo: mcp.Implementation{Name: "demo", Version: "1"}}})
	return err
}

// call returns the text of a tool's result.
func (s *stage) call(ctx context.Context, tool string, args any) (string, error) {
	result, err := s.agent.CallTool(ctx, mcp.CallToolRequest{Params: mcp.CallToolParams{Name: tool, Arguments: args}})
	if err != nil {
		return "", fmt.Errorf("calling %s: %w", tool, err)
	}
	if len(result.Content) == 0 {
		return "", fmt.Errorf("%s gave an empty result", tool)
	}
	return mcp.GetTextFromContent(result.Content[0]), nil
}

func (s *stage) close() {
	if s.agent != nil {
		_ = s.agent.Close()
	}
	s.killServer()
}
