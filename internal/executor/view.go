package executor

import (
	"context"
	"fmt"

	"github.com/gatehouse/gatehouse/internal/access"
	"github.com/gatehouse/gatehouse/internal/catalog"
	"github.com/gatehouse/gatehouse/internal/config"
	"github.com/gatehouse/gatehouse/internal/verb"
)

// View is all that a call is judged against, as of the moment it arrived.
type View struct {
	*access.Authority
	Catalog *catalog.Catalog
	Limits  config.Limits
}

type viewKey struct{}

// ViewOf returns the caller's view, from the context of a verb's handler.
func ViewOf(ctx context.Context) *View { return ctx.Value(viewKey{}).(*View) }

// Verbs returns those that the binding is shown.
func (v *View) Verbs() []*catalog.Verb {
	var shown []*catalog.Verb
	for _, candidate := range v.Catalog.Verbs {
		if v.Role != verb.Blocked && v.Admits(candidate.Spec) {
			shown = append(shown, candidate)
		}
	}
	return shown
}

func noSuchTool(name string) error {
	return fmt.Errorf("%w: %.100q; tools/list has the ones that you can call", ErrNoSuchTool, name)
}
