package csv

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/spillway-sql/spillway/expr/functions/record"
	"github.com/spillway-sql/spillway/storage/text"
)

const (
	sampleRows = 128
	maxTitles  = 8
	maxColumns = 100_000
)

var separatorLine = regexp.MustCompile(`^"?sep=([^\r\n"])"?[\r\n]`)

// sample is the first rows of a file in some dialect.
type sample struct {
	rows [][]string
	// starts has the offset of each row in the head, and then of what follows.
	starts []int
	// width is the commonest number of fields, and regular how many rows have it.
	width, regular int
}

func takeSample(head text.Head, from int, options record.Options, limit int) sample {
	// No row has two fields for the splitter, so it counts them before it is asked for them.
	counter, one := newSplitter(options, 1), text.NewRows(1, 1)
	s, widths := sample{}, map[int]int{}
	var scratch []byte
	for len(s.rows) < limit {
		blank, _ := counter.skipBlank(head.Text[from:], 0, head.Whole)
		from += blank
		data := head.Text[from:]
		counter.fields, one.Records, one.Faults = []int{}, one.Records[:0], nil
		used, _ := counter.Split(data, len(data), head.Whole, one) // the survey reports a fault
		if len(one.Records) == 0 {
			break
		}
		width := counter.fields[0]
		if width == 1 && len(bytes.TrimSpace(data[:one.Records[0].End])) == 0 {
			from += used
			continue
		}
		cutter, cells := newSplitter(options, width), text.NewRows(width, 1)
		cutter.Split(data, len(data), head.Whole, cells)
		cutter.tidy(data, cells.Cells, 1)
		row := make([]string, width)
		for i, cell := range cells.Cells {
			row[i] = strings.Clone(cutter.value(data, cell, &scratch))
		}
		s.rows, s.starts, from = append(s.rows, row), append(s.starts, from), from+used
		if len(cells.Faults) == 0 {
			widths[width]++
		}
		if count := widths[width]; count > s.regular || count == s.regular && width > s.width {
			s.width, s.regular = width, count
		}
	}
	s.starts = append(s.starts, from)
	return s
}

// opening is what the head of a file tells.
type opening struct {
	found map[string]string
	// skip is the offset in the head of the first row of data.
	skip int
	// firstRow is the header if there is one, and doubtful says that it may be one though it is read as data.
	firstRow         []string
	header, doubtful bool
	warnings         []warning
	// line is that of firstRow.
	line int64
}

type warning struct {
	line int64
	what string
}

// open finds the options that are not given, and where the data starts.
func (f Format) open(path string, head text.Head) (o opening, err error) {
	o.found = map[string]string{}
	if at := bytes.IndexByte(head.Text[:min(len(head.Text), 4)], 0); at >= 0 {
		return o, text.Malformed(path, head.Line(at), errors.New("it has a zero byte, so it is not UTF-8 text; if it is UTF-16, set the option encoding"))
	}
	if f.Detect {
		if err := f.findDialect(head, &o); err != nil {
			return o, text.Malformed(path, head.Line(o.skip), err)
		}
	}
	guess, limit := f.Detect && !f.Options.Has("header"), 1
	if guess {
		limit = sampleRows
	}
	s := takeSample(head, o.skip, f.Options.With(o.found), limit)
	if f.Detect && !f.Stored {
		o.found[skipEmptyOption] = "true"
	}
	if o.header = f.Options.Flag("header", false); len(s.rows) == 0 {
		if rest := bytes.TrimSpace(head.Text[s.starts[0]:]); len(rest) > 0 && (o.header || f.Columns == nil) {
			return o, text.Malformed(path, head.Line(s.starts[0]), errors.New("the first row does not end within 1 MiB, or a quote in it is not closed"))
		}
		return o, nil
	}
	top, headerRows := 0, 1
	if guess {
		for top < min(maxTitles, len(s.rows)-1) && isTitle(s.rows[top], s.width) {
			top++
		}
		o.header, o.doubtful = f.hasHeader(s.rows[top:])
		if f.hasUnits(s.rows[top:]) {
			o.header, o.doubtful, headerRows = true, false, 2
			o.warnings = append(o.warnings, warning{head.Line(s.starts[top+1]), "this row is taken as the units of the columns, and left out; " + asData})
		} else if !o.header && f.hasGroupNames(s.rows[top:]) {
			o.header, o.doubtful, top = true, false, top+1
		}
		if top > 0 && !o.header {
			top = 0
			o.header, o.doubtful = f.hasHeader(s.rows)
		} else if top > 0 {
			o.warnings = append(o.warnings, warning{head.Line(s.starts[top]), "this is taken as the header, and the lines above it as a title or as names of groups of columns; " + asData})
		}
	}
	if o.firstRow, o.skip = s.rows[top], s.starts[top]; o.header {
		o.skip = s.starts[top+headerRows]
	}
	o.line = head.Line(s.starts[top])
	if len(o.firstRow) > maxColumns {
		return o, text.Malformed(path, head.Line(s.starts[top]), fmt.Errorf("the row has more than %d fields", maxColumns))
	}
	return o, nil
}

