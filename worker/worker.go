package worker

import (
	"context"
	"log/slog"
	"time"

	"go.temporal.io/sdk/client"
	sdkworker "go.temporal.io/sdk/worker"

	"github.com/gatehouse/gatehouse/activities"
	"github.com/gatehouse/gatehouse/internal/gateway"
	"github.com/gatehouse/gatehouse/workflows"
)

// Options say what a worker runs.
type Options struct {
	Gateway   *gateway.Gateway
	Client    client.Client
	GatewayID string
	// StopTimeout is how long running activities get to finish.
	StopTimeout time.Duration
	// Started, if set, is called each time that the worker begins to take work.
	Started func()
}

// Run takes work until ctx ends, waiting for Temporal whenever it is down.
func Run(ctx context.Context, options Options) {
	reported := ""
	for ctx.Err() == nil {
		err := runOnce(ctx, options)
		if err == nil || ctx.Err() != nil {
			return
		}
		if err.Error() != reported {
			reported = err.Error()
			slog.Warn("the worker is waiting for Temporal", "error", err)
		}
		select {
		case <-time.After(time.Second):
		case <-ctx.Done():
		}
	}
}

func runOnce(ctx context.Context, options Options) error {
	// Unlike the worker's own start, this can be interrupted.
	checking, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	if _, err := options.Client.CheckHealth(checking, nil); err != nil {
		return err
	}
	fatal := make(chan error, 1)
	w := sdkworker.New(options.Client, workflows.TaskQueue(options.GatewayID), sdkworker.Options{
		WorkerStopTimeout: options.StopTimeout,
		// A task meant for a worker that has died goes to another after this.
		StickyScheduleToStartTimeout: time.Second,
		OnFatalError:                 func(err error) { fatal <- err },
	})
	w.RegisterWorkflow(workflows.Approval)
	w.RegisterWorkflow(workflows.Housekeeping)
	w.RegisterActivity(&activities.Activities{Gateway: options.Gateway})
	if err := w.Start(); err != nil {
		return err
	}
	if options.Started != nil {
		options.Started()
	}
	select {
	case err := <-fatal:
		return err // the SDK has stopped the worker
	case <-ctx.Done():
		w.Stop()
		return nil
	}
}
