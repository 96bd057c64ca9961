package model

import (
	"context"
	"time"
)

// BindingKind says what a binding opens.
type BindingKind string

const (
	// AgentBinding opens MCP and nothing else.
	AgentBinding BindingKind = "agent"
	// PersonBinding opens the admin API.
	PersonBinding BindingKind = "person"
	// LinkBinding is a link to the console. Opening it makes it a BrowserBinding.
	LinkBinding BindingKind = "link"
	// BrowserBinding is one browser's sign-in.
	BrowserBinding BindingKind = "browser"
	// DirectBinding has no token. A person's own calls under a profile use it.
	DirectBinding BindingKind = "direct"
)

// Binding is what a token stands for.
type Binding struct {
	ID        string
	Workspace string
	Kind      BindingKind
	TokenHash []byte
	Person    string
	Thread    string
	Profile   string
	// Ceiling is the profile as it was at admission, in JSON.
	Ceiling string
	Label   string
	// Parent is the binding that this one's authority came from, if any.
	Parent string
	// Attempt is empty on a standing token. An attempt's binding is valid
	// only during its Epoch.
	Attempt string
	Epoch   int64
	// RenewalSeconds, unless 0, is how long the binding lasts after each use.
	RenewalSeconds int64
	CreatedAt      time.Time
	ExpiresAt      *time.Time
	RevokedAt      *time.Time
}

// CreateBinding stores a binding together with its new thread.
func (s *Store) CreateBinding(ctx context.Context, binding *Binding) error {
	return s.InTx(ctx, func(ctx context.Context) error {
		thread := Thread{ID: NewID("thr"), Workspace: binding.Workspace}
		if err := s.write(ctx).Create(&thread).Error; err != nil {
			return err
		}
		binding.ID, binding.Thread = NewID("bnd"), thread.ID
		return s.write(ctx).Create(binding).Error
	})
}

// Binding returns one binding of a workspace.
func (s *Store) Binding(ctx context.Context, workspace, id string) (*Binding, error) {
	return first[Binding](s.read(ctx).Where("workspace = ? AND id = ?", workspace, id))
}

// BindingOfToken finds a binding by its token's hash. It is the one query that
// isn't given a workspace: it is how a request gets one.
func (s *Store) BindingOfToken(ctx context.Context, hash []byte) (*Binding, error) {
	return first[Binding](s.read(ctx).Where("token_hash = ?", hash))
}

// DirectBinding returns the binding of a person's own calls under a profile.
func (s *Store) DirectBinding(ctx context.Context, workspace, person, profile string) (*Binding, error) {
	return first[Binding](s.read(ctx).Where("kind = 'direct' AND workspace = ? AND person = ? AND profile = ?", workspace, person, profile))
}

// Tokens returns a workspace's bindings that have a token, newest first.
func (s *Store) Tokens(ctx context.Context, workspace string) ([]Binding, error) {
	return all[Binding](s.read(ctx).Where("workspace = ? AND token_hash IS NOT NULL", workspace).Order("created_at DESC"))
}

// UnrevokedChildren returns the bindings that name this one as their parent.
func (s *Store) UnrevokedChildren(ctx context.Context, id string) ([]Binding, error) {
	return all[Binding](s.read(ctx).Where("parent <> '' AND parent = ? AND revoked_at IS NULL", id))
}

// ReissueBinding saves a binding's new kind, token and expiry.
func (s *Store) ReissueBinding(ctx context.Context, binding *Binding) error {
	return s.write(ctx).Model(binding).Select("kind", "token_hash", "expires_at").Updates(binding).Error
}

// UpdateBinding saves a binding's ceiling and its revocation.
func (s *Store) UpdateBinding(ctx context.Context, binding *Binding) error {
	return s.InTx(ctx, func(ctx context.Context) error {
		if err := s.advance(ctx, "authority_version"); err != nil {
			return err
		}
		return s.write(ctx).Model(binding).Select("ceiling", "revoked_at").Updates(binding).Error
	})
}

// RenewBinding moves a binding's expiry later, never sooner.
func (s *Store) RenewBinding(ctx context.Context, id string, expiresAt time.Time) error {
	return s.write(ctx).Model(&Binding{}).Where("id = ? AND expires_at < ?", id, expiresAt).Update("expires_at", expiresAt).Error
}
