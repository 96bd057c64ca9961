package server

import (
	"context"
	"errors"
	"net"
	"net/http"

	"github.com/gin-gonic/gin"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/datadir"
	"github.com/gatehouse/gatehouse/internal/gateway"
)

// healthz also answers a command's challenge; see datadir.Server.Proof.
func (s *Server) healthz(c *gin.Context) {
	if challenge := c.GetHeader(datadir.ChallengeHeader); challenge != "" {
		local := c.Request.Context().Value(http.LocalAddrContextKey).(net.Addr)
		c.Header(datadir.ProofHeader, s.identity.Proof(challenge, local.String(), c.Request.RemoteAddr))
	}
	c.String(http.StatusOK, "ok\n")
}

func (s *Server) readyz(c *gin.Context) {
	if s.status(c.Request.Context()).Ready {
		c.String(http.StatusOK, "ready\n")
	} else {
		c.String(http.StatusServiceUnavailable, "not ready\n")
	}
}

// status doesn't depend on Temporal: requests are accepted while it is down.
func (s *Server) status(ctx context.Context) api.Status {
	status := api.Status{URL: s.identity.URL, Version: s.gateway.Version}
	status.Draining, status.RunningCalls = s.drain.state()
	status.RunningCalls += s.gateway.Approvals.Applying()
	now, err := s.gateway.Now(ctx)
	switch {
	case errors.Is(err, gateway.ErrBehind):
		status.Problem = err.Error()
	case err != nil:
		status.Problem = "the database can't be reached"
		return status
	case status.Draining:
		status.Problem = "it is draining"
	}
	status.Ready, status.Epoch, status.SettingsRevision = status.Problem == "", now.Versions.Epoch, now.Revision()
	return status
}
