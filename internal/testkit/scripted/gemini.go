package scripted

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"testing"
)

// GeminiModel is the Request.Header that has the model's name, which the Gemini API takes in the path.
const GeminiModel = "Scripted-Model"

// Gemini serves the streaming form of the Gemini API until the test ends. Each response uses three tokens.
func Gemini(t testing.TB, steps ...Step) *Model {
	model := &Model{t: t, dialect: dialect{parse: parseContents, events: contentsEvents}, steps: steps}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name, streams := strings.CutSuffix(path.Base(r.URL.Path), ":streamGenerateContent")
		if !streams {
			http.NotFound(w, r)
			return
		}
		r.Header.Set(GeminiModel, name)
		model.serve(unnamedEvents{w}, r)
	}))
	t.Cleanup(server.Close)
	model.URL = server.URL
	return model
}

// unnamedEvents drops the line that names an event, which Google's client can't read.
type unnamedEvents struct{ http.ResponseWriter }

func (w unnamedEvents) Write(event []byte) (int, error) {
	_, err := w.ResponseWriter.Write(bytes.TrimPrefix(event, []byte("event: \n")))
	return len(event), err
}

func parseContents(request *Request) {
	for _, name := range request.Body.Get("tools.#.functionDeclarations.#.name|@flatten").Array() {
		request.Tools = append(request.Tools, name.String())
	}
	for _, response := range request.Body.Get("contents.#.parts.#.functionResponse.response|@flatten").Array() {
		failure := response.Get("error")
		request.Results = append(request.Results, ToolResult{Text: cmp.Or(failure.String(), response.Get("output").String()), IsError: failure.Exists()})
	}
}

func contentsEvents(_ Request, _ int, action Action) []string {
	part := `{"text":` + quote(action.Text) + `}`
	if action.Tool != "" {
		part = fmt.Sprintf(`{"functionCall":{"name":%s,"args":%s}}`, quote(action.Tool), action.Input)
	}
	const usage = `{"promptTokenCount":2,"candidatesTokenCount":1,"totalTokenCount":3}`
	return []string{`{"candidates":[{"content":{"role":"model","parts":[` + part + `]},"finishReason":"STOP"}],"usageMetadata":` + usage + `}`}
}
