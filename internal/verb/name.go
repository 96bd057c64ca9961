package verb

import (
	"crypto/sha256"
	"encoding/hex"
	"regexp"
	"strings"
)

// maxToolName leaves room for a client's own prefix within the 64 characters
// that model APIs allow.
const maxToolName = 48

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]`)

// ToolName turns a verb's name into its tool's, and leaves a tool's as it is.
func ToolName(name string) string { return strings.ReplaceAll(name, ".", "_") }

// UpstreamName returns the name of the verb for an upstream's tool. It depends
// on these two alone, so no name moves when other tools come or go.
func UpstreamName(upstream, tool string) string {
	name := upstream + "." + unsafeInName.ReplaceAllString(tool, "_")
	if name == upstream+"."+tool && len(name) <= maxToolName {
		return name
	}
	sum := sha256.Sum256([]byte(tool))
	suffix := "_" + hex.EncodeToString(sum[:4])
	return name[:min(len(name), maxToolName-len(suffix))] + suffix
}

// Family returns the part of a verb's or tool's name that says whose it is.
func Family(name string) string {
	if end := strings.IndexAny(name, "._"); end >= 0 {
		return name[:end]
	}
	return name
}
