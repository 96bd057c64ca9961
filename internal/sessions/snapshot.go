package sessions

import (
	"context"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/model"
)

// Snapshot says what a session is doing.
func (s *Sessions) Snapshot(ctx context.Context, limits config.Limits, session *model.Session) (api.Session, error) {
	snapshots, err := s.snapshots(ctx, limits, []model.Session{*session})
	if err != nil {
		return api.Session{}, err
	}
	return snapshots[0], nil
}

func (s *Sessions) snapshots(ctx context.Context, limits config.Limits, sessions []model.Session) ([]api.Session, error) {
	snapshots, byID, ids := make([]api.Session, len(sessions)), map[string]*api.Session{}, make([]string, len(sessions))
	for i := range sessions {
		ids[i], snapshots[i], byID[sessions[i].ID] = sessions[i].ID, describeSession(&sessions[i]), &snapshots[i]
	}
	queues, err := s.Store.Queues(ctx, ids, model.Now().Add(-limits.StallAfter.Std()))
	if err != nil {
		return nil, err
	}
	for _, queue := range queues {
		snapshot := byID[queue.Session]
		if snapshot.Queued, snapshot.Status = queue.Count, api.SessionQueued; queue.Old > 0 {
			snapshot.Status = api.SessionStalled
		}
	}
	started, err := s.Store.StartedWorks(ctx, ids)
	if err != nil {
		return nil, err
	}
	works, err := s.describeWorks(ctx, limits, started)
	for _, work := range works {
		snapshot := byID[work.Session]
		snapshot.Running, snapshot.Approvals, snapshot.Status = work.Work, work.Approvals, api.SessionRunning
		if work.Status == api.WorkBlocked {
			snapshot.Status = api.SessionBlocked
		} else if work.Stalled {
			snapshot.Status = api.SessionStalled
		}
	}
	return snapshots, err
}

func describeSession(session *model.Session) api.Session {
	snapshot := api.Session{
		Session: session.ID, Definition: session.Engine, Title: session.Title, State: session.State, Status: api.SessionIdle,
		Presentation: session.Presentation, Profile: session.Profile, Person: session.Person, Parent: session.Parent, Depth: session.Depth,
		Thread: session.Thread, Execution: session.Execution, Host: session.HostName, Workdir: session.Workdir, Budgets: session.Budgets,
		CreatedAt: session.CreatedAt, ClosedAt: session.ClosedAt,
	}
	if session.State == model.SessionClosed {
		snapshot.Status = api.SessionClosed
	}
	if session.Presentation == model.Window {
		snapshot.Window = &api.Window{Open: session.Attempt != "", Problem: session.Problem, Attach: "gatehouse sessions attach " + session.ID}
	}
	if checkout := session.Worktree; checkout != nil {
		snapshot.Worktree = &api.Worktree{Branch: checkout.Branch, Path: checkout.Path}
	}
	return snapshot
}

// describeWorks leaves out the answers, and the presentation.
func (s *Sessions) describeWorks(ctx context.Context, limits config.Limits, works []model.Work) ([]api.Work, error) {
	var bindings []string
	for _, work := range works {
		if work.State == model.WorkRunning {
			bindings = append(bindings, work.Binding)
		}
	}
	pending, err := s.Store.PendingApprovalsOf(ctx, bindings)
	if err != nil {
		return nil, err
	}
	awaited := map[string][]string{}
	for _, approval := range pending {
		awaited[approval.Binding] = append(awaited[approval.Binding], approval.ID)
	}
	described := make([]api.Work, len(works))
	for i, work := range works {
		d := api.Work{
			Work: work.ID, Session: work.Session, Status: api.WorkPending, State: work.State, Seq: work.Seq, Person: work.Person, Typed: work.Typed,
			Approvals: awaited[work.Binding], Execution: work.Execution, CreatedAt: work.CreatedAt, StartedAt: work.StartedAt, EndedAt: work.EndedAt,
			Usage: api.Usage{ToolCalls: work.ToolCalls, Tokens: work.Tokens, CostUSD: work.CostUSD},
		}
		switch {
		case work.State == model.WorkEnded:
			d.Status, d.Outcome, d.Reason, d.Worktree = api.WorkReady, work.Outcome, work.Reason, work.Changes
		case len(d.Approvals) > 0:
			d.Status = api.WorkBlocked
		case work.Started():
			d.Stalled = model.Now().Sub(*work.ActiveAt) > limits.StallAfter.Std()
		}
		described[i] = d
	}
	return described, nil
}

// addAnswers gives ended works their answers, in order, for as long as those fit in one result.
func (s *Sessions) addAnswers(ctx context.Context, limits config.Limits, works []api.Work) error {
	room := limits.ResultBytes
	for i := range works {
		work := &works[i]
		if work.Status != api.WorkReady {
			continue
		}
		text, err := s.Store.WorkText(ctx, work.Work)
		if err != nil {
			return err
		}
		if work.TextOmitted = len(works) > 1 && int64(len(text.Answer)) > room; work.TextOmitted {
			continue
		}
		if room -= int64(len(text.Answer)); len(text.Answer) > 0 || work.Outcome == model.WorkSucceeded {
			work.Text, work.Value = new(string(text.Answer)), text.Value
		}
	}
	return nil
}
