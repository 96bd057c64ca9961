package server

import (
	"github.com/gatehouse/gatehouse/internal/access"
	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/gateway"
	"github.com/gatehouse/gatehouse/internal/verb"
	"github.com/gatehouse/gatehouse/model"
)

func (s *Server) listTokens(r request, _ struct{}) ([]api.Token, error) {
	return s.gateway.Tokens(r.Request.Context(), r.person.Workspace)
}

func (s *Server) createToken(r request, input api.NewToken) (api.Token, error) {
	admission := access.Admission{Kind: model.BindingKind(input.Kind), Person: input.Person, Profile: input.Profile, Label: input.Label, Renews: input.Renews}
	if input.TTL != "" {
		var err error
		if admission.TTL, err = config.ParseDuration(input.TTL); err != nil || admission.TTL == 0 {
			return api.Token{}, verb.Errorf(verb.InvalidArguments, "a token's ttl is a length of time above 0, such as 12h or 30d, not %q", input.TTL).WithField("ttl")
		}
	}
	// Else one workspace's admin could make themselves an operator of the whole host.
	if admission.Kind == model.PersonBinding && r.person.Settings.People[input.Person].Operator && !r.person.Operator {
		return api.Token{}, verb.Errorf(verb.RoleDenied, "%s is an operator, and only an operator can make a credential for one", input.Person)
	}
	record, secret, err := s.gateway.Bindings.Create(r.Request.Context(), r.person.Settings, r.actor(), admission)
	if err != nil {
		return api.Token{}, err
	}
	token := gateway.DescribeToken(record)
	token.Token = secret
	return token, nil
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
