package codex

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
)

// strictSchema has only keywords that the Responses API takes in strict mode.
type strictSchema struct {
	Type                 string                  `json:"type"`
	Title                string                  `json:"title"`
	Description          string                  `json:"description"`
	Enum                 []json.RawMessage       `json:"enum"`
	Items                *strictSchema           `json:"items"`
	Properties           map[string]strictSchema `json:"properties"`
	Required             []string                `json:"required"`
	AdditionalProperties *bool                   `json:"additionalProperties"`
}

// ifStrict returns a schema that the model can be held to, and else nil. Codex
// always asks for strict mode, where any other schema fails the whole request.
func ifStrict(schema json.RawMessage) json.RawMessage {
	decoder := json.NewDecoder(bytes.NewReader(schema))
	decoder.DisallowUnknownFields()
	var root strictSchema
	if decoder.Decode(&root) != nil || root.Type != "object" || !root.closed() {
		return nil
	}
	return schema
}

// closed reports whether each value has a type, and each object requires all its members and allows no other.
func (s strictSchema) closed() bool {
	switch s.Type {
	case "":
		return false
	case "array":
		return s.Items != nil && s.Items.closed()
	case "object":
		for _, property := range s.Properties {
			if !property.closed() {
				return false
			}
		}
		return s.Properties != nil && s.AdditionalProperties != nil && !*s.AdditionalProperties &&
			slices.Equal(slices.Sorted(maps.Keys(s.Properties)), slices.Sorted(slices.Values(s.Required)))
	}
	return true
}
