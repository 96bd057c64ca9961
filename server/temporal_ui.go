package server

import (
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/gatehouse/gatehouse/internal/temporalui"
	"github.com/gatehouse/gatehouse/internal/verb"
)

// serveTemporalUI shows the embedded UI, or sends the operator to the same page of an outside one.
func (s *Server) serveTemporalUI(c *gin.Context) {
	if s.TemporalUI != nil {
		s.TemporalUI.ServeHTTP(c.Writer, c.Request)
		return
	}
	outside := s.temporalSite().URL
	if outside == "" {
		s.showProblem(c, verb.Errorf(verb.NotFound, "this gateway uses an outside Temporal, and temporal.ui_url is not set").
			WithRemedy("Set it to the address of that Temporal's UI, and restart."))
		return
	}
	page := strings.TrimPrefix(c.Request.URL.RequestURI(), temporalui.EmbeddedPath)
	c.Redirect(http.StatusFound, strings.TrimSuffix(outside, "/")+page)
}

// waitingApprovalsURL is empty when there is no Temporal UI to link to.
func (s *Server) waitingApprovalsURL() string { return s.temporalSite().WaitingApprovals() }

// workflowURL is empty when there is no Temporal UI to link to.
func (s *Server) workflowURL(kind, id string) string { return s.temporalSite().Workflow(kind, id) }

func (s *Server) temporalSite() temporalui.Site {
	if s.TemporalUI != nil {
		return temporalui.Site{URL: s.baseURL() + temporalui.EmbeddedPath, Namespace: temporalui.EmbeddedNamespace}
	}
	outside := s.gateway.Settings.Temporal
	return temporalui.Site{URL: outside.UIURL, Namespace: outside.Namespace}
}
