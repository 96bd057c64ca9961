package acp

import (
	"os/exec"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/gatehouse/gatehouse/internal/harness"
)

// hermes runs in its owner's home, which has its login, its memory and its conversations.
var hermes = preset{
	plan: func(engine harness.Settings) (harness.Plan, error) {
		return harness.Plan{Program: []string{"hermes"}, Locations: []string{"HERMES_HOME"}, Tokens: true}, fullOnly("Hermes", engine)
	},
	prepare: func(launch *harness.Launch) (*exec.Cmd, error) {
		launch.Env["HERMES_ACP_SKIP_CONFIGURED_MCP"] = "1"
		return launch.Command("acp"), nil
	},
	// A call's title is "name: preview". A permission request has an id and a title of another form.
	toolName: func(id sdk.ToolCallId, title string) string {
		if !strings.HasPrefix(string(id), "tc-") {
			return ""
		}
		name, _, _ := strings.Cut(title, ":")
		if strings.Contains(name, " ") {
			return ""
		}
		return name
	},
	takesHTTP: true,
}
