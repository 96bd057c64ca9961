package server

import (
	"github.com/gatehouse/gatehouse/internal/api"
)

func (s *Server) showStatus(r request, _ struct{}) (api.Status, error) {
	return s.status(r.Request.Context()), nil
}

func (s *Server) reload(r request, _ struct{}) (*api.Reloaded, error) {
	return s.gateway.Reload(r.Request.Context(), r.actor())
}

// startDrain answers at once, or with ?wait=true when the calls have finished.
func (s *Server) startDrain(r request, _ struct{}) (api.Status, error) {
	ctx, finished := r.Request.Context(), s.beginDrain()
	for _, done := range []<-chan struct{}{finished, s.WorkerStopped} {
		if done != nil && r.Query("wait") == "true" {
			select {
			case <-done:
			case <-ctx.Done():
			}
		}
	}
	return s.status(ctx), nil
}
