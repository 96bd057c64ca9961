package server

import (
	"net/url"
	"slices"
	"strings"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/approvals"
	"github.com/gatehouse/gatehouse/internal/verb"
	"github.com/gatehouse/gatehouse/model"
)

func (s *Server) listApprovals(r request, _ struct{}) ([]api.Approval, error) {
	state, err := oneOf(r, "state", model.ApprovalStates)
	if err != nil {
		return nil, err
	}
	records, err := s.gateway.Approvals.List(r.Request.Context(), r.person, state)
	listed := make([]api.Approval, len(records))
	for i := range records {
		listed[i] = s.summarize(&records[i])
	}
	return listed, err
}

func (s *Server) showApproval(r request, _ struct{}) (api.Approval, error) {
	return s.inFull(s.gateway.Approvals.Get(r.Request.Context(), r.person, r.Param("id")))
}

func (s *Server) decide(approve bool) func(request, api.Decision) (api.Approval, error) {
	return func(r request, input api.Decision) (api.Approval, error) {
		decision := approvals.Decision{Approve: approve, Reason: input.Reason, Digest: input.Digest, Via: r.via()}
		return s.inFull(s.gateway.Approvals.Decide(r.Request.Context(), r.person, r.Param("id"), decision))
	}
}

func (s *Server) resolve(r request, input api.Resolution) (api.Approval, error) {
	state := model.ApprovalState(input.State)
	if state != model.ApprovalApplied && state != model.ApprovalFailed {
		return api.Approval{}, verb.Errorf(verb.InvalidArguments, "an approval is resolved as applied or as failed").WithField("state")
	}
	return s.inFull(s.gateway.Approvals.Resolve(r.Request.Context(), r.person, r.Param("id"), state == model.ApprovalApplied, r.via()))
}

func (s *Server) summarize(a *model.Approval) api.Approval {
	return api.Approval{
		ID: a.ID, Kind: a.Kind, State: string(a.State), Verb: a.Verb, Digest: a.Digest,
		Person: a.Person, Thread: a.Thread, Binding: a.Binding, Execution: a.Execution, Policies: a.Policies,
		CreatedAt: a.CreatedAt, ExpiresAt: a.ExpiresAt, EndedAt: a.EndedAt,
		DecidedBy: a.DecidedBy, DecidedAt: a.DecidedAt, DecidedVia: a.DecidedVia, ResolvedBy: a.ResolvedBy,
		Code: a.Code, Reason: approvals.Explain(a), Erased: a.Salt == nil, WorkflowURL: s.workflowURL(string(model.ApprovalWakeup), a.ID),
	}
}

func (s *Server) inFull(record *model.Approval, err error) (api.Approval, error) {
	if err != nil {
		return api.Approval{}, err
	}
	approval := s.summarize(record)
	approval.Proposal = record.Proposal
	if result := approvals.ResultOf(record); result != nil && !approval.Erased {
		approval.Result, err = verb.Encode(result)
	}
	return approval, err
}

// workflowURL is empty when there is no Temporal UI to link to.
func (s *Server) workflowURL(kind, id string) string {
	temporal := s.gateway.Settings.Temporal
	if temporal.UIURL == "" {
		return ""
	}
	return strings.TrimSuffix(temporal.UIURL, "/") + "/namespaces/" + url.PathEscape(temporal.Namespace) + "/workflows/" + url.PathEscape(kind+"/"+id)
}

// oneOf reads an optional query parameter that has a fixed set of values.
func oneOf[T ~string](r request, name string, valid []T) (T, error) {
	value := T(r.Query(name))
	if value != "" && !slices.Contains(valid, value) {
		return "", verb.Errorf(verb.InvalidArguments, "the %s %q is not one of %v", name, value, valid).WithField(name)
	}
	return value, nil
}
