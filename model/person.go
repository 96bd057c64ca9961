package model

import (
	"context"

	"gorm.io/gorm/clause"
)

// Person is someone with a role in a workspace.
type Person struct {
	Workspace string `gorm:"primaryKey"`
	Name      string `gorm:"primaryKey"`
	Role      string
	Operator  bool
	// Declared marks a person whom the settings own.
	Declared bool
}

// Address is where a person can be reached, as "medium:address" in normal form.
type Address struct {
	Workspace string `gorm:"primaryKey"`
	Address   string `gorm:"primaryKey"`
	Person    string
	Declared  bool
}

// Person returns one person of a workspace.
func (s *Store) Person(ctx context.Context, workspace, name string) (*Person, error) {
	return first[Person](s.read(ctx).Where("workspace = ? AND name = ?", workspace, name))
}

// People returns a workspace's people by name.
func (s *Store) People(ctx context.Context, workspace string) ([]Person, error) {
	return all[Person](s.read(ctx).Where("workspace = ?", workspace).Order("name"))
}

// Addresses returns those of all of a workspace's people.
func (s *Store) Addresses(ctx context.Context, workspace string) ([]Address, error) {
	return all[Address](s.read(ctx).Where("workspace = ?", workspace).Order("address"))
}

// PersonAt returns the person who has an address.
func (s *Store) PersonAt(ctx context.Context, workspace, address string) (*Person, error) {
	return first[Person](s.read(ctx).
		Joins("JOIN addresses a ON a.workspace = people.workspace AND a.person = people.name").
		Where("a.workspace = ? AND a.address = ?", workspace, address))
}

// DeclarePeople replaces all that the settings declared before, in every
// workspace, and returns the people as they were.
func (s *Store) DeclarePeople(ctx context.Context, people []Person, addresses []Address) (before []Person, err error) {
	err = s.InTx(ctx, func(ctx context.Context) error {
		if err := s.advance(ctx, "authority_version"); err != nil {
			return err
		}
		db := s.write(ctx)
		if before, err = all[Person](db.Where("declared").Order("workspace, name")); err != nil {
			return err
		}
		if err := db.Where("declared").Delete(&Address{}).Error; err != nil {
			return err
		}
		kept := map[[2]string]bool{}
		for _, person := range people {
			kept[[2]string{person.Workspace, person.Name}] = true
		}
		for _, person := range before {
			if kept[[2]string{person.Workspace, person.Name}] {
				continue
			}
			if err := db.Delete(&person).Error; err != nil {
				return err
			}
		}
		if err := db.Clauses(clause.OnConflict{UpdateAll: true}).CreateInBatches(people, rowsPerStatement).Error; err != nil {
			return err
		}
		return db.CreateInBatches(addresses, rowsPerStatement).Error
	})
	return before, err
}
