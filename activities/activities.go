// Package activities holds the steps that workflows take. Each is a thin call
// to an owner, and is safe to repeat. What goes in or out enters Temporal's
// history, so it is only ids, states and times.
package activities

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"github.com/gatehouse/gatehouse/internal/gateway"
	"github.com/gatehouse/gatehouse/model"
)

// Activities are registered under their methods' names, which running
// workflows have in their histories: add methods, but don't rename them.
type Activities struct {
	Gateway *gateway.Gateway
}

// NotFound is the type of the error for a record that doesn't exist.
const NotFound = "NotFound"

// discreet logs an error, and gives Temporal one that says nothing of it.
func discreet(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if errors.Is(err, model.ErrNotFound) {
		return temporal.NewNonRetryableApplicationError("there is no such record", NotFound, nil)
	}
	info := activity.GetInfo(ctx)
	slog.Warn("a workflow's step failed, and will be tried again", "workflow", info.WorkflowExecution.ID, "step", info.ActivityType.Name, "error", err)
	return temporal.NewApplicationError("the step failed; the worker's log has the cause", "StepFailed")
}

// heartbeat tells Temporal that this process is alive, until stop.
func heartbeat(ctx context.Context) (stop func()) {
	beating, stop := context.WithCancel(ctx)
	go func() {
		ticker := time.NewTicker(time.Second)
		defer ticker.Stop()
		for {
			select {
			case <-ticker.C:
				activity.RecordHeartbeat(ctx)
			case <-beating.Done():
				return
			}
		}
	}()
	return stop
}
