package config

import (
	"fmt"
	"path/filepath"
	"slices"
)

// warnOfExposure looks for an upstream that is handed the data directory, as a
// file server is by "." or by a home directory. A read of it would give an
// agent the owner's credential, and so the power to approve.
func (s *Settings) warnOfExposure(dataDir string) {
	for _, workspace := range s.Workspaces {
		for name, upstream := range workspace.Upstreams {
			if upstream.MCP == nil || !upstream.MCP.Stateful() {
				continue
			}
			for _, argument := range upstream.MCP.Command[1:] {
				if inside, err := filepath.Rel(s.Path(argument), dataDir); err == nil && filepath.IsLocal(inside) {
					s.Warnings = append(s.Warnings, fmt.Sprintf("the upstream %s is given %q, which holds the data directory; "+
						"an agent that can read files there can approve its own calls", name, argument))
				}
			}
		}
	}
	slices.Sort(s.Warnings)
}
