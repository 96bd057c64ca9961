package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/verb"
)

// serverName is the name under which a client knows Gatehouse.
const serverName = "gatehouse"

// clientProgram is an MCP client that has its own commands to add and remove a server.
type clientProgram struct {
	add, remove []string
	// note is what its user should know once it is connected.
	note string
}

var clientPrograms = map[string]clientProgram{
	"claude": {add: []string{"mcp", "add", "--scope", "user"}, remove: []string{"mcp", "remove", "--scope", "user"}},
	"codex": {add: []string{"mcp", "add"}, remove: []string{"mcp", "remove"},
		note: "Codex reads the list of tools only when it starts, so restart it after you add an upstream.\n" +
			"It also asks before each write, and `codex exec` refuses them. To leave that to Gatehouse, add this under\n" +
			"[mcp_servers.gatehouse] in its config.toml:\n  default_tools_approval_mode = \"approve\"\n" +
			"With `required = true` there, it won't start without these tools."},
}

// connected is what connect did.
type connected struct {
	Client  string `json:"client"`
	TokenID string `json:"token_id"`
	Profile string `json:"profile"`
	// Configured is false when the snippet is left for the user to add.
	Configured bool `json:"configured"`
	snippet
}

// snippet is the configuration that most MCP clients take.
type snippet struct {
	MCPServers map[string]relayCommand `json:"mcpServers"`
}

type relayCommand struct {
	Command string   `json:"command"`
	Args    []string `json:"args"`
}

func (o *options) connectCommand() *cobra.Command {
	var profile, ttl string
	command := action("connect CLIENT", "Set up claude, codex or a generic MCP client to use this gateway", cobra.ExactArgs(1), func(ctx context.Context, args []string) error {
		if err := errors.Join(checkOneOf("CLIENT", cmp.Or(args[0], "?"), []string{"claude", "codex", "generic"}), checkTTL(ttl)); err != nil {
			return err
		}
		result, err := o.connect(ctx, args[0], profile, ttl)
		return report(o, result, err, showConnected)
	})
	command.Long = "Makes a token that renews with use, keeps it in the data directory, and has the client start `gatehouse mcp`,\n" +
		"which finds the gateway wherever it listens. It runs the client's own command if that is on PATH, and else prints what to add."
	command.Flags().StringVar(&profile, "profile", config.DefaultProfile, "the `profile` that the client gets")
	command.Flags().StringVar(&ttl, "ttl", "30d", "how long the token lasts after its last use: a `duration`")
	return command
}

func (o *options) connect(ctx context.Context, name, profile, ttl string) (*connected, error) {
	dir, err := o.dir()
	if err != nil {
		return nil, err
	}
	executable, err := os.Executable()
	if err != nil {
		return nil, err
	}
	connection := o.connectionName(name, profile)
	made, err := o.makeConnection(ctx, connection, profile, ttl)
	if err != nil {
		return nil, err
	}
	relay := relayCommand{Command: executable, Args: []string{"mcp", "--data", string(dir), "--connection", connection}}
	result := &connected{Client: name, TokenID: made.TokenID, Profile: profile, snippet: snippet{map[string]relayCommand{serverName: relay}}}

	program, known := clientPrograms[name]
	if path, _ := exec.LookPath(name); !known || path == "" {
		return result, nil
	}
	// It fails when there is nothing to remove, and adding says so if there still is.
	_ = exec.CommandContext(ctx, name, append(slices.Clone(program.remove), serverName)...).Run()
	if output, err := exec.CommandContext(ctx, name, program.addArgs(relay)...).CombinedOutput(); err != nil {
		return nil, fmt.Errorf("`%s` failed (%w): %s", shellLine(append([]string{name}, program.addArgs(relay)...)...), err, strings.TrimSpace(string(output)))
	}
	result.Configured = true
	return result, nil
}

func (p clientProgram) addArgs(relay relayCommand) []string {
	return slices.Concat(p.add, []string{serverName, "--", relay.Command}, relay.Args)
}

func showConnected(c *connected) {
	program, known := clientPrograms[c.Client]
	relay := c.MCPServers[serverName]
	switch {
	case c.Configured:
		fmt.Printf("%s now has the MCP server %q, with the profile %s (token %s). Start it anew to use it.\n", c.Client, serverName, c.Profile, c.TokenID)
	case known:
		say("%s is not on PATH. Once it is, run this; or add the snippet below to its MCP servers yourself:\n  %s",
			c.Client, shellLine(append([]string{c.Client}, program.addArgs(relay)...)...))
	default:
		say("Add this to your client's MCP servers. It has the profile %s (token %s):", c.Profile, c.TokenID)
	}
	if !c.Configured && c.Client == "codex" {
		args, _ := verb.Encode(relay.Args) // strings always encode, and TOML reads them alike
		command, _ := verb.Encode(relay.Command)
		fmt.Printf("[mcp_servers.%s]\ncommand = %s\nargs = %s\n", serverName, command, args)
	} else if !c.Configured {
		encoded, _ := json.Marshal(c.snippet)
		printJSON(encoded)
	}
	if program.note != "" {
		say("%s", program.note)
	}
}
