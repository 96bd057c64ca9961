package embedded

import (
	"context"
	"fmt"
	"net/http"
	"path"
	"regexp"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
)

const (
	readOnly = "this Temporal UI is read-only"
	// detailsQuery gives a workflow's current details. The SDK answers it, with no code of ours.
	detailsQuery = "__temporal_workflow_metadata"
	// maxQueryBytes is ample for that query, which has no arguments.
	maxQueryBytes = 16 << 10
)

var (
	detailsQueryPath = regexp.MustCompile(`^/api/v1/namespaces/[^/]+/workflows/[^/]+/query/` + detailsQuery + `$`)
	readingCall      = regexp.MustCompile(`^(Get|List|Describe|Count)[A-Z]`)
)

// onlyReadingMethods lets through GET, HEAD and the one POST that a workflow's page needs.
func onlyReadingMethods(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		request := r.Clone(r.Context())
		switch {
		case r.Method == http.MethodGet, r.Method == http.MethodHead:
			request.Method = http.MethodGet // net/http drops the body for a HEAD
		case r.Method == http.MethodPost && detailsQueryPath.MatchString(r.URL.EscapedPath()):
			request.Body = http.MaxBytesReader(w, r.Body, maxQueryBytes)
		default:
			w.Header().Set("Allow", "GET, HEAD")
			w.Header().Set("Content-Type", "application/json")
			w.WriteHeader(http.StatusMethodNotAllowed)
			fmt.Fprintf(w, `{"message": %q}`, readOnly) // the form that the UI shows
			return
		}
		next.ServeHTTP(w, request)
	})
}

// onlyReadingCalls judges what Temporal would really get. So it holds however
// a path, a body or a header that overrides the method was turned into a call.
func onlyReadingCalls(ctx context.Context, method string, request, reply any, connection *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
	query, _ := request.(*workflowservice.QueryWorkflowRequest)
	if !readingCall.MatchString(path.Base(method)) && query.GetQuery().GetQueryType() != detailsQuery {
		return serviceerror.NewPermissionDenied(readOnly, "")
	}
	return invoke(ctx, method, request, reply, connection, options...)
}
