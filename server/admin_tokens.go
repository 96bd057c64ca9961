package server

import (
	"time"

	"github.com/gatehouse/gatehouse/internal/access"
	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/gateway"
	"github.com/gatehouse/gatehouse/internal/verb"
	"github.com/gatehouse/gatehouse/model"
)

func (s *Server) tokenRoutes() []route {
	return []route{
		get("listTokens", "/tokens", "List the tokens and sign-ins, newest first", admins, s.listTokens),
		post("createToken", "/tokens", "Make a token, whose secret only this answer has", admins, s.createToken),
		post("revokeToken", "/tokens/:id/revoke", "End a token or a sign-in, and withdraw the approvals that it is waiting for", admins, s.revokeToken),
		post("refreshToken", "/tokens/:id/refresh", "Admit a token anew under today's profile, keeping its secret", admins, s.refreshToken),
	}
}

func (s *Server) listTokens(r request, _ struct{}) ([]api.Token, error) {
	return s.gateway.Tokens(r.Request.Context(), r.person.Workspace)
}

func (s *Server) createToken(r request, input api.NewToken) (api.Token, error) {
	admission := access.Admission{Kind: model.BindingKind(input.Kind), Person: input.Person, Profile: input.Profile, Label: input.Label, Renews: input.Renews}
	var err error
	if admission.TTL, err = parseTTL(input.TTL); err != nil {
		return api.Token{}, err
	}
	if admission.Kind == model.PersonBinding {
		if err := r.person.MayVouchFor(input.Person); err != nil {
			return api.Token{}, err
		}
	}
	record, secret, err := s.gateway.Bindings.Create(r.Request.Context(), r.person.Settings, r.actor(), admission)
	if err != nil {
		return api.Token{}, err
	}
	token := gateway.DescribeToken(record)
	token.Token = secret
	return token, nil
}

// parseTTL returns 0 for one that wasn't given.
func parseTTL(text string) (time.Duration, error) {
	ttl, err := config.ParseDuration(text)
	if text != "" && (err != nil || ttl == 0) {
		return 0, verb.Errorf(verb.InvalidArguments, "a ttl is a length of time above 0, such as 12h or 30d, not %q", text).WithField("ttl")
	}
	return ttl, nil
}

func (s *Server) revokeToken(r request, _ struct{}) (api.Token, error) {
	return describeToken(s.gateway.Revoke(r.Request.Context(), r.actor(), r.Param("id")))
}

func (s *Server) refreshToken(r request, _ struct{}) (api.Token, error) {
	return describeToken(s.gateway.Bindings.Refresh(r.Request.Context(), r.person.Settings, r.actor(), r.Param("id")))
}

func describeToken(record *model.Binding, err error) (api.Token, error) {
	if err != nil {
		return api.Token{}, err
	}
	return gateway.DescribeToken(record), nil
}
