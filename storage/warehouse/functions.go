package warehouse

import (
	"cmp"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/internal/sqlerr"
)

// The conditions of errors for a function's name that is taken, and for one that is not.
const (
	FunctionExists   = "ROUTINE_ALREADY_EXISTS"
	FunctionNotFound = "ROUTINE_NOT_FOUND"
)

// functions holds stored functions by database.name.
const functions catalog.Kind[catalog.Function] = "function"

// Function returns a stored function, or nil.
func (a *Access) Function(database, name string) (*catalog.Function, error) {
	t, err := catalog.Begin(a.ctx, a.store)
	if err != nil {
		return nil, err
	}
	return functions.Get(t, key(database, name))
}

// FunctionNames lists a database's functions, sorted.
func (a *Access) FunctionNames(database string) ([]string, error) {
	t, err := catalog.Begin(a.ctx, a.store)
	if err != nil {
		return nil, err
	}
	_, err = databaseNamed(t, database)
	return namesIn(t, functions, database), err
}

// CreateFunction stores a function.
func (a *Access) CreateFunction(f *catalog.Function, replace bool) error {
	return catalog.Update(a.decisive, a.store, func(t *catalog.Transaction) error {
		if err := holdDatabase(t, f.Database); err != nil {
			return err
		}
		old, err := functions.Get(t, key(f.Database, f.Name))
		if old != nil && !replace {
			return sqlerr.New(FunctionExists, "The function `%s`.`%s` exists. Use OR REPLACE or IF NOT EXISTS.", f.Database, f.Name)
		}
		return cmp.Or(err, checkName(f.Name), functions.Put(t, key(f.Database, f.Name), f))
	})
}

// DropFunction removes a stored function.
func (a *Access) DropFunction(database, name string) error {
	return catalog.Update(a.decisive, a.store, func(t *catalog.Transaction) error {
		old, err := functions.Get(t, key(database, name))
		if old == nil && err == nil {
			return sqlerr.New(FunctionNotFound, "There is no stored function `%s`.`%s`.%s", database, name, sqlerr.Suggest(name, namesIn(t, functions, database)))
		}
		functions.Delete(t, key(database, name))
		return err
	})
}