// findDialect chooses the separator that gives the most rows the same number of fields, more than one.
func (f Format) findDialect(head text.Head, o *opening) error {
	o.found["escape"], o.found["inferschema"] = f.Options.Text("quote", `"`), "true"
	if match := separatorLine.FindSubmatch(head.Text); match != nil {
		o.found["delimiter"], o.skip = string(match[1]), len(match[0])
	} else if !f.Options.Has("sep") && !f.Options.Has("delimiter") {
		best, rival := 0, ""
		for _, separator := range []string{",", "\t", ";", "|"} {
			trial := maps.Clone(o.found)
			trial["delimiter"], trial["ignoreleadingwhitespace"] = separator, "true"
			s := takeSample(head, 0, f.Options.With(trial), sampleRows)
			// A separator that the first row has, in a file that is otherwise ragged, gives the better message.
			score := 2 * s.regular
			if s.width < 2 {
				score = 0
			}
			if len(s.rows) > 0 && len(s.rows[0]) > 1 {
				score++
			}
			if score > best {
				best, rival, o.found["delimiter"] = score, "", separator
			} else if score == best && score > 1 && separator != "\t" {
				rival = separator
			} else if score == best && score > 1 {
				o.found["delimiter"] = separator
			}
		}
		if rival != "" && o.found["delimiter"] != "\t" {
			return fmt.Errorf("the separator could be %q or %q; set the option sep", o.found["delimiter"], rival)
		}
	}
	// People type a space after every separator, or after none.
	if s := takeSample(head, o.skip, f.Options.With(o.found), 1); len(s.rows) > 0 && len(s.rows[0]) > 1 {
		if !slices.ContainsFunc(s.rows[0][1:], func(field string) bool { return !strings.HasPrefix(field, " ") }) {
			o.found["ignoreleadingwhitespace"] = "true"
			o.found["ignoretrailingwhitespace"] = strconv.FormatBool(strings.HasSuffix(s.rows[0][0], " "))
		}
	}
	return nil
}

// isTitle reports whether a row has at most one value, where a header would have more.
func isTitle(row []string, width int) bool {
	return width > 1 && !slices.ContainsFunc(row[1:], func(field string) bool { return field != "" })
}

// traits are what all values of a column of text may have, and its name lack.
var traits = []func(rune) bool{unicode.IsDigit, unicode.IsUpper, func(r rune) bool { return r == '@' }}

// hasHeader weighs the columns whose first cell differs in kind from the rest against those where it is no name.
func (f Format) hasHeader(rows [][]string) (header, doubtful bool) {
	pro, contra := 0, 0
	for k, name := range rows[0] {
		var values []string
		for _, row := range rows[1:] {
			if k < len(row) && strings.TrimSpace(row[k]) != "" {
				values = append(values, row[k])
			}
		}
		apart := func(trait func(rune) bool) bool {
			return !strings.ContainsFunc(name, trait) && !slices.ContainsFunc(values, func(v string) bool { return !strings.ContainsFunc(v, trait) })
		}
		switch kind, seen := f.classOf(rows[:1], k), f.classOf(rows[1:], k); {
		case kind == 0:
		case kind&(anyText|nonNumber) == 0 || !strings.ContainsFunc(name, unicode.IsLetter):
			contra++
		case seen&anyText == 0 && seen != 0 && kind != nonNumber, len(values) > 1 && !slices.Contains(values, name) && slices.ContainsFunc(traits, apart):
			pro++
		}
	}
	return pro > contra, pro <= contra && (contra == 0 || pro > 0)
}

// names returns the names of the columns, made different as Spark does.
func (o opening) names() []string {
	names, counts := make([]string, len(o.firstRow)), map[string]int{}
	for i, name := range o.firstRow {
		if names[i] = strings.TrimSpace(name); !o.header || names[i] == "" {
			names[i] = "_c" + strconv.Itoa(i)
		}
		counts[strings.ToLower(names[i])]++
	}
	for i, name := range names {
		if counts[strings.ToLower(name)] > 1 {
			names[i] += strconv.Itoa(i)
		}
	}
	return names
}
