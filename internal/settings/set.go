package settings

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agext/levenshtein"

	"github.com/spillway-sql/spillway/internal/sqlerr"
)

// Lookup returns the key with a name in any letter case.
func Lookup(name string) (Key, error) {
	var names []string
	for _, key := range Keys() {
		if strings.EqualFold(key.Name, name) || key.Name == fetchKey && strings.EqualFold(hiveFetchKey, name) {
			return key, nil
		}
		names = append(names, key.Name)
	}
	for _, fixed := range fixedKeys {
		names = append(names, fixed.Name)
	}
	hint := cmp.Or(suggestWhole(name, names), suggestNearest(name, append(names, asTuning(name)...)))
	if hint == "" && strings.HasPrefix(strings.ToLower(name), "spark.") {
		hint = " If Spark has it, it may change answers or files there, and so is not ignored."
	}
	return Key{}, sqlerr.New("SQL_CONF_NOT_FOUND", "There is no setting `%s`.%s", name, cmp.Or(hint, " SET lists them."))
}

// asTuning returns name with each prefix of Spark's tuning settings in place of its own first parts.
func asTuning(name string) (names []string) {
	for _, prefix := range tuningPrefixes {
		if strings.HasPrefix(name, "spark.sql.") != strings.HasPrefix(prefix, "spark.sql.") {
			continue
		}
		parts := strings.Count(prefix, ".")
		if own := strings.SplitN(name, ".", parts+1); len(own) > parts && strings.HasSuffix(prefix, ".") {
			prefix += own[parts]
		}
		names = append(names, prefix)
	}
	return names
}

// suggestNearest is stricter than sqlerr.Suggest, to which a shared spark.sql. makes all names look alike.
func suggestNearest(name string, names []string) string {
	const maxTypos = 3
	return sqlerr.Suggest(name, slices.DeleteFunc(names, func(other string) bool {
		return levenshtein.Distance(strings.ToLower(name), strings.ToLower(other), nil) > maxTypos
	}))
}

// suggestWhole names the setting whose last parts are name, as timeZone is of spark.sql.session.timeZone.
func suggestWhole(name string, names []string) string {
	for _, whole := range names {
		if strings.HasSuffix(strings.ToLower(whole), "."+strings.ToLower(name)) {
			return sqlerr.Suggest(whole, []string{whole})
		}
	}
	return ""
}

// Set changes a setting, or nothing if it fails. A Spark setting that makes no
// difference here is accepted, with a notice for the user.
func (s *Settings) Set(name, value string) (notice string, err error) {
	if fixed, ok := fixedValue(name); ok {
		if !strings.EqualFold(value, fixed) {
			return "", sqlerr.New("UNSUPPORTED_FEATURE",
				"Setting `%s` to %q would change answers. Spillway always behaves as Spark does with %q.", name, value, fixed)
		}
		return "", nil
	}
	key, err := Lookup(name)
	if err != nil {
		if isTuning(name) {
			return fmt.Sprintf("%s tunes Spark, and has no effect in Spillway.", name), nil
		}
		if strings.HasPrefix(strings.ToLower(name), "spark.sql.legacy.") {
			return "", sqlerr.New("UNSUPPORTED_FEATURE", "`%s` would change answers, and Spillway has no such setting.%s",
				name, sqlerr.Suggest(name, []string{"spark.sql.legacy.timeParserPolicy"}))
		}
		return "", err
	}
	changed := *s
	if err := key.bind(&changed).set(value); err != nil {
		return "", sqlerr.New("INVALID_CONF_VALUE", "`%s` cannot be %q: %v.", key.Name, value, err)
	}
	*s = changed
	return "", nil
}

// Get returns a setting's value.
func (s *Settings) Get(name string) (string, error) {
	if fixed, ok := fixedValue(name); ok {
		return fixed, nil
	}
	key, err := Lookup(name)
	if err != nil {
		if isTuning(name) {
			return "<undefined>", nil
		}
		return "", err
	}
	return key.Value(*s), nil
}

// Reset gives a setting its default.
func (s *Settings) Reset(name string) error {
	defaults := Default()
	value, err := defaults.Get(name)
	if err == nil {
		_, err = s.Set(name, value)
	}
	return err
}
