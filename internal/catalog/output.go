package catalog

import (
	"bytes"
	"encoding/json"
	"fmt"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/gatehouse/gatehouse/internal/verb"
)

// CheckAnswer fails a built-in verb's answer that breaks its output schema.
// The error names only the place, since it is logged.
func (s *Schema) CheckAnswer(result *verb.Result) error {
	if s.output == nil || result.IsError {
		return nil
	}
	if err := (OutputSchema{s.output}).Check(result.StructuredContent); err != nil {
		return fmt.Errorf("the answer breaks the verb's output schema at %q", verb.AsError(err).Field)
	}
	return nil
}

// OutputSchema is a JSON Schema that an answer must fit.
type OutputSchema struct{ compiled *jsonschema.Schema }

// CompileOutput takes a schema on the same terms as a verb's.
func CompileOutput(schema json.RawMessage) (OutputSchema, error) {
	_, compiled, err := compileDocument(schema)
	return OutputSchema{compiled}, err
}

// Check says how some JSON fails to fit.
func (o OutputSchema) Check(value json.RawMessage) error {
	decoded, err := jsonschema.UnmarshalJSON(bytes.NewReader(value))
	if err != nil {
		return err
	}
	return fit(o.compiled, decoded)
}
