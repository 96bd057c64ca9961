package access

import (
	"context"
	"errors"

	"github.com/gatehouse/gatehouse/model"
)

// Direct returns the authority of a person's own call under today's profile.
// All such calls share one binding, and so one thread, so that operation keys
// and approvals carry over from one to the next.
func (b *Bindings) Direct(ctx context.Context, now Moment, person *Authority, profile string) (*Authority, error) {
	wanted := &model.Binding{Workspace: person.Workspace, Kind: model.DirectBinding, Person: person.Person, Profile: profile}
	if err := admit(person.Settings, wanted); err != nil {
		return nil, err
	}
	return b.direct(ctx, now, wanted)
}

// Own is Direct for a person's own work with sessions, under ownProfile.
func (b *Bindings) Own(ctx context.Context, now Moment, person *Authority) (*Authority, error) {
	return b.direct(ctx, now, &model.Binding{Workspace: person.Workspace, Kind: model.DirectBinding, Person: person.Person, Ceiling: "{}"})
}

func (b *Bindings) direct(ctx context.Context, now Moment, wanted *model.Binding) (*Authority, error) {
	var record *model.Binding
	err := b.store.InTx(ctx, func(ctx context.Context) (err error) {
		if err := b.store.LockGateway(ctx); err != nil {
			return err
		}
		record, err = b.store.DirectBinding(ctx, wanted.Workspace, wanted.Person, wanted.Profile)
		if errors.Is(err, model.ErrNotFound) {
			record = wanted
			return b.store.CreateBinding(ctx, record)
		}
		if err != nil || record.Ceiling == wanted.Ceiling {
			return err
		}
		record.Ceiling = wanted.Ceiling
		return b.store.UpdateBinding(ctx, record)
	})
	if err != nil {
		return nil, err
	}
	return b.AuthorityOf(ctx, now, record)
}
