package embedded

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"github.com/labstack/echo/v4"
	"github.com/temporalio/ui-server/v2/server/api"
	"github.com/temporalio/ui-server/v2/server/config"
	"go.temporal.io/api/workflowservice/v1"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	"github.com/gatehouse/gatehouse/internal/temporalui"
)

// startPatience is how long a request waits for a Temporal that is still starting.
const startPatience = 15 * time.Second

// UI is Temporal's own web UI, read-only, for paths under temporalui.EmbeddedPath.
// It checks no credential: whoever mounts it does. Its first request builds it.
type UI struct {
	attached chan struct{}
	handler  func() (http.Handler, error)
}

// NewUI returns a UI whose requests wait for Attach.
func NewUI() *UI { return &UI{attached: make(chan struct{})} }

// Attach has the UI show a server, until ctx ends. Call it once.
func (u *UI) Attach(ctx context.Context, server *Server) {
	u.handler = sync.OnceValues(func() (http.Handler, error) { return buildUI(ctx, server) })
	close(u.attached)
}

func (u *UI) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	setSafeHeaders(w.Header())
	select {
	case <-u.attached:
	case <-r.Context().Done():
		return
	case <-time.After(startPatience):
		w.Header().Set("Retry-After", "5")
		http.Error(w, "Temporal is still starting. Try again in a moment.", http.StatusServiceUnavailable)
		return
	}
	handler, err := u.handler()
	if err != nil {
		slog.Error("the Temporal UI could not be built", "error", err)
		http.Error(w, "The Temporal UI could not be built. The server's log has the cause.", http.StatusInternalServerError)
		return
	}
	handler.ServeHTTP(w, r)
}

// buildUI picks from upstream's routes. It leaves out sign-in and the check for
// releases, and makes the connection itself, so as to guard it and to close it.
func buildUI(ctx context.Context, server *Server) (http.Handler, error) {
	settings, err := config.NewConfigProviderWithRefresh(&config.Config{
		DefaultNamespace: Namespace, DisableNewsFetch: true,
		// These only hide buttons. What refuses a write is in ui_readonly.go.
		DisableWriteActions: true, StartWorkflowDisabled: true, BatchActionsDisabled: true, ActivityCommandsDisabled: true,
	})
	if err != nil {
		return nil, err
	}
	router := echo.New()
	if err := routePages(router); err != nil {
		return nil, err
	}
	connection, err := grpc.NewClient("passthrough:///"+server.Address,
		grpc.WithTransportCredentials(credentials.NewTLS(server.TLS)), grpc.WithUnaryInterceptor(onlyReadingCalls))
	if err != nil {
		return nil, fmt.Errorf("connecting to Temporal: %w", err)
	}
	context.AfterFunc(ctx, func() { _ = connection.Close() })

	v1 := router.Group("/api/v1")
	v1.GET("/settings", api.GetSettings(settings))
	v1.GET("/ui-extensions", api.GetUIExtensions(settings, nil))
	v1.GET(api.WorkflowRawHistoryUrl, api.WorkflowRawHistoryHandler(workflowservice.NewWorkflowServiceClient(connection)))
	v1.Match([]string{http.MethodGet, http.MethodPost}, "/*", api.TemporalAPIHandler(settings, nil, connection), withoutCredentials)
	return http.StripPrefix(temporalui.EmbeddedPath, onlyReadingMethods(router)), nil
}

// withoutCredentials keeps the operator's token and cookie from being passed on to Temporal.
func withoutCredentials(next echo.HandlerFunc) echo.HandlerFunc {
	return func(c echo.Context) error {
		request := c.Request().Clone(c.Request().Context())
		request.Header.Del("Authorization")
		request.Header.Del("Cookie")
		c.SetRequest(request)
		return next(c)
	}
}
