package text

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/expr/functions/record"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector/types"
)

// Table is how a table uses a text format.
type Table struct {
	Options record.Options
	// Columns is nil if the files are to tell.
	Columns []types.Field
	// Detect says that the files are to tell their dialect too, and that Spark's defaults do not apply.
	Detect bool
	// Stored says that CREATE TABLE made the table, so that it may hold files from this package's writer.
	Stored bool
	Pace   source.Pace
	Mode   Mode
	Env    *expr.Env
	Times  *record.Times
	// PartBytes is the size of a part, or 0 to suit each file.
	PartBytes int64
}

// Configure reads the options that the formats have in common.
func (t *Table) Configure(d source.Declaration) (err error) {
	t.Options, t.Columns, t.Env = d.Options, d.Columns, &expr.Env{}
	t.Stored, t.Pace = d.Stored, d.Pace
	if t.Detect = t.Options.Flag(source.DetectOption, false); t.Detect {
		t.Options = t.Options.With(map[string]string{"mode": "FAILFAST"})
	}
	t.Env.Settings.TimeZone = cmp.Or(d.TimeZone, "UTC")
	if t.Mode, err = modeOf(t.Options); err != nil {
		return err
	}
	if _, err := t.compression(); err != nil {
		return err
	}
	t.Times, err = record.NewTimes(t.Options, t.Env, calendar.NewParser)
	return err
}

// Description is all that readers need to know of a file.
type Description struct {
	Layout
	// Found holds the options that were detected.
	Found map[string]string `json:",omitempty"`
	// Names are those of the fields, if records have them in one order and the table does not declare them.
	Names []string `json:",omitempty"`
}

// File is the source.Surveyed of a text file.
type File struct {
	Version catalog.File
	Description
	// Fields are its columns, and Inferred says that they were not declared.
	Fields   []types.Field
	Inferred bool
	// Remarks are its Notices.
	Remarks []string
}

// Describe returns the file from its notes if it has any, and else from survey.
func (t *Table) Describe(version catalog.File, survey func(*Input, Head, *File) (source.File, error)) (source.File, error) {
	f := &File{Version: version, Fields: t.Columns, Inferred: t.Columns == nil}
	if version.Notes != "" {
		return f, json.Unmarshal([]byte(version.Notes), &f.Description)
	}
	in, err := Open(version, t.Options)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	in.pace = t.Pace
	head, err := in.Head()
	if err != nil {
		return nil, err
	}
	return survey(in, head, f)
}

// Notes implements source.Surveyed.
func (f *File) Notes() string {
	notes, _ := json.Marshal(f.Description) // it holds only numbers and text
	return string(notes)
}

// Notices implements source.Surveyed.
func (f *File) Notices() []string { return f.Remarks }

// As implements source.Surveyed.
func (f *File) As(columns []types.Field) source.File {
	typed := *f
	if f.Inferred && f.Names == nil {
		typed.Fields = columns
	} else if f.Inferred {
		typed.Fields = make([]types.Field, len(f.Names))
		for i, name := range f.Names {
			at, named := i, func(c types.Field) bool { return strings.EqualFold(c.Name, name) }
			if at >= len(columns) || !named(columns[at]) {
				at = slices.IndexFunc(columns, named)
			}
			if typed.Fields[i] = (types.Field{Name: name, Type: types.String}); at >= 0 {
				typed.Fields[i] = columns[at]
			}
		}
	}
	return &typed
}

// Columns implements source.File.
func (f *File) Columns() []types.Field { return f.Fields }

// Parts implements source.File.
func (f *File) Parts() int { return len(f.Layout.Parts) }

// Rows implements source.File.
func (f *File) Rows(part int) int64 { return f.Layout.Parts[part].Rows }

// Summary implements source.File.
func (f *File) Summary(int, int) source.Summary { return source.Summary{} }

// Footprint implements source.File.
func (f *File) Footprint() int {
	return 256 + len(f.Version.Notes) + 32*f.Parts() + 96*(len(f.Names)+len(f.Fields)) + 384*len(f.Remarks)
}

// Notice words a doubt about a line of a file, or says that something is lost there.
func Notice(condition, path string, line int64, what string) string {
	return condition + ": " + place(path, line) + ": " + what + "."
}

// malformedNotice says what becomes of malformed records, of which the first is on the given line.
func malformedNotice(path string, line int64, cause error, mode Mode) string {
	outcome := "What does not fit is NULL"
	if mode == DropMalformed {
		outcome = "Such rows are dropped"
	}
	return Notice("MALFORMED_RECORD_IN_PARSING", path, line, cause.Error()+". "+outcome+", here and further on; the option mode 'FAILFAST' makes it an error")
}
