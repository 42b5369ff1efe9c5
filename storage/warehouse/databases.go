package warehouse

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/internal/sqlerr"
)

func databaseNamed(t *catalog.Transaction, name string) (*catalog.Database, error) {
	if name == catalog.DefaultDatabase {
		return &catalog.Database{Name: name, Comment: "default database"}, nil
	}
	database, err := databases.Get(t, name)
	if database == nil && err == nil {
		err = sqlerr.New("SCHEMA_NOT_FOUND", "There is no database `%s`.%s", name, sqlerr.Suggest(name, databases.Names(t)))
	}
	return database, err
}

// holdDatabase writes a database's entry again, so that t conflicts with a DROP DATABASE that has not seen what t adds.
func holdDatabase(t *catalog.Transaction, name string) error {
	database, err := databaseNamed(t, name)
	if err != nil || name == catalog.DefaultDatabase {
		return err
	}
	return databases.Put(t, name, database)
}

// Database returns a database, or an error if there is none.
func (a *Access) Database(name string) (*catalog.Database, error) {
	t, err := catalog.Begin(a.ctx, a.store)
	if err != nil {
		return nil, err
	}
	return databaseNamed(t, name)
}

// Databases lists the databases, sorted.
func (a *Access) Databases() ([]string, error) {
	t, err := catalog.Begin(a.ctx, a.store)
	if err != nil {
		return nil, err
	}
	return slices.Sorted(slices.Values(append(databases.Names(t), catalog.DefaultDatabase))), nil
}

// CreateDatabase adds a database.
func (a *Access) CreateDatabase(database catalog.Database) error {
	return catalog.Update(a.decisive, a.store, func(t *catalog.Transaction) error {
		if existing, _ := databaseNamed(t, database.Name); existing != nil {
			return sqlerr.New("SCHEMA_ALREADY_EXISTS", "The database `%s` exists.", database.Name)
		}
		return cmp.Or(checkName(database.Name), databases.Put(t, database.Name, &database))
	})
}

// DropDatabase removes a database and, with cascade, all that is in it.
func (a *Access) DropDatabase(name string, cascade bool) error {
	if name == catalog.DefaultDatabase {
		return sqlerr.New("UNSUPPORTED_FEATURE", "The database `default` cannot be dropped.")
	}
	return catalog.Update(a.decisive, a.store, func(t *catalog.Transaction) error {
		if _, err := databaseNamed(t, name); err != nil {
			return err
		}
		tables, routines := namesIn(t, entries, name), namesIn(t, functions, name)
		if held := slices.Concat(tables, routines); len(held) > 0 && !cascade {
			return sqlerr.New("SCHEMA_NOT_EMPTY", "The database `%s` holds `%s`. Use CASCADE to drop all that it holds.", name, held[0])
		}
		for _, function := range routines {
			functions.Delete(t, key(name, function))
		}
		for _, table := range tables {
			e, err := entries.Get(t, key(name, table))
			if err != nil {
				return err
			}
			if err := cmp.Or(a.publish(e), a.orphan(t, e)); err != nil {
				return err
			}
			entries.Delete(t, e.FullName())
		}
		databases.Delete(t, name)
		return nil
	})
}

func namesIn[T any](t *catalog.Transaction, kind catalog.Kind[T], database string) (names []string) {
	for _, full := range kind.Names(t) {
		if name, ok := strings.CutPrefix(full, key(database, "")); ok {
			names = append(names, name)
		}
	}
	return names
}
