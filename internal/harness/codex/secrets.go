package codex

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/gatehouse/gatehouse/internal/harness"
)

// shortestSecret spares values such as "1" and "true".
const shortestSecret = 8

// withoutSecrets takes an engine's values out of an error of Codex's, which may quote a URL or a service's reply.
func withoutSecrets(launch *harness.Launch, err error) error {
	if err == nil {
		return nil
	}
	secrets := slices.AppendSeq([]string{launch.Env[keyVariableIn(launch.Env)]}, maps.Values(launch.Engine.Env))
	for _, server := range launch.Engine.MCPServers {
		secrets = slices.AppendSeq(slices.AppendSeq(append(secrets, server.URL), maps.Values(server.Env)), maps.Values(server.Headers))
	}
	// One may be a part of another.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	text := err.Error()
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, "[redacted]")
		}
	}
	return errors.New(text)
}
