package catalog

import (
	"cmp"
	"maps"
	"slices"

	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/verb"
)

// applyRules overrides a spec with the settings, and fills in its defaults.
func applyRules(spec verb.Spec, rules config.VerbRules) *verb.Spec {
	spec.SideEffect = cmp.Or(rules.SideEffect, spec.SideEffect)
	if rules.Destructive != nil {
		spec.Destructive = *rules.Destructive
		if spec.Destructive {
			spec.SideEffect = verb.Write
		}
	}
	spec.Destructive = spec.Destructive && spec.SideEffect == verb.Write
	if rules.RequiresConfirmation != nil {
		spec.RequiresConfirmation = *rules.RequiresConfirmation
	}
	if rules.Audit != nil {
		spec.AuditAll, spec.AuditFields = rules.Audit.All, rules.Audit.Names
	}
	spec.MinRole = cmp.Or(rules.MinRole, spec.MinRole, verb.Member)
	spec.AuditSlug = cmp.Or(rules.AuditSlug, spec.AuditSlug, spec.Name)
	spec.Summary = cmp.Or(rules.Summary, spec.Summary)
	spec.Timeout = cmp.Or(rules.Timeout.Std(), spec.Timeout, verb.DefaultTimeout)

	// The settings add to a built-in verb's gates; they can't take one away.
	spec.Context = merged(rules.Context, spec.Context)
	spec.Recipients = merged(rules.Recipients, spec.Recipients)
	spec.Resources = slices.Compact(slices.Sorted(slices.Values(slices.Concat(rules.Resources, spec.Resources))))
	return &spec
}

func merged(base, over map[string]string) map[string]string {
	both := map[string]string{}
	maps.Copy(both, base)
	maps.Copy(both, over)
	return both
}
