package activities

import (
	"context"
	"time"
)

// SettleLapsedClaims marks as unknown each effect whose claim has lapsed.
func (a *Activities) SettleLapsedClaims(ctx context.Context) error {
	return discreet(ctx, a.Gateway.SettleLapsedClaims(ctx))
}

// pruningBudget leaves most of a step's time limit spare, and keeps a worker
// that is stopping from waiting long.
const pruningBudget = 3 * time.Second

// Erase removes the arguments, results and audit entries that have been kept
// for long enough. It reports whether it ran out of time with entries left.
func (a *Activities) Erase(ctx context.Context) (more bool, err error) {
	if err = a.Gateway.Erase(ctx); err == nil {
		more, err = a.Gateway.Prune(ctx, pruningBudget)
	}
	return more, discreet(ctx, err)
}
