package reference

import (
	"bytes"
	"encoding/json"

	"github.com/gatehouse/gatehouse/internal/catalog"
	"github.com/gatehouse/gatehouse/internal/verb"
)

// tool has the shape of an entry of MCP's tools/list.
type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Annotations annotations     `json:"annotations"`
	Input       json.RawMessage `json:"inputSchema"`
	Output      json.RawMessage `json:"outputSchema,omitempty"`
}

type annotations struct {
	Title       string `json:"title,omitempty"`
	ReadOnly    bool   `json:"readOnlyHint"`
	Destructive bool   `json:"destructiveHint"`
	Idempotent  *bool  `json:"idempotentHint,omitempty"`
	OpenWorld   *bool  `json:"openWorldHint,omitempty"`
}

// snapshot is a verb as clients see it, so that a change to it shows in a diff.
func snapshot(v *catalog.Verb) (string, error) {
	encoded, err := verb.Encode(tool{
		Name: v.Tool(), Description: v.Summary, Input: v.AdvertisedInput, Output: v.AdvertisedOutput,
		Annotations: annotations{Title: v.Title, ReadOnly: v.SideEffect == verb.Read, Destructive: v.Destructive, Idempotent: v.Idempotent, OpenWorld: v.OpenWorld},
	})
	if err != nil {
		return "", err
	}
	var indented bytes.Buffer
	err = json.Indent(&indented, encoded, "", "  ")
	return indented.String() + "\n", err
}
