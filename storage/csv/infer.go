package csv

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spillway-sql/spillway/expr/functions/record"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/storage/text"
	"github.com/spillway-sql/spillway/vector/types"
)

// class is a set of kinds of values. Sets from any rows or files combine by OR, in any order.
type class uint16

const (
	smallInteger class = 1 << iota
	largeInteger
	hugeInteger
	fraction
	// commaFraction is such as 1,5, and commaUnclear such as 1,500.
	commaFraction
	commaUnclear
	// nonNumber is NaN or an infinity, which is a number only among numbers.
	nonNumber
	date
	timestamp
	boolean
	anyText
	// contrary is a number whose decimal mark is the file's thousands separator.
	contrary

	integers = smallInteger | largeInteger | hugeInteger
)

func (c class) typ() types.Type {
	only := func(allowed class) bool { return c != 0 && c&^allowed == 0 }
	switch {
	case only(smallInteger):
		return types.Int
	case only(smallInteger | largeInteger):
		return types.BigInt
	case only(integers):
		return types.Decimal(types.MaxPrecision, 0)
	case only(integers|fraction|nonNumber) && c != nonNumber, only(integers|commaFraction|commaUnclear) && c&commaFraction != 0:
		return types.Double
	case only(date):
		return types.Date
	case only(date | timestamp):
		return types.Timestamp
	case only(boolean):
		return types.Boolean
	}
	return types.String
}

// classifier finds the class of values.
type classifier struct {
	times *record.Times
	// detect keeps codes as text, and looks past spaces.
	detect, decimalComma bool
	// thousands is a comma or a point that is known to separate thousands, or "".
	thousands string
}

// phoneDigits is how many digits after a plus sign make a telephone number.
const phoneDigits = 8

func (k classifier) of(s string) class {
	if k.detect {
		s = ungroup(strings.TrimSpace(s), k.thousands)
	}
	if s == "" {
		return 0
	}
	unsigned := s
	if s[0] == '-' || s[0] == '+' {
		unsigned = s[1:]
	}
	rest := strings.TrimLeft(unsigned, "0123456789")
	digits := len(unsigned) - len(rest)
	code := k.detect && (digits > 1 && unsigned[0] == '0' || s[0] == '+' && digits >= phoneDigits)
	is := func(kind types.Kind) bool {
		_, ok := k.times.Parse(s, kind)
		// CAST also reads a year, a month, or a date followed by anything.
		return ok && (k.times.HasPattern(kind) || digits == 4 && strings.Count(s, "-") >= 2 && strings.ContainsAny(s, " T") == (kind != types.KindDate))
	}
	switch {
	case (k.times.HasPattern(types.KindDate) || rest != "") && is(types.KindDate):
		return date
	case (k.times.HasPattern(types.KindTimestamp) || rest != "") && is(types.KindTimestamp):
		return timestamp
	case code, rest == "" && (digits == 0 || digits > types.MaxPrecision):
		return anyText
	case rest == "":
		if n, err := strconv.ParseInt(s, 10, 64); err != nil {
			return hugeInteger
		} else if int64(int32(n)) != n {
			return largeInteger
		}
		return smallInteger
	case k.thousands != "" && len(rest) > 1 && rest[0] == k.thousands[0] && strings.Trim(rest[1:], "0123456789") == "":
		return anyText | contrary
	case k.decimalComma && digits > 0 && len(rest) > 1 && rest[0] == ',' && strings.Trim(rest[1:], "0123456789") == "":
		if len(rest) == len(",000") && digits <= 3 && unsigned[0] != '0' && k.thousands == "" {
			return commaUnclear
		}
		return commaFraction
	case strings.EqualFold(s, "true") || strings.EqualFold(s, "false"):
		return boolean
	case s == "NaN" || unsigned == "Infinity" || unsigned == "Inf" || unsigned == "inf" || s == "nan":
		return nonNumber
	case strings.Trim(rest, "0123456789.eE+-") == "":
		if x, ok := record.ParseFloat(s, 64); ok && !math.IsInf(x, 0) {
			return fraction
		}
	}
	return anyText
}

