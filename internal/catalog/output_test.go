package catalog

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/gatehouse/gatehouse/internal/verb"
)

func TestOnlyABuiltInVerbsAnswerIsHeldToItsSchema(t *testing.T) {
	type count struct {
		N int `json:"n"`
	}
	spec := verb.Spec{Identity: verb.Builtin, Input: verb.SchemaOf[count](), Output: verb.SchemaOf[count]()}
	wrong := &verb.Result{StructuredContent: json.RawMessage(`{"n":"a secret"}`)}

	require.NoError(t, mustCompile(t, spec).CheckAnswer(&verb.Result{StructuredContent: json.RawMessage(`{"n":1}`)}))
	require.EqualError(t, mustCompile(t, spec).CheckAnswer(wrong), `the answer breaks the verb's output schema at "n"`)
	spec.Identity = "an upstream"
	require.NoError(t, mustCompile(t, spec).CheckAnswer(wrong))
}
