package access

import (
	"context"
	"maps"
	"slices"

	"github.com/gatehouse/gatehouse/internal/audit"
	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/verb"
	"github.com/gatehouse/gatehouse/model"
)

// roleChange is what audit keeps of a change to a person's standing.
type roleChange struct {
	Person   string `json:"person"`
	From     string `json:"from"`
	To       string `json:"to"`
	Operator bool   `json:"operator"`
}

// DeclarePeople makes the stored people those of the settings, and audits each
// change of role in its own workspace. Someone who has left them is unknown.
func (b *Bindings) DeclarePeople(ctx context.Context, settings *config.Settings, by audit.Actor) error {
	people, addresses := declared(settings)
	return b.store.InTx(ctx, func(ctx context.Context) error {
		before, err := b.store.DeclarePeople(ctx, people, addresses)
		if err != nil {
			return err
		}
		was := map[[2]string]model.Person{}
		for _, person := range before {
			was[[2]string{person.Workspace, person.Name}] = person
			if workspace := settings.Workspaces[person.Workspace]; workspace == nil || workspace.People[person.Name].Role == "" {
				people = append(people, model.Person{Workspace: person.Workspace, Name: person.Name, Role: string(verb.Unknown)})
			}
		}
		for _, person := range people {
			old, known := was[[2]string{person.Workspace, person.Name}]
			if !known {
				old.Role = string(verb.Unknown)
			}
			if old.Role == person.Role && old.Operator == person.Operator {
				continue
			}
			by.Workspace = person.Workspace
			if err := b.log.Change(ctx, by, "role.change", roleChange{person.Name, old.Role, person.Role, person.Operator}); err != nil {
				return err
			}
		}
		return nil
	})
}

func declared(settings *config.Settings) (people []model.Person, addresses []model.Address) {
	for _, workspace := range settings.Workspaces {
		for _, name := range slices.Sorted(maps.Keys(workspace.People)) {
			person := workspace.People[name]
			people = append(people, model.Person{Workspace: workspace.Name, Name: name, Role: string(person.Role), Operator: person.Operator, Declared: true})
			for _, address := range person.Addresses {
				addresses = append(addresses, model.Address{Workspace: workspace.Name, Address: address, Person: name, Declared: true})
			}
		}
	}
	return people, addresses
}

func (b *Bindings) checkPerson(ctx context.Context, workspace, name string) error {
	people, err := b.store.People(ctx, workspace)
	if err != nil {
		return err
	}
	var names []string
	for _, person := range people {
		names = append(names, person.Name)
	}
	if slices.Contains(names, name) {
		return nil
	}
	return verb.Errorf(verb.NotFound, "unknown person %q%s", name, config.DidYouMean(name, names)).
		WithRemedy("Add them under `people` in the settings, and run `gatehouse reload`.")
}
