package gateway

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"github.com/gatehouse/gatehouse/model"
)

// Prune removes the audit entries that are past their workspace's retention,
// for about as long as budget. It reports whether that left some.
func (g *Gateway) Prune(ctx context.Context, budget time.Duration) (more bool, err error) {
	// A process that is behind might prune by a retention that has since been raised.
	now, err := g.Now(ctx)
	if err != nil {
		return false, err
	}
	retentions := map[string]time.Duration{}
	for name, workspace := range now.Settings.Workspaces {
		if retention := workspace.Audit.Retention; retention > 0 {
			retentions[name] = retention.Std()
		}
	}
	deadline, waiting := time.Now().Add(budget), len(retentions)
	for name, retention := range retentions {
		// Each gets a share, so one workspace's backlog doesn't hold up the others.
		share := time.Until(deadline) / time.Duration(waiting)
		waiting--
		pruned, err := g.Store.PruneExecutions(ctx, name, model.Now().Add(-retention), share)
		if err != nil {
			return false, fmt.Errorf("pruning the audit trail of the workspace %s: %w", name, err)
		}
		if pruned.Rows > 0 {
			slog.Debug("pruned the audit trail", "workspace", name, "entries", pruned.Rows, "more", pruned.More)
		}
		more = more || pruned.More
	}
	return more, nil
}