// surveyor is the text.Surveyor of CSV.
type surveyor struct {
	*splitter
	classifier
	found   findings
	header  []string
	scratch []byte
}

// findings is what a survey learns.
type findings struct {
	classes []class
	// strays holds, for each column, the first value that is text though it is no code,
	// and points the first fraction, if its point may also separate thousands.
	strays, points []sighting
	// skipped counts the rows of only separators, of which the first is on skippedLine.
	skipped     int
	skippedLine int64
	// total is the last row if that is labelled as a total. hasRows says that there is a last row.
	total   *totalRow
	hasRows bool
}

// sighting is a value and its line.
type sighting struct {
	value string
	line  int64
}

func newFindings(classes []class) findings {
	return findings{classes: slices.Clone(classes), strays: make([]sighting, len(classes)), points: make([]sighting, len(classes))}
}

// add takes in the findings of the next part, which starts on the given line.
func (f *findings) add(more findings, line int64) {
	keepFirst := func(known *sighting, next sighting) {
		if known.value == "" {
			*known = sighting{next.value, line + next.line}
		}
	}
	for k, c := range more.classes {
		f.classes[k] |= c
		keepFirst(&f.strays[k], more.strays[k])
		keepFirst(&f.points[k], more.points[k])
	}
	if f.skipped == 0 {
		f.skippedLine = line + more.skippedLine
	}
	if f.skipped += more.skipped; more.hasRows {
		if f.total = more.total; f.total != nil {
			f.total.Line += line
		}
	}
}

// valuesAfterText is how many more values of a column are looked at once it is text, to see if that is a surprise.
const valuesAfterText = 4

// Findings implements text.Surveyor.
func (s *surveyor) Findings() findings { return s.found }

// Observe implements text.Surveyor.
func (s *surveyor) Observe(data []byte, rows *text.Rows, locate func(int) text.Place) *text.Fault {
	cells := rows.Cells[:len(rows.Records)*s.width]
	if s.found.skipped == 0 && s.emptyRows > 0 {
		s.found.skippedLine = locate(s.firstEmpty).Line
	}
	if s.found.skipped = s.emptyRows; s.detect && len(cells) > 0 {
		if s.found.hasRows, s.found.total = true, s.asTotal(data, cells[len(cells)-s.width:]); s.found.total != nil {
			s.found.total.Place = locate(int(rows.Records[len(rows.Records)-1].Start))
		}
	}
	patterns := s.times.HasPattern(types.KindDate) || s.times.HasPattern(types.KindTimestamp)
	for k := 0; k < len(s.found.classes) && len(cells) > 0; k++ {
		if s.found.classes[k]&anyText != 0 {
			continue
		}
		s.tidy(data, cells[k:], s.width)
		for i, left := k, valuesAfterText; i < len(cells) && left >= 0; i += s.width {
			if !patterns {
				if i = skipKnown(data, cells, i, s.width, s.found.classes[k]); i >= len(cells) {
					break
				}
			}
			value := s.value(data, cells[i], &s.scratch)
			kind := s.of(value)
			if kind == anyText && s.found.classes[k]&^anyText != 0 && s.isHeader(data, cells[i-k:]) {
				return &text.Fault{At: int(rows.Records[i/s.width].Start), Cause: errors.New("the header is repeated; remove it, or keep each table in a file of its own")}
			}
			sight := func() sighting {
				return sighting{strings.Clone(value[:min(len(value), 64)]), locate(int(rows.Records[i/s.width].Start)).Line}
			}
			if kind == fraction && s.found.classes[k]&fraction == 0 && isGrouped(value, ".") {
				s.found.points[k] = sight()
			}
			if s.found.classes[k] |= kind; s.found.classes[k]&anyText != 0 {
				left--
			}
			if kind&(anyText|commaUnclear) != 0 && s.found.strays[k].value == "" && strings.Trim(value, "+0123456789") != "" {
				s.found.strays[k] = sight()
			}
		}
	}
	return nil
}

