package storage

import (
	"fmt"
	"log/slog"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	_ "github.com/spillway-sql/spillway/expr/functions/cast" // reads folders' names
	"github.com/spillway-sql/spillway/internal/settings"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// nullPartition is how Hive writes NULL, and the empty string, in a folder's name.
const nullPartition = "__HIVE_DEFAULT_PARTITION__"

// PartitionFolder returns a path such as day=2024-01-01/region=eu, from values as text.
func PartitionFolder(columns []types.Field, texts []vector.Value) string {
	names := make([]string, len(texts))
	for i, text := range texts {
		if text.Null || text.Text == "" {
			text.Text = nullPartition
		}
		names[i] = escapeName(columns[i].Name) + "=" + escapeName(text.Text)
		if rest, hidden := strings.CutPrefix(names[i], "."); hidden {
			names[i] = "%2E" + rest
		}
	}
	return strings.Join(names, "/")
}

func escapeName(text string) string {
	var escaped []byte
	// The catalog keeps paths as JSON, which holds only UTF-8.
	binary := !utf8.ValidString(text)
	for _, c := range []byte(text) {
		if c < ' ' || binary && c >= utf8.RuneSelf || strings.IndexByte("\"#%'*/:=?\\\x7f{[]^", c) >= 0 {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}

// unescapeName is no URL decoding: a plus, and a % without two digits, stay as they are.
func unescapeName(name string) string {
	var text []byte
	for i := 0; i < len(name); i++ {
		c := name[i]
		if c == '%' && i+2 < len(name) {
			if code, err := strconv.ParseUint(name[i+1:i+3], 16, 8); err == nil {
				c, i = byte(code), i+2
			}
		}
		text = append(text, c)
	}
	return string(text)
}

// splitFolder returns the names and values in a relative path's name=value parts.
func splitFolder(folder string) (names, texts []string) {
	for part := range strings.SplitSeq(folder, "/") {
		if name, text, ok := strings.Cut(part, "="); ok && name != "" {
			names, texts = append(names, unescapeName(name)), append(texts, unescapeName(text))
		}
	}
	return names, texts
}

// Partitions reads the values of some columns from folders' names.
type Partitions struct {
	env     *expr.Env
	columns []types.Field
	known   map[string][]vector.Value
	// Folders repeat their values, and a cast is compiled for each.
	cast map[columnText]vector.Value
}

type columnText struct {
	column int
	text   string
}

// NewPartitions returns a reader that casts text as env's session would.
func NewPartitions(env *expr.Env, columns []types.Field) *Partitions {
	return &Partitions{env, columns, map[string][]vector.Value{}, map[columnText]vector.Value{}}
}

// Of returns the values that a relative folder gives its files; NULL for those that it lacks.
func (p *Partitions) Of(folder string) ([]vector.Value, error) {
	if values, ok := p.known[folder]; ok {
		return values, nil
	}
	names, texts := splitFolder(folder)
	values := make([]vector.Value, len(p.columns))
	for i, column := range p.columns {
		at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, column.Name) })
		if values[i].Null = at < 0 || isNullPartition(texts[at]); values[i].Null {
			continue
		}
		key := columnText{i, texts[at]}
		value, ok := p.cast[key]
		if !ok {
			var err error
			if value, err = castText(p.env, key.text, column.Type); err != nil {
				return nil, sqlerr.New("INVALID_PARTITION_VALUE", "In the folder %s, '%s' is no %s.", folder, key.text, column.Type)
			}
			p.cast[key] = value
		}
		values[i] = value
	}
	p.known[folder] = values
	return values, nil
}

func isNullPartition(text string) bool { return text == nullPartition || text == "" }

func castText(env *expr.Env, text string, t types.Type) (vector.Value, error) {
	value, err := expr.NewBinder(env).In(expr.ANSI).Cast(expr.Text(text), t)
	if err == nil {
		value, err = expr.Fold(env, value)
	}
	if err != nil {
		return vector.Value{}, err
	}
	return value.Value, nil
}

// discoverPartitions returns the columns that folders, one for each of the table's
// files, name, and gives the files their values.
func discoverPartitions(env *expr.Env, table *catalog.Table, folders []string) ([]types.Field, error) {
	names, _ := splitFolder(folders[0])
	texts := make([][]string, len(names))
	for i, folder := range folders {
		own, values := splitFolder(folder)
		if !slices.EqualFunc(own, names, strings.EqualFold) {
			return nil, sqlerr.New("CONFLICTING_PARTITION_COLUMN_NAMES", "%s lies in the partition folders %q, but %s in %q.", table.Files[0].Path, names, table.Files[i].Path, own)
		}
		for k, text := range values {
			texts[k] = append(texts[k], text)
		}
	}
	if len(names) == 0 {
		return nil, nil
	}
	if env == nil {
		env = &expr.Env{Settings: settings.Default(), Budget: memory.NewRoot(memory.MinimumLimit, slog.Default())}
		defer env.Budget.Close()
	}
	columns := make([]types.Field, len(names))
	for k, name := range names {
		slices.Sort(texts[k])
		columns[k] = types.Field{Name: name, Type: partitionType(env, slices.DeleteFunc(slices.Compact(texts[k]), isNullPartition))}
	}
	partitions := NewPartitions(env, columns)
	for _, folder := range folders {
		values, err := partitions.Of(folder)
		if err != nil {
			return nil, err
		}
		table.Details = append(table.Details, catalog.Detail{Partition: values})
	}
	return columns, nil
}

// partitionType returns the first of the types that Spark tries to hold all of texts.
func partitionType(env *expr.Env, texts []string) types.Type {
	const whole, date = `[-+]?\d+`, `\d{4}-\d\d-\d\d`
	longest := 0
	for _, text := range texts {
		longest = max(longest, len(strings.TrimLeft(text, "+-0")))
	}
	for _, candidate := range []struct {
		t     types.Type
		shape string
	}{
		{types.Int, whole}, {types.BigInt, whole}, {types.Decimal(min(max(longest, 20), types.MaxPrecision), 0), whole},
		// A DOUBLE would lose digits of a longer whole number.
		{types.Double, `[-+]?(\d{1,15}|\d+\.\d*|\.\d+)([eE][-+]?\d{1,2})?|NaN|-?Infinity`},
		{types.Date, date}, {types.Timestamp, date + `( \d\d:\d\d:\d\d(\.\d+)?)?`},
	} {
		shape := regexp.MustCompile("^(" + candidate.shape + ")$")
		misfit := func(text string) bool {
			if !shape.MatchString(text) {
				return true
			}
			_, err := castText(env, text, candidate.t)
			return err != nil
		}
		if len(texts) > 0 && !slices.ContainsFunc(texts, misfit) {
			return candidate.t
		}
	}
	return types.String
}

// FolderIn returns the folder in which a file lies, relative to root.
func FolderIn(root, file string) string {
	folder, _ := path.Split(strings.TrimPrefix(file, root))
	return strings.Trim(folder, "/")
}
