package approvals

import (
	"context"

	"github.com/gatehouse/gatehouse/internal/access"
	"github.com/gatehouse/gatehouse/internal/verb"
	"github.com/gatehouse/gatehouse/model"
)

// MayDecide reports whether the person is an approver under all these policies.
func MayDecide(person *access.Authority, policies []string) bool {
	return access.MayDecide(person.Settings, policies, person.Person, person.Role)
}

// maySee lets an admin see all, and others what they asked for or may decide.
func maySee(person *access.Authority, asker string, policies []string) bool {
	return person.Role == verb.Admin || person.Person == asker || MayDecide(person, policies)
}

// Get returns one approval that a person may see.
func (a *Approvals) Get(ctx context.Context, person *access.Authority, id string) (*model.Approval, error) {
	approval, err := a.find(ctx, person.Workspace, id)
	if err == nil && !maySee(person, approval.Person, approval.Policies) {
		return nil, noSuchApproval(id)
	}
	return approval, err
}

// List returns the approvals that a person may see.
func (a *Approvals) List(ctx context.Context, person *access.Authority, filter model.ApprovalFilter) ([]model.Approval, error) {
	if person.Role != verb.Admin {
		groups, err := a.Store.ApprovalGroups(ctx, person.Workspace, filter.States)
		if err != nil {
			return nil, err
		}
		filter.Audience = &model.ApprovalAudience{Person: person.Person}
		for _, group := range groups {
			if MayDecide(person, group.Policies) {
				filter.Audience.Policies = append(filter.Audience.Policies, group.Policies)
			}
		}
	}
	return a.Store.Approvals(ctx, person.Workspace, filter)
}

// Tally counts the open approvals that a person may see, and by state those of
// them that the person may decide.
func (a *Approvals) Tally(ctx context.Context, person *access.Authority) (open int, theirs map[model.ApprovalState]int, err error) {
	groups, err := a.Store.ApprovalGroups(ctx, person.Workspace, model.OpenApprovalStates)
	theirs = map[model.ApprovalState]int{}
	for _, group := range groups {
		if maySee(person, group.Person, group.Policies) {
			open += group.Count
		}
		if MayDecide(person, group.Policies) {
			theirs[group.State] += group.Count
		}
	}
	return open, theirs, err
}
