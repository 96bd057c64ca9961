package server

import (
	"encoding/json"
	"net/http"
	"reflect"
	"strings"

	"github.com/gin-gonic/gin"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/tidwall/gjson"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/verb"
)

// These are the parts of OpenAPI 3.1 that the admin API needs.
type (
	operation struct {
		ID          string                `json:"operationId"`
		Summary     string                `json:"summary"`
		Description string                `json:"description"`
		Security    []map[string][]string `json:"security"`
		Parameters  []parameter           `json:"parameters,omitempty"`
		Body        *payload              `json:"requestBody,omitempty"`
		Responses   map[string]payload    `json:"responses"`
	}
	parameter struct {
		Name        string             `json:"name"`
		In          string             `json:"in"`
		Description string             `json:"description,omitempty"`
		Required    bool               `json:"required,omitempty"`
		Schema      *jsonschema.Schema `json:"schema"`
	}
	payload struct {
		Description string           `json:"description,omitempty"`
		Required    bool             `json:"required,omitempty"`
		Content     map[string]media `json:"content"`
	}
	media struct {
		Schema *jsonschema.Schema `json:"schema"`
	}
	securityScheme struct {
		Type        string `json:"type"`
		Scheme      string `json:"scheme"`
		Description string `json:"description"`
	}
	openAPIDocument struct {
		OpenAPI    string                          `json:"openapi"`
		Info       map[string]string               `json:"info"`
		Paths      map[string]map[string]operation `json:"paths"`
		Components struct {
			SecuritySchemes map[string]securityScheme  `json:"securitySchemes"`
			Schemas         map[string]json.RawMessage `json:"schemas"`
		} `json:"components"`
	}
)

// OpenAPI describes the admin API, from the routes that serve it.
func OpenAPI() (json.RawMessage, error) {
	d := &openAPIDocument{OpenAPI: "3.1.0", Info: map[string]string{"title": "Gatehouse admin API", "version": "1"}, Paths: map[string]map[string]operation{}}
	d.Components.Schemas = map[string]json.RawMessage{}
	d.Components.SecuritySchemes = map[string]securityScheme{"person": {"http", "bearer", "A person's token, or a signed-in browser's key. An agent's token is refused."}}
	for _, r := range new(Server).apiRoutes() {
		d.add(r)
	}
	return json.MarshalIndent(d, "", "  ")
}

func (d *openAPIDocument) add(r route) {
	text := &jsonschema.Schema{Type: "string"}
	op := operation{ID: r.name, Summary: r.summary, Description: r.audience.describe(), Security: []map[string][]string{}, Responses: map[string]payload{
		"200":     d.answer(r.output),
		"default": {Description: "A refusal or a failure.", Content: map[string]media{gin.MIMEJSON: {d.schemaOf(reflect.TypeFor[verb.Failure]())}}},
	}}
	segments := strings.Split(api.Prefix+r.path, "/")
	for i, segment := range segments {
		if name, variable := strings.CutPrefix(segment, ":"); variable {
			segments[i], op.Parameters = "{"+name+"}", append(op.Parameters, parameter{Name: name, In: "path", Required: true, Schema: text})
		}
	}
	inBody := r.input.NumField()
	for name, field := range queryFields(r.input) {
		inBody, op.Parameters = inBody-1, append(op.Parameters, parameter{Name: name, In: "query", Description: field.Tag.Get("doc"), Schema: text})
	}
	if r.method == http.MethodPost && inBody > 0 {
		op.Body = &payload{Content: map[string]media{gin.MIMEJSON: {d.schemaOf(r.input)}}}
		op.Body.Required = gjson.GetBytes(d.Components.Schemas[r.input.Name()], "required.0").Exists()
	}
	if !r.audience.anonymous {
		op.Security = append(op.Security, map[string][]string{"person": {}})
		op.Parameters = append(op.Parameters, parameter{Name: "workspace", In: "query", Description: "If given, it must be the credential's.", Schema: text})
	}
	path := strings.Join(segments, "/")
	if d.Paths[path] == nil {
		d.Paths[path] = map[string]operation{}
	}
	d.Paths[path][strings.ToLower(r.method)] = op
}

func (d *openAPIDocument) answer(output map[string]reflect.Type) payload {
	answer := payload{Description: "The answer.", Content: map[string]media{}}
	for mediaType, t := range output {
		schema := &jsonschema.Schema{Type: "string"}
		if mediaType == gin.MIMEJSON {
			schema = d.schemaOf(t)
		} else if t != nil {
			schema.Description = "A stream, each of whose items is " + d.schemaOf(t).Ref + "."
		}
		answer.Content[mediaType] = media{schema}
	}
	return answer
}

// schemaOf refers to a type's schema among the components.
func (d *openAPIDocument) schemaOf(t reflect.Type) *jsonschema.Schema {
	switch {
	case t == reflect.TypeFor[json.RawMessage]():
		return &jsonschema.Schema{Type: "object"}
	case t.Kind() == reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: d.schemaOf(t.Elem())}
	case t.Kind() == reflect.Pointer:
		return d.schemaOf(t.Elem())
	}
	d.Components.Schemas[t.Name()] = verb.SchemaOfType(t)
	return &jsonschema.Schema{Ref: "#/components/schemas/" + t.Name()}
}

func (a audience) describe() string {
	switch {
	case a.anonymous:
		return "It needs no credential."
	case a.operator:
		return "For operators."
	case a.role == "":
		return "For anyone with a credential."
	}
	return "For the role " + string(a.role) + " and above."
}
