package gateway

import (
	"context"
	"maps"
	"slices"

	"github.com/gatehouse/gatehouse/internal/access"
	"github.com/gatehouse/gatehouse/internal/api"
	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/verb"
)

// People returns a workspace's people by name.
func (g *Gateway) People(ctx context.Context, workspace *config.Workspace) ([]api.Person, error) {
	records, err := g.Store.People(ctx, workspace.Name)
	if err != nil {
		return nil, err
	}
	addresses, err := g.Store.Addresses(ctx, workspace.Name)
	if err != nil {
		return nil, err
	}
	reachedAt := map[string][]string{}
	for _, address := range addresses {
		reachedAt[address.Person] = append(reachedAt[address.Person], address.Address)
	}
	people, policies := make([]api.Person, len(records)), slices.Sorted(maps.Keys(workspace.Approvals.Policies))
	for i, record := range records {
		people[i] = api.Person{Name: record.Name, Role: record.Role, Operator: record.Operator, Addresses: append([]string{}, reachedAt[record.Name]...), Decides: []string{}}
		for _, policy := range policies {
			if access.MayDecide(workspace, []string{policy}, record.Name, verb.Role(record.Role)) {
				people[i].Decides = append(people[i].Decides, policy)
			}
		}
	}
	return people, nil
}
