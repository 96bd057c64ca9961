package server

import (
	"net/http"
	"net/url"
	"strings"

	"github.com/gin-gonic/gin"
)

func (s *Server) serveTemporalUI(c *gin.Context) {
	if target := s.waitingApprovalsURL(); target != "" {
		c.Redirect(http.StatusFound, target)
		return
	}
	c.String(http.StatusNotFound, "temporal.ui_url is not set\n")
}

// waitingApprovalsURL is empty when there is no Temporal UI to link to.
func (s *Server) waitingApprovalsURL() string { return s.gateway.Settings.Temporal.UIURL }

// workflowURL is empty when there is no Temporal UI to link to.
func (s *Server) workflowURL(kind, id string) string {
	temporal := s.gateway.Settings.Temporal
	if temporal.UIURL == "" {
		return ""
	}
	return strings.TrimSuffix(temporal.UIURL, "/") + "/namespaces/" + url.PathEscape(temporal.Namespace) + "/workflows/" + url.PathEscape(kind+"/"+id)
}
