package server

import (
	"encoding/json"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/verb"
	"github.com/gatehouse/gatehouse/model"
)

// listAudit shows an admin the whole workspace, and anyone else their own.
func (s *Server) listAudit(r request, _ struct{}) ([]api.AuditEntry, error) {
	filter, err := s.auditFilter(r)
	if err != nil {
		return nil, err
	}
	if r.person.Role != verb.Admin {
		if filter.Person != "" && filter.Person != r.person.Person {
			return nil, verb.Errorf(verb.RoleDenied, "only an admin sees other people's activity")
		}
		filter.Person = r.person.Person
	}
	rows, err := s.gateway.Store.Executions(r.Request.Context(), r.person.Workspace, filter)
	entries := make([]api.AuditEntry, len(rows))
	for i, row := range rows {
		entries[i] = api.AuditEntry{
			ID: row.ID, Kind: string(row.Kind), At: row.At, Person: row.Person, Thread: row.Thread, Binding: row.Binding, Via: row.Via,
			Verb: row.Verb, AuditSlug: row.AuditSlug, SideEffect: row.SideEffect, RequiresConfirmation: row.RequiresConfirmation,
			Outcome: string(row.Outcome), Code: row.Code, Stage: row.Stage, Args: json.RawMessage(row.Args), Destination: row.Destination,
			ResultBytes: row.ResultBytes, DurationMS: float64(row.DurationUS) / 1000, Replay: row.Replay,
			Parent: row.Parent, ApprovalID: row.ApprovalID, DecidedBy: row.DecidedBy,
		}
	}
	return entries, err
}

func (s *Server) auditFilter(r request) (filter model.ExecutionFilter, err error) {
	for name, into := range map[string]*string{"verb": &filter.Verb, "person": &filter.Person, "thread": &filter.Thread, "before": &filter.Before} {
		if *into = r.Query(name); !utf8.ValidString(*into) || strings.ContainsRune(*into, 0) {
			return filter, verb.Errorf(verb.InvalidArguments, "%s must be text", name).WithField(name)
		}
	}
	filter.Verb = s.gateway.VerbName(r.person.Workspace, filter.Verb)
	for name, into := range map[string]*time.Time{"since": &filter.Since, "until": &filter.Until} {
		if text := r.Query(name); text != "" {
			if *into, err = time.Parse(time.RFC3339Nano, text); err != nil {
				return filter, verb.Errorf(verb.InvalidArguments, "%s must be a time such as 2026-01-31T09:00:00Z", name).WithField(name)
			}
		}
	}
	if filter.Limit, err = strconv.Atoi(r.DefaultQuery("limit", "100")); err != nil || filter.Limit < 1 || filter.Limit > api.MaxAuditPage {
		return filter, verb.Errorf(verb.InvalidArguments, "limit must be from 1 to %d; page with before=ID", api.MaxAuditPage).WithField("limit")
	}
	filter.Outcome, err = oneOf(r, "outcome", model.Outcomes)
	return filter, err
}