func (s *surveyor) isHeader(data []byte, row []text.Cell) bool {
	for k, name := range s.header {
		if s.value(data, row[k], &s.scratch) != name {
			return false
		}
	}
	return s.header != nil
}

// skipKnown returns the first of every stride cells from i on that is not plainly NULL or of a known class.
func skipKnown(data []byte, cells []text.Cell, i, stride int, known class) int {
	// An integer of at most so many digits cannot change the type.
	digits := 0
	if known&(largeInteger|hugeInteger|fraction) != 0 {
		digits = text.MaxDigits
	} else if known&smallInteger != 0 {
		digits = 9
	}
	for ; i < len(cells); i += stride {
		c := cells[i]
		start, end := int(c.Start), int(c.End)
		switch {
		case start == end:
		case start > end:
			return i
		case digits > 0:
			if data[start] == '-' {
				start++
			}
			at := text.SkipDigits(data, start)
			if count := at - start; count == 0 || count > digits || count > 1 && data[start] == '0' {
				return i
			}
			if at != end && (known&fraction == 0 || data[at] != '.' || text.SkipDigits(data, at+1) != end) {
				return i
			}
		case known&date != 0 && end-start == text.DateBytes:
			if _, _, _, ok := text.DateFields(data, start); !ok {
				return i
			}
		case known&timestamp != 0:
			if _, _, ok := text.WallClock(data, c); !ok {
				return i
			}
		case known&boolean == 0 || text.String(data[start:end]) != "true" && text.String(data[start:end]) != "false":
			return i
		}
	}
	return i
}

// Infer implements source.Inferrer.
func (f Format) Infer(files []source.Surveyed) ([]types.Field, []string, error) {
	if err := f.agreeOnHeader(files); err != nil {
		return nil, nil, err
	}
	var columns []types.Field
	var classes []class
	positions := map[string]int{}
	for _, file := range files {
		s := file.(*surveyed)
		for k, name := range s.Names {
			if f.Detect && s.header && k > 0 && k == len(s.Names)-1 && s.firstRow[k] == "" && s.classes[k] == 0 {
				continue // every line ends in a separator
			}
			at, known := positions[strings.ToLower(name)]
			if !known {
				at, positions[strings.ToLower(name)] = len(columns), len(columns)
				columns, classes = append(columns, types.Field{Name: name}), append(classes, 0)
			}
			classes[at] |= s.classes[k]
		}
	}
	for i, c := range classes {
		columns[i].Type = c.typ()
	}
	var notices []string
	decimalCommas := slices.ContainsFunc(classes, func(c class) bool { return c&commaFraction != 0 })
	for i := 0; f.Detect && i < len(files); i++ {
		notices = append(notices, files[i].(*surveyed).typeNotices(decimalCommas)...)
	}
	return columns, notices, nil
}

// agreeOnHeader gives a header to each file whose first row has a name from another's, and refuses any mix that is left.
func (f Format) agreeOnHeader(files []source.Surveyed) error {
	names, example := map[string]bool{}, ""
	for _, file := range files {
		if s := file.(*surveyed); s.header {
			example = s.Version.Path
			for _, name := range s.Names {
				names[name] = true
			}
		}
	}
	f.Options = f.Options.With(map[string]string{"header": "true"})
	for i, file := range files {
		s := file.(*surveyed)
		if example == "" || s.header || s.firstRow == nil {
			continue
		}
		if !slices.ContainsFunc(s.firstRow, func(cell string) bool { return names[strings.TrimSpace(cell)] }) {
			return sqlerr.New("CANNOT_MERGE_SCHEMAS", "%s seems to have a header, and %s none. Set the option header.", example, s.Version.Path)
		}
		again, err := f.Describe(s.Version)
		if err != nil {
			return err
		}
		files[i] = again.(*surveyed)
	}
	return nil
}
