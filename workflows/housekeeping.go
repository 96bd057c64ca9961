package workflows

import (
	"time"

	"go.temporal.io/sdk/workflow"
)

const (
	housekeepingInterval = time.Minute
	// roundsPerRun keeps each run's history short.
	roundsPerRun = 240
)

// Housekeeping runs for as long as its gateway exists. It settles the direct
// calls whose outcome never came, and erases what has been kept for long enough.
func Housekeeping(ctx workflow.Context) error {
	workflow.SetCurrentDetails(ctx, "Each minute: settles lapsed claims, and erases old arguments, results and audit entries.")
	for range roundsPerRun {
		forgetWakes(ctx)
		if err := take(ctx, steps.SettleLapsedClaims); err != nil {
			return err
		}
		var backlog bool
		if err := begin(ctx, steps.Erase).Get(ctx, &backlog); err != nil {
			return err
		}
		if backlog {
			continue // the step paces itself
		}
		if _, err := awaitWake(ctx, housekeepingInterval, "next round"); err != nil {
			return err
		}
	}
	return workflow.NewContinueAsNewError(ctx, Housekeeping)
}
