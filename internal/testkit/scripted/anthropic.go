package scripted

import (
	"fmt"
	"testing"
)

// Anthropic serves the streaming form of the Messages API until the test ends.
func Anthropic(t testing.TB, steps ...Step) *Model {
	return start(t, dialect{path: "/v1/messages", parse: parseMessages, events: messagesEvents}, steps)
}

func parseMessages(request *Request) {
	for _, name := range request.Body.Get("tools.#.name").Array() {
		request.Tools = append(request.Tools, name.String())
	}
	for _, message := range request.Body.Get("messages").Array() {
		for _, block := range message.Get(`content.#(type=="tool_result")#`).Array() {
			request.Results = append(request.Results, ToolResult{Text: text(block.Get("content")), IsError: block.Get("is_error").Bool()})
		}
	}
}

func messagesEvents(request Request, id int, action Action) []string {
	block := `{"type":"text","text":""}`
	delta := `{"type":"text_delta","text":` + quote(action.Text) + `}`
	stop := "end_turn"
	if action.Tool != "" {
		block = fmt.Sprintf(`{"type":"tool_use","id":"toolu_%d","name":%s,"input":{}}`, id, quote(action.Tool))
		delta = `{"type":"input_json_delta","partial_json":` + quote(action.Input) + `}`
		stop = "tool_use"
	}
	message := fmt.Sprintf(`{"id":"msg_%d","type":"message","role":"assistant","model":%s,"content":[],"usage":{"input_tokens":1,"output_tokens":1}}`,
		id, quote(request.Body.Get("model").String()))
	return []string{
		`{"type":"message_start","message":` + message + `}`,
		`{"type":"content_block_start","index":0,"content_block":` + block + `}`,
		`{"type":"content_block_delta","index":0,"delta":` + delta + `}`,
		`{"type":"content_block_stop","index":0}`,
		`{"type":"message_delta","delta":{"stop_reason":"` + stop + `"},"usage":{"output_tokens":1}}`,
		`{"type":"message_stop"}`,
	}
}
