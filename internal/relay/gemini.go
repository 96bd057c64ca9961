package relay

import (
	"encoding/json"

	"github.com/gatehouse/gatehouse/internal/verb"
)

// geminiCLI is the name of a client that must be shown no output schema. It takes an error's JSON
// text for structured content, checks that against the schema, and tells its model only of the mismatch.
const geminiCLI = "gemini-cli-mcp-client"

// withoutOutputSchemas rewrites an answer to tools/list, and leaves any other message as it is.
func withoutOutputSchemas(message []byte) []byte {
	var answer, result map[string]json.RawMessage
	var tools []map[string]json.RawMessage
	if json.Unmarshal(message, &answer) != nil || json.Unmarshal(answer["result"], &result) != nil || json.Unmarshal(result["tools"], &tools) != nil {
		return message
	}
	for _, tool := range tools {
		delete(tool, "outputSchema")
	}
	// All of it was JSON before.
	result["tools"], _ = verb.Encode(tools)
	answer["result"], _ = verb.Encode(result)
	message, _ = verb.Encode(answer)
	return message
}
