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
	// AgentProfile is an engine's by default. ResearchProfile is left out of the sessions' catalog.
	AgentProfile    = "agent"
	ResearchProfile = "research"
	// AnyEngine stands for all of them in a profile's engines and sessions.
	AnyEngine = "*"
)

// Profile is a rule for what an agent may have. Its JSON form is stored as a
// binding's ceiling, so it can be added to but not changed.
type Profile struct {
	Verbs    verb.Selectors `yaml:"verbs" json:"verbs" doc:"Names, globs, @read, @write, @destructive and @confirm. A leading ! subtracts, wherever it stands."`
	Approve  verb.Selectors `yaml:"approve" json:"approve" doc:"The same selectors. These verbs are held for a person."`
	Policy   string         `yaml:"policy" json:"policy" doc:"Who decides. With none, each held call is refused."`
	Engines  []string       `yaml:"engines" json:"engines,omitempty" doc:"The full engines that it may open and send work to, or *. Thin ones need no naming."`
	Sessions []string       `yaml:"sessions" json:"sessions,omitempty" doc:"The engines whose sessions it reaches whoever opened them, or *."`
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

// Opens reports whether the profile may use a full engine.
func (p Profile) Opens(engine string) bool { return names(p.Engines, engine) }

// Reaches reports whether the profile grants all of an engine's sessions.
func (p Profile) Reaches(engine string) bool { return names(p.Sessions, engine) }

func names(engines []string, engine string) bool {
	return slices.Contains(engines, engine) || slices.Contains(engines, AnyEngine)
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

	add(AgentProfile, Profile{Verbs: verb.Selectors{"thread.*", "session.*", "overlay", "delivery", "docs", "components"}, Policy: DefaultPolicy})
	add(ResearchProfile, Profile{Verbs: verb.Selectors{"thread.*", "session.*"}, Policy: DefaultPolicy})
}
