package csv

import (
	"strings"

	"github.com/spillway-sql/spillway/storage/text"
)

// clearMarks separate thousands and nothing else: the no-break spaces and the apostrophes.
var clearMarks = []string{"\u00a0", "\u202f", "'", "’"}

func hasDecimalComma(separator, thousands string) bool {
	return thousands == "." || thousands == "" && separator != ","
}

func cutDigits(s string) (count int, rest string) {
	for count < len(s) && s[count]-'0' <= 9 {
		count++
	}
	return count, s[count:]
}

// isGrouped reports whether s is a number with mark between its thousands.
func isGrouped(s, mark string) bool {
	s = strings.TrimPrefix(s, "-")
	count, rest := cutDigits(s)
	if count == 0 || count > 3 || s[0] == '0' || mark == "" || !strings.HasPrefix(rest, mark) {
		return false
	}
	for strings.HasPrefix(rest, mark) {
		if count, rest = cutDigits(rest[len(mark):]); count != 3 {
			return false
		}
	}
	if len(rest) > 1 && (rest[0] == '.' || rest[0] == ',') {
		_, rest = cutDigits(rest[1:])
	}
	return rest == ""
}

// ungroup returns s without thousands separators, which are the given one or any of clearMarks.
func ungroup(s, thousands string) string {
	if isGrouped(s, thousands) {
		return strings.ReplaceAll(s, thousands, "")
	}
	for _, mark := range clearMarks {
		if isGrouped(s, mark) {
			return strings.ReplaceAll(s, mark, "")
		}
	}
	return s
}

// provenMark returns the comma or point that can only be a thousands separator in s, or "".
// 1,234 and 1.234 may be fractions, 100,200,300 a list, and 10.100.100.100 an address.
func provenMark(s string) string {
	switch s = strings.TrimPrefix(strings.TrimSpace(s), "-"); {
	case isGrouped(s, ",") && (strings.Contains(s, ".") || strings.Count(s, ",") > 1 && strings.Index(s, ",") < 3):
		return ","
	case isGrouped(s, ".") && strings.Contains(s, ","):
		return "."
	}
	return ""
}

// findThousands returns the separator that a value proves, among the first rows and the first text of each column, or "".
func (f Format) findThousands(head text.Head, s *surveyed) string {
	suspected := false
	for _, stray := range s.strays {
		if mark := provenMark(stray.value); mark != "" {
			return mark
		}
		suspected = suspected || isGrouped(stray.value, ",") || isGrouped(stray.value, ".")
	}
	if !suspected {
		return ""
	}
	for _, row := range takeSample(head, s.skip, f.Options.With(s.found), sampleRows).rows {
		for _, value := range row {
			if mark := provenMark(value); mark != "" {
				return mark
			}
		}
	}
	return ""
}
