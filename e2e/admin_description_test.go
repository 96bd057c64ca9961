package e2e

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/stretchr/testify/require"
)

var (
	adminPathVariable = regexp.MustCompile(`\{(\w+)\}`)
	adminItemSchema   = regexp.MustCompile(`#/components/schemas/(\w+)`)
	adminValidation   = &openapi3filter.Options{IncludeResponseStatus: true, AuthenticationFunc: openapi3filter.NoopAuthenticationFunc}
)

// adminDescription is the OpenAPI document that a gateway serves.
type adminDescription struct {
	document *openapi3.T
	// routes has the operations by id.
	routes map[string]*routers.Route
}

func loadAdminDescription(t *testing.T, served string) *adminDescription {
	t.Helper()
	document, err := openapi3.NewLoader().LoadFromData([]byte(served))
	require.NoError(t, err)
	require.NoError(t, document.Validate(t.Context()))
	d := &adminDescription{document, map[string]*routers.Route{}}
	for path, item := range document.Paths.Map() {
		for method, operation := range item.Operations() {
			d.routes[operation.OperationID] = &routers.Route{Spec: document, Path: path, PathItem: item, Method: method, Operation: operation}
		}
	}
	return d
}

func (d *adminDescription) needsCredential(operation string) bool {
	return len(*d.routes[operation].Operation.Security) > 0
}

func (d *adminDescription) checkRequest(call adminCall, request *http.Request) error {
	input := &openapi3filter.RequestValidationInput{Request: request, Route: d.routes[call.operation], Options: adminValidation}
	if variable := adminPathVariable.FindStringSubmatch(input.Route.Path); variable != nil {
		input.PathParams = map[string]string{variable[1]: call.id}
	}
	return openapi3filter.ValidateRequest(request.Context(), input)
}

func (d *adminDescription) requireRequest(t *testing.T, call adminCall, request *http.Request) {
	t.Helper()
	require.NoError(t, d.checkRequest(call, request), call.operation)
	described := d.routes[call.operation].Operation
	require.True(t, call.body == nil || described.RequestBody != nil, "the body of %s is not described", call.operation)
	for name := range request.URL.Query() {
		require.NotNil(t, described.Parameters.GetByInAndName("query", name), "the parameter %s of %s is not described", name, call.operation)
	}
}

func (d *adminDescription) checkAnswer(operation string, answer adminAnswer) error {
	return openapi3filter.ValidateResponse(answer.request.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: answer.request, Route: d.routes[operation]},
		Status:                 answer.status, Header: answer.header, Body: io.NopCloser(strings.NewReader(answer.body)), Options: adminValidation,
	})
}

func (d *adminDescription) requireAnswer(t *testing.T, operation string, answer adminAnswer) {
	t.Helper()
	if answer.status != http.StatusOK || answer.mediaType == "application/json" {
		require.NoError(t, d.checkAnswer(operation, answer), "%s: %s", operation, answer.body)
		return
	}
	// OpenAPI 3.1 has no word for a stream's items, so their schema is named in prose.
	media := d.routes[operation].Operation.Responses.Status(http.StatusOK).Value.Content[answer.mediaType]
	require.NotNil(t, media, "%s answers with %s, which is not described", operation, answer.mediaType)
	named := adminItemSchema.FindStringSubmatch(media.Schema.Value.Description)
	require.NotNil(t, named, "the items of %s are not described", operation)
	item := d.document.Components.Schemas[named[1]].Value
	if answer.mediaType == "text/csv" {
		rows, err := csv.NewReader(strings.NewReader(answer.body)).ReadAll()
		require.NoError(t, err)
		require.Subset(t, item.Properties, rows[0])
		return
	}
	for line := range strings.Lines(answer.body) {
		var value any
		require.NoError(t, json.Unmarshal([]byte(line), &value))
		require.NoError(t, item.VisitJSON(value), "%s: %s", operation, line)
	}
}
