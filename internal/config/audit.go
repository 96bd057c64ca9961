package config

import "regexp"

// Audit says how long a workspace's audit trail is kept.
type Audit struct {
	Retention Duration `yaml:"retention" doc:"How long an entry is kept, such as 90d. Open entries stay. Without it, all are kept for good."`
}

var onlyMinutes = regexp.MustCompile(`^\d+m$`)

// validate refuses the two values that could be written to mean a long time,
// and would empty the trail for good.
func (a Audit) validate(problems *Problems, at Place) {
	switch at = at.At("retention"); {
	case at.node == nil:
	case a.Retention == 0:
		problems.Add(at, "must be longer than 0; leave it out to keep every entry")
	case onlyMinutes.MatchString(at.node.Value):
		problems.Add(at, "%s is minutes, not months; write days, as in 180d, or %.0fs if you mean it", at.node.Value, a.Retention.Std().Seconds())
	}
}
