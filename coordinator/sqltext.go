package coordinator

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/sql/parser"
	"github.com/spillway-sql/spillway/vector/types"
)

func declaredType(c catalog.Column) string {
	switch {
	case c.Padded:
		return fmt.Sprintf("char(%d)", c.Length)
	case c.Length > 0:
		return fmt.Sprintf("varchar(%d)", c.Length)
	}
	return c.Type.String()
}

// typeInSQL is t as the parser takes it, whatever its fields are named.
func typeInSQL(t types.Type) string {
	if !t.IsNested() {
		return strings.ToUpper(t.String())
	}
	kind, _, _ := strings.Cut(t.String(), "<")
	return strings.ToUpper(kind) + "<" + joined(t.Fields, ", ", func(f types.Field) string {
		if t.Kind == types.KindStruct {
			return quoteName(f.Name) + ": " + typeInSQL(f.Type)
		}
		return typeInSQL(f.Type)
	}) + ">"
}

func joined[T any](items []T, separator string, text func(T) string) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = text(item)
	}
	return strings.Join(texts, separator)
}

var plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func quoteName(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return parser.Quote(name)
}

func quoteText(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, "'", `\'`).Replace(text) + "'"
}

func pairs(properties map[string]string) string {
	return joined(slices.Sorted(maps.Keys(properties)), ", ", func(key string) string { return quoteText(key) + " = " + quoteText(properties[key]) })
}

// createStatement returns SQL that defines d again.
func createStatement(d *catalog.Definition) string {
	// clause is left out if its value is empty.
	clause := func(format, value string) string {
		if value == "" || value == "''" {
			return ""
		}
		return fmt.Sprintf(format, value)
	}
	name := func(c catalog.Column) string { return quoteName(c.Name) }
	column := func(c catalog.Column) string {
		if d.View != nil {
			return name(c)
		}
		t := typeInSQL(c.Type.Type)
		if c.Length > 0 {
			t = strings.ToUpper(declaredType(c))
		}
		return name(c) + " " + t + clause(" DEFAULT %s", c.Default) + clause(" COMMENT %s", quoteText(c.Comment))
	}
	return fmt.Sprintf("CREATE %s %s.%s (\n  %s)\n", kindOf(d), quoteName(d.Database), quoteName(d.Name), joined(d.Columns, ",\n  ", column)) +
		clause("USING %s\n", d.Format) + clause("OPTIONS (%s)\n", pairs(d.Options)) + clause("PARTITIONED BY (%s)\n", joined(d.Keys(), ", ", name)) +
		clause("%s\n", d.Buckets) + clause("COMMENT %s\n", quoteText(d.Comment)) + clause("LOCATION %s\n", quoteText(d.Location)) +
		clause("TBLPROPERTIES (%s)\n", pairs(d.Properties)) + clause("AS %s\n", cmp.Or(d.View, &catalog.View{}).SQL)
}
