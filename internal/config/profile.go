package config

import (
	"slices"

	"github.com/gatehouse/gatehouse/internal/verb"
)

const (
	// DefaultProfile and DefaultPolicy always exist.
	DefaultProfile = "default"
	DefaultPolicy  = "default"
	// NoPolicy makes every request for approval unavailable.
	NoPolicy = "none"
)

// Profile is a rule for what an agent may have. Its JSON form is stored as a
// binding's ceiling, so it can be added to but not changed.
type Profile struct {
	Verbs   verb.Selectors `yaml:"verbs" json:"verbs" doc:"Names, globs, @read, @write, @destructive and @confirm. A leading ! subtracts, wherever it stands."`
	Approve verb.Selectors `yaml:"approve" json:"approve" doc:"The same selectors. These verbs are held for a person."`
	Policy  string         `yaml:"policy" json:"policy" doc:"Who decides. With none, each held call is refused."`
	// Also is what a built-in profile adds to the one that it is derived from.
	Also verb.Selectors `yaml:"-" json:"also,omitempty"`
	// Builtin profiles may name verbs that this workspace doesn't have.
	Builtin bool `yaml:"-" json:"-"`
}

// Admits reports whether the profile has a verb.
func (p Profile) Admits(spec *verb.Spec) bool {
	return spec.Admission == verb.Always || p.Verbs.Admit(spec) || p.Also.Admit(spec)
}

// Holds reports whether a call of the verb waits for a person.
func (p Profile) Holds(spec *verb.Spec) bool {
	return spec.Admission != verb.Always && p.Approve.Select(spec)
}

// addBuiltinProfiles adds those that the file doesn't replace.
func addBuiltinProfiles(profiles map[string]Profile) {
	add := func(name string, profile Profile) {
		if _, replaced := profiles[name]; !replaced {
			profile.Builtin = true
			profiles[name] = profile
		}
	}
	add(DefaultProfile, Profile{Verbs: verb.Selectors{"*"}, Approve: verb.Selectors{"@destructive"}, Policy: DefaultPolicy})

	readonly := profiles[DefaultProfile]
	readonly.Verbs = slices.Concat(readonly.Verbs, verb.Selectors{"!@write"})
	readonly.Also = verb.Selectors{"thread.message"}
	add("readonly", readonly)

	assistant := profiles[DefaultProfile]
	assistant.Also = verb.Selectors{"message.reply"}
	add("assistant", assistant)

	add("agent", Profile{Verbs: verb.Selectors{"thread.*", "session.*", "overlay", "delivery", "docs", "components"}, Policy: DefaultPolicy})
	add("research", Profile{Verbs: verb.Selectors{"thread.*", "session.*"}, Policy: DefaultPolicy})
}
