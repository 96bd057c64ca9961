package verb

import "slices"

// Role is a person's standing in a workspace.
type Role string

const (
	Blocked     Role = "blocked"
	Unknown     Role = "unknown"
	Allowlisted Role = "allowlisted"
	Member      Role = "member"
	Admin       Role = "admin"
)

// Roles lists the roles from lowest to highest.
var Roles = []Role{Blocked, Unknown, Allowlisted, Member, Admin}

// AtLeast reports whether r is minimum or above. A blocked person meets no
// minimum, and nobody meets one that isn't a role.
func (r Role) AtLeast(minimum Role) bool {
	needed := slices.Index(Roles, minimum)
	return r != Blocked && needed >= 0 && slices.Index(Roles, r) >= needed
}
