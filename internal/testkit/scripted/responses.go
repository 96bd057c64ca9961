package scripted

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
)

// Responses serves the streaming form of OpenAI's Responses API until the test ends.
func Responses(t testing.TB, steps ...Step) *Model {
	return start(t, dialect{path: "/v1/responses", parse: parseResponses, events: responsesEvents}, steps)
}

func parseResponses(request *Request) {
	for _, tool := range request.Body.Get("tools").Array() {
		name := tool.Get("name").String()
		if tool.Get("type").String() != "namespace" {
			request.Tools = append(request.Tools, cmp.Or(name, tool.Get("type").String()))
		}
		for _, member := range tool.Get("tools.#.name").Array() {
			request.Tools = append(request.Tools, name+"."+member.String())
		}
	}
	for _, item := range request.Body.Get("input").Array() {
		if strings.HasSuffix(item.Get("type").String(), "_call_output") {
			request.Results = append(request.Results, ToolResult{Text: text(item.Get("output"))})
		}
	}
}

// ResponseTokens is what the Responses API says that each request has used.
const ResponseTokens = 10

// ResponsesFailure is an action's Tool that fails the request instead, with Text as the reason.
const ResponsesFailure = "(failure)"

func responsesEvents(_ Request, id int, action Action) []string {
	if action.Tool == ResponsesFailure {
		return []string{`{"type":"response.failed","response":{"error":{"code":"invalid_prompt","message":` + quote(action.Text) + `}}}`}
	}
	usage := fmt.Sprintf(`{"input_tokens":%d,"output_tokens":1,"total_tokens":%d}`, ResponseTokens-1, ResponseTokens)
	return []string{
		fmt.Sprintf(`{"type":"response.created","response":{"id":"resp_%d"}}`, id),
		`{"type":"response.output_item.done","output_index":0,"item":` + outputItem(id, action) + `}`,
		fmt.Sprintf(`{"type":"response.completed","response":{"id":"resp_%d","usage":%s}}`, id, usage),
	}
}

func outputItem(id int, action Action) string {
	if action.Tool == "" {
		return `{"type":"message","role":"assistant","content":[{"type":"output_text","text":` + quote(action.Text) + `}]}`
	}
	call := fmt.Sprintf(`"call_id":"call_%d","name":%s`, id, quote(action.Tool))
	if action.Namespace != "" {
		call += `,"namespace":` + quote(action.Namespace)
	}
	if action.Freeform {
		return `{"type":"custom_tool_call",` + call + `,"input":` + quote(action.Input) + `}`
	}
	return `{"type":"function_call",` + call + `,"arguments":` + quote(action.Input) + `}`
}
