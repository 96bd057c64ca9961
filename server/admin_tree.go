package server

import (
	"errors"

	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/verb"
	"github.com/gatehouse/gatehouse/model"
)

const maxTreeEntries = 500

func (s *Server) treeRoutes() []route {
	return []route{get("showTree", "/executions/:id", "Show the tree that an audit entry is in, up to 500 entries of it", allowlisted, s.showTree)}
}

// showTree shows an admin all of it. Anyone else sees their own entries, and
// those that waited on an approval that they can see.
func (s *Server) showTree(r request, _ struct{}) (api.ExecutionTree, error) {
	ctx, id := r.Request.Context(), r.Param("id")
	absent := verb.Errorf(verb.NotFound, "there is no audit entry %.100q that you can see", id).
		WithRemedy("If audit.retention is set, it may have been removed.")
	if !model.ValidID(id) {
		return api.ExecutionTree{}, absent
	}
	focus, err := s.gateway.Store.Execution(ctx, r.person.Workspace, id)
	if errors.Is(err, model.ErrNotFound) {
		return api.ExecutionTree{}, absent
	} else if err != nil {
		return api.ExecutionTree{}, err
	}
	rows, truncated, err := s.gateway.Store.ExecutionTree(ctx, focus, maxTreeEntries)
	if err != nil {
		return api.ExecutionTree{}, err
	}
	tree, visible := api.ExecutionTree{Approvals: []api.Approval{}, Truncated: truncated}, map[string]bool{}
	for _, row := range rows {
		if _, asked := visible[row.ApprovalID]; row.ApprovalID != "" && !asked {
			approval, err := s.gateway.Approvals.Get(ctx, r.person, row.ApprovalID)
			if visible[row.ApprovalID] = err == nil; err == nil {
				tree.Approvals = append(tree.Approvals, s.summarize(r, approval))
			} else if verb.AsError(err).Code != verb.NotFound {
				return api.ExecutionTree{}, err
			}
		}
		if r.person.Role == verb.Admin || row.Person == r.person.Person || visible[row.ApprovalID] {
			tree.Entries = append(tree.Entries, api.DescribeExecution(&row))
		} else if row.ID == id {
			return api.ExecutionTree{}, absent
		}
	}
	tree.Session, err = s.gateway.Sessions.OfThread(ctx, r.person, focus.Thread)
	return tree, err
}
