package csv

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/storage/text"
	"github.com/spillway-sql/spillway/vector/types"
)

// Options that a survey finds and hands to readers.
const (
	skipEmptyOption = "detected.skipempty"
	thousandsOption = "detected.thousands"
)

// asData is the fix for rows that are wrongly left out.
const asData = "to read every row, declare a table USING csv"

// surveyed is a file with what Infer needs.
type surveyed struct {
	*text.File
	opening
	findings
	// end is the offset of a total row that is left out, or 0.
	end int64
}

// fork returns a copy for another pass, which may be given up.
func (s *surveyed) fork() *surveyed {
	file, other := *s.File, *s
	other.File, other.found, other.warnings = &file, maps.Clone(s.found), slices.Clone(s.warnings)
	return &other
}

// survey reads a clean file once. Any other is read again for each way in which it proves to differ.
func (f Format) survey(in *text.Input, head text.Head, file *text.File) (source.File, error) {
	o, err := f.open(in.Path, head)
	if err != nil {
		return nil, err
	}
	s := &surveyed{File: file, opening: o}
	if err = f.pass(in, head, s); err != nil && f.Detect && !f.Options.Has("escape") {
		// Spark writes a quote inside quotes after a backslash, and others double it.
		if s.found["escape"] = `\`; f.pass(in, head, s) == nil {
			err = nil
		}
	}
	if err != nil || !f.Detect {
		return s, err
	}
	if mark := f.findThousands(head, s); mark != "" {
		grouped := s.fork()
		grouped.found[thousandsOption] = mark
		if err := f.pass(in, head, grouped); err != nil {
			return nil, err
		} else if !slices.ContainsFunc(grouped.classes, func(c class) bool { return c&contrary != 0 }) {
			s = grouped
		}
	}
	if total := s.total; total != nil && s.header {
		above := s.fork()
		above.end = total.Offset
		if err := f.pass(in, head, above); err != nil {
			return nil, err
		}
		outcome := "the last row may be a total, but is read as data; if it is one, remove it or filter it out"
		if f.isTotal(head, total, above) {
			s, outcome = above, "the last row is taken as a total, and left out; "+asData
		}
		s.warnings = append(s.warnings, warning{total.Line, outcome})
	}
	if s.doubtful {
		s.warnings = append(s.warnings, warning{s.line, "the first row may be a header, but is read as data; to say which it is, declare a table USING csv OPTIONS (detect 'true', header 'true' or 'false')"})
	}
	if s.skipped > 0 {
		s.warnings = append(s.warnings, warning{s.skippedLine, fmt.Sprintf("rows of only separators are left out as empty (%d, from here on); %s", s.skipped, asData)})
	}
	for _, w := range s.warnings {
		s.Remarks = append(s.Remarks, s.notice(w.line, w.what))
	}
	return s, nil
}

func (f Format) pass(in *text.Input, head text.Head, s *surveyed) (err error) {
	options := f.Options.With(s.found)
	width, _ := f.width(f.Columns)
	if s.Found = s.found; s.Inferred {
		s.Names, width = s.names(), len(s.firstRow)
	}
	var initial []class
	if options.Flag("inferSchema", false) && (s.Inferred || f.Detect) {
		initial = make([]class, width)
	} else if s.Inferred || f.Detect {
		initial = slices.Repeat([]class{anyText}, width)
	}
	s.findings = newFindings(initial)
	survey := text.Survey[findings]{Input: in, Head: head, Skip: s.skip, End: s.end, Mode: f.Mode, PartBytes: f.PartBytes, New: func() text.Surveyor[findings] {
		next := &surveyor{splitter: newSplitter(options, width), found: newFindings(initial)}
		mark := s.found[thousandsOption]
		if next.classifier = (classifier{f.Times, f.Detect, f.Detect && hasDecimalComma(next.Separator, mark), mark}); s.header && len(s.firstRow) <= width {
			next.header = s.firstRow
		}
		return next
	}}
	s.Layout, err = survey.Run(func(more findings, line int64) error {
		s.add(more, line)
		return nil
	})
	s.Remarks = survey.Notices
	return err
}

func (s *surveyed) notice(line int64, what string) string {
	return text.Notice("CSV_LAYOUT", s.Version.Path, line, what)
}

// amount matches a number beside a currency or a percent sign.
var amount = regexp.MustCompile(`^-?\p{Sc} ?-?\d[\d.,]*$|^-?\d[\d.,]*\pZ?[%\p{Sc}]$`)

// typeNotices names the values that may mean something other than their column's type says.
func (s *surveyed) typeNotices(decimalCommas bool) (notices []string) {
	for k, c := range s.classes {
		say := func(at sighting, format string) {
			notices = append(notices, s.notice(at.line, fmt.Sprintf(format, s.Names[k], text.Excerpt(at.value))))
		}
		switch stray, isText := s.strays[k], c.typ().Kind == types.KindString; {
		case !isText && decimalCommas && s.points[k].value != "":
			say(s.points[k], "in the column `%s`, %s is read as a fraction, though other numbers have a decimal comma; if the point separates thousands, save the file without such points")
		case !isText || stray.value == "" || s.doubtful:
		case isGrouped(stray.value, ",") || isGrouped(stray.value, ".") && strings.Count(stray.value, ".") < 3: // more make an address
			say(stray, "the column `%s` is read as text, since it is unclear whether %s has thousands separators; save the file without them, or use replace and CAST")
		case c&^anyText != 0 || amount.MatchString(stray.value):
			say(stray, "the column `%s` is read as text because of %s; correct such values, or convert the column in the query")
		}
	}
	return notices
}
