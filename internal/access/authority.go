// Package access says what a token stands for and what it may have: bindings,
// their ceilings, and people's roles.
package access

import (
	"slices"

	"github.com/gatehouse/gatehouse/internal/audit"
	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/verb"
	"github.com/gatehouse/gatehouse/model"
)

// Authority is a binding, or a person without one, as of one moment. It is
// never changed; ask again for each request.
type Authority struct {
	verb.Caller
	Operator bool
	// Record is nil when the owner acts through the data directory.
	Record *model.Binding
	// Ceiling is the profile as it was at admission, and Today as it is now.
	// One that has left the settings admits nothing.
	Ceiling, Today config.Profile
	Settings       *config.Workspace
	// Version is the authority version at which all this was true.
	Version int64
}

// Admits reports whether the binding may reach a verb.
func (a *Authority) Admits(spec *verb.Spec) bool {
	return a.Ceiling.Admits(spec) && a.Today.Admits(spec)
}

// Policies returns those whose approval a call of the verb needs. With none,
// the call isn't held.
func (a *Authority) Policies(spec *verb.Spec) []string {
	var policies []string
	for _, profile := range [...]*config.Profile{&a.Ceiling, &a.Today} {
		if profile.Holds(spec) && !slices.Contains(policies, profile.Policy) {
			policies = append(policies, profile.Policy)
		}
	}
	return policies
}

// Gains reports whether being admitted anew would give the binding the verb,
// or free it from an approval that only its ceiling asks for.
func (a *Authority) Gains(spec *verb.Spec) bool {
	anew := Authority{Ceiling: a.Today, Today: a.Today}
	return anew.Admits(spec) && (!a.Admits(spec) || !slices.Equal(a.Policies(spec), anew.Policies(spec)))
}

// Actor is the person as audit names them.
func (a *Authority) Actor(via string) audit.Actor {
	return audit.Actor{Workspace: a.Workspace, Person: a.Person, Via: via}
}

// MayVouchFor refuses unless the person may make a credential for the one named.
func (a *Authority) MayVouchFor(name string) error {
	switch {
	case name == "" || name == a.Person:
		return nil
	case a.Role != verb.Admin:
		return verb.Errorf(verb.RoleDenied, "only an admin can make a credential for someone else")
	// Else one workspace's admin could make themselves an operator of the whole host.
	case a.Settings.People[name].Operator && !a.Operator:
		return verb.Errorf(verb.RoleDenied, "%s is an operator, and only an operator can make a credential for one", name)
	}
	return nil
}

// MayDecide reports whether each of the policies has the person as an approver.
// A policy that doesn't exist has nobody.
func MayDecide(workspace *config.Workspace, policies []string, person string, role verb.Role) bool {
	accepts := func(approver string) bool {
		if approver[0] == '@' {
			return role.AtLeast(verb.Role(approver[1:]))
		}
		return approver == person && role.AtLeast(verb.Allowlisted)
	}
	for _, name := range policies {
		if !slices.ContainsFunc(workspace.Approvals.Policies[name].Approvers, accepts) {
			return false
		}
	}
	return len(policies) > 0
}
