package config

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestANotifiersMistakeHasItsLineAndQuotesNoSecret(t *testing.T) {
	for notifier, message := range map[string]string{
		`{}`: "give a webhook to post to, or a command to run",
		`{webhook: "https://example.com/marker", secret: marker, command: [x]}`: "give either webhook or command, not both",
		`{webhook: "https://example.com/marker"}`:                               "a webhook needs a secret",
		`{webhook: "example.com/marker", secret: marker}`:                       "webhook must be a URL",
		`{webhook: "https://example.com/marker", secret: "whsec_marker!"}`:      "a secret that starts with whsec_ must go on in base64",
		`{webhook: "https://example.com/marker", secret: marker, env: {A: b}}`:  "env goes with command",
		`{command: [x], secret: marker}`:                                        "secret goes with webhook",
		`{command: ["", marker]}`:                                               "command must start with a program",
		`{command: [x], env: {"A=B": marker}}`:                                  `env: "A=B" is not a variable's name`,
		`{webhok: marker}`:                                                      `unknown key "webhok"; did you mean "webhook"?`,
	} {
		_, err := load(t, "approvals:\n  policies:\n    default:\n      notify:\n        - {command: [./fine]}\n        - "+notifier+"\n")
		require.ErrorContains(t, err, "line 6: approvals.policies.default.notify: "+message)
		require.NotContains(t, err.Error(), "marker")
	}
}
