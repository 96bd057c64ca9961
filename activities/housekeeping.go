package activities

import "context"

// SettleLapsedClaims marks as unknown each effect whose claim has lapsed.
func (a *Activities) SettleLapsedClaims(ctx context.Context) error {
	return discreet(ctx, a.Gateway.SettleLapsedClaims(ctx))
}

// Erase removes the arguments and results that have been kept for long enough.
func (a *Activities) Erase(ctx context.Context) error {
	return discreet(ctx, a.Gateway.Erase(ctx))
}
