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
	// Inherited are the ceilings and today's profiles of the binding's ancestors.
	Inherited []config.Profile
	// Revoked is true if the binding or an ancestor has been. Lapsed is true if
	// an ancestor has run out.
	Revoked, Lapsed bool
	Settings        *config.Workspace
	// Version is the authority version at which all this was true.
	Version int64
}

// Admits reports whether the binding may reach a verb.
func (a *Authority) Admits(spec *verb.Spec) bool {
	return a.allAgree(func(profile config.Profile) bool { return profile.Admits(spec) })
}

// Opens reports whether the binding may use a full engine.
func (a *Authority) Opens(engine string) bool {
	return a.allAgree(func(profile config.Profile) bool { return profile.Opens(engine) })
}

// MayRunOn reports whether all who stand above the binding may use a full engine.
func (a *Authority) MayRunOn(engine string) bool {
	return !slices.ContainsFunc(a.Inherited, func(profile config.Profile) bool { return !profile.Opens(engine) })
}

// Reaches reports whether the binding is granted all of an engine's sessions.
func (a *Authority) Reaches(engine string) bool {
	return a.allAgree(func(profile config.Profile) bool { return profile.Reaches(engine) })
}

func (a *Authority) allAgree(allows func(config.Profile) bool) bool {
	return allows(a.Ceiling) && allows(a.Today) && !slices.ContainsFunc(a.Inherited, func(profile config.Profile) bool { return !allows(profile) })
}

// Policies returns those whose approval a call of the verb needs. With none,
// the call isn't held.
func (a *Authority) Policies(spec *verb.Spec) []string {
	return a.policiesWhere(func(profile config.Profile) bool { return profile.Holds(spec) })
}

// AllPolicies returns those whose approval a request needs that is about no verb.
func (a *Authority) AllPolicies() []string {
	// A profile that has left the settings has no policy, and so no approver.
	return a.policiesWhere(func(config.Profile) bool { return true })
}

func (a *Authority) policiesWhere(applies func(config.Profile) bool) (policies []string) {
	for _, profiles := range [...][]config.Profile{{a.Ceiling, a.Today}, a.Inherited} {
		for _, profile := range profiles {
			if applies(profile) && !slices.Contains(policies, profile.Policy) {
				policies = append(policies, profile.Policy)
			}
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
