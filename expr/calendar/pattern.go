package calendar

import (
	"strings"
	"time"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector/decimal"
)

// Pattern is a compiled datetime pattern, such as yyyy-MM-dd. Goroutines may share it.
type Pattern struct {
	text  string
	items []item
	// usual is nil unless the pattern is for reading, and has a layout.
	usual *layout
}

// item is a run of one pattern letter, a bracket of an optional section, or literal text.
type item struct {
	letter  byte // 0 for literal text
	count   int
	literal string
	// The rest describe a number: its range of digits, and how many digits
	// it leaves for the numbers of fixed width that directly follow it.
	least, most, reserve int
}

// runLimits gives the longest run of each pattern letter.
var runLimits = map[byte]int{
	'G': 4, 'y': 6, 'D': 3, 'M': 4, 'L': 4, 'd': 2, 'Q': 4, 'q': 4, 'E': 4, 'F': 1, 'a': 1, 'h': 2, 'K': 2, 'k': 2,
	'H': 2, 'm': 2, 's': 2, 'S': 9, 'V': 2, 'v': 4, 'z': 4, 'O': 4, 'X': 5, 'x': 5, 'Z': 5,
}

const (
	// prolepticYear stands for y in a pattern without an era.
	prolepticYear = 'u'
	// legacyLetters are those that Spark 2 knew.
	legacyLetters = "GyMdkHmsSEDFwWahKzZYuXL"
	weekLetters   = "YWwuec"
	anyDigits     = 18
)

// NewFormatter compiles a pattern for Append.
func NewFormatter(text string) (*Pattern, error) { return compilePattern(text, false) }

// NewParser compiles a pattern for Scan.
func NewParser(text string) (*Pattern, error) { return compilePattern(text, true) }

func isLetter(c byte) bool { return c|0x20 >= 'a' && c|0x20 <= 'z' }

func compilePattern(text string, parsing bool) (*Pattern, error) {
	items, closed := splitPattern(text)
	wasValid, weekBased, depth, hasEra := true, false, 0, false
	var refused string
	for _, it := range items {
		hasEra = hasEra || it.letter == 'G'
		switch it.letter {
		case 0:
		case '[':
			depth++
		case ']':
			if depth--; depth < 0 {
				refused = "]"
			}
		default:
			if !it.allowed(parsing) {
				refused = strings.Repeat(string(it.letter), it.count)
			}
			wasValid = wasValid && (!isLetter(it.letter) || strings.IndexByte(legacyLetters, it.letter) >= 0) && (it.letter != 'X' || it.count <= 3)
			weekBased = weekBased || strings.IndexByte(weekLetters, it.letter) >= 0
		}
	}
	switch {
	case !closed:
		return nil, sqlerr.New("INVALID_DATETIME_PATTERN", "The datetime pattern '%s' has an unclosed quote.", text)
	case refused != "" && (wasValid || weekBased):
		return nil, sqlerr.New("INCONSISTENT_BEHAVIOR_CROSS_VERSION", "'%s' in the datetime pattern '%s' has had no meaning here since Spark 3.0.", refused, text)
	case refused != "":
		return nil, sqlerr.New("INVALID_DATETIME_PATTERN", "'%s' has no meaning in the datetime pattern '%s'. Put literal text in single quotes.", refused, text)
	}
	variable := -1 // the number that starts the current run of numbers
	for i := range items {
		it := &items[i]
		if it.letter == 'y' && !hasEra {
			it.letter = prolepticYear
		}
		switch it.least, it.most = it.digits(); {
		case it.most == 0 || it.letter == 'S' && it.most > 1:
			variable = -1
		case it.least == it.most && variable >= 0:
			items[variable].reserve += it.most
		default:
			variable = i
		}
	}
	p := &Pattern{text: text, items: items}
	if parsing {
		p.usual = layoutOf(items)
	}
	return p, nil
}

// Grain returns the longest fixed time, counted from midnight, within which Append writes the same, if the offset holds.
func (p *Pattern) Grain() int64 {
	grain := Day
	for _, it := range p.items {
		switch it.letter {
		case 'a', 'h', 'H', 'k', 'K':
			grain = min(grain, Hour)
		case 'm':
			grain = min(grain, Minute)
		case 's', 'z', 'v':
			grain = min(grain, Second)
		case 'S':
			return 1
		}
	}
	return grain
}

// splitPattern also reports whether every quote was closed.
func splitPattern(text string) (items []item, closed bool) {
	quoted := false
	for text != "" {
		c, n := text[0], 1
		switch {
		case strings.HasPrefix(text, "''"):
			items, n = append(items, item{literal: "'"}), 2
		case c == '\'':
			quoted = !quoted
		case !quoted && isLetter(c):
			n = len(text) - len(strings.TrimLeft(text, text[:1]))
			fallthrough
		case !quoted && strings.IndexByte("[]{}#", c) >= 0:
			items = append(items, item{letter: c, count: n})
		default:
			if n = strings.IndexFunc(text, func(r rune) bool {
				return r == '\'' || !quoted && r < 128 && (isLetter(byte(r)) || strings.ContainsRune("[]{}#", r))
			}); n < 0 {
				n = len(text)
			}
			items = append(items, item{literal: text[:n]})
		}
		text = text[n:]
	}
	return items, !quoted
}

func (it item) allowed(parsing bool) bool {
	switch it.letter {
	case 'E', 'F', 'Q', 'q':
		if parsing {
			return false
		}
	case 'V':
		return it.count == 2
	case 'O', 'v':
		return it.count == 1 || it.count == 4
	}
	return it.count <= runLimits[it.letter]
}

// digits returns how many digits a number may have when it is read, or zeros if the item is not a number.
func (it item) digits() (least, most int) {
	switch it.letter {
	case 'S':
		return 1, it.count
	case 'y', prolepticYear:
		if it.count != 2 {
			return it.count, anyDigits
		}
	case 'D':
		if it.count > 1 {
			return it.count, 3
		}
	case 'M', 'L', 'Q', 'q':
		if it.count > 2 {
			return 0, 0
		}
	case 'd', 'F', 'h', 'K', 'k', 'H', 'm', 's':
	default:
		return 0, 0
	}
	if it.count == 1 {
		return 1, anyDigits
	}
	return 2, 2
}

var (
	eraNames      = [2][2]string{{"BC", "AD"}, {"Before Christ", "Anno Domini"}}
	halfDayNames  = [2]string{"AM", "PM"}
	quarterLabels = [2][4]string{{"Q1", "Q2", "Q3", "Q4"}, {"1st quarter", "2nd quarter", "3rd quarter", "4th quarter"}}
)

// shortened returns a month's or a weekday's name as the item writes it.
func (it item) shortened(name string) string {
	if it.count < 4 {
		return name[:3]
	}
	return name
}

// Append writes a timestamp as the clocks of zone z show it.
func (p *Pattern) Append(dst []byte, timestamp int64, z *Zone) []byte {
	date, clock := z.Split(timestamp)
	year, month, day := Civil(date)
	hour := int(clock / Hour)
	for i := range p.items {
		it := &p.items[i]
		var n int
		switch it.letter {
		case 0, '[', ']':
			if len(it.literal) == 1 {
				dst = append(dst, it.literal[0]) // which spares a call
			} else {
				dst = append(dst, it.literal...)
			}
		case 'y':
			dst = it.appendYear(dst, max(year, 1-year))
			continue
		case prolepticYear:
			dst = it.appendYear(dst, year)
			continue
		case 'S':
			dst = appendPadded(dst, uint64(clock%Second*1000/decimal.Pow10[9-it.count]), it.count)
			continue
		case 'G':
			dst = append(dst, eraNames[it.count/4][min(max(year, 0), 1)]...)
		case 'E':
			dst = append(dst, it.shortened(time.Weekday((Weekday(date)+1)%7).String())...)
		case 'a':
			dst = append(dst, halfDayNames[hour/12]...)
		case 'M', 'L':
			if n = month; it.most == 0 {
				dst = append(dst, it.shortened(time.Month(month).String())...)
			}
		case 'Q', 'q':
			if n = (month + 2) / 3; it.most == 0 {
				dst = append(dst, quarterLabels[it.count/4][n-1]...)
			}
		case 'D':
			n = DayOfYear(date)
		case 'd':
			n = day
		case 'F':
			n = (day-1)%7 + 1
		case 'H':
			n = hour
		case 'k':
			n = (hour+23)%24 + 1
		case 'K':
			n = hour % 12
		case 'h':
			n = (hour+11)%12 + 1
		case 'm':
			n = int(clock / Minute % 60)
		case 's':
			n = int(clock / Second % 60)
		case 'V':
			dst = append(dst, z.id...)
		case 'z', 'v':
			dst = append(dst, z.name(timestamp, it.count == 4, it.letter == 'v')...)
		default:
			dst = it.appendOffset(dst, z.Offset(timestamp))
		}
		if it.most > 0 {
			dst = appendPadded(dst, uint64(n), it.count)
		}
	}
	return dst
}

func (it *item) appendYear(dst []byte, year int) []byte {
	size := uint64(max(year, -year))
	switch {
	case it.count == 2:
		size %= 100
	case year < 0:
		dst = append(dst, '-')
	case it.count >= 4 && size >= uint64(decimal.Pow10[it.count]):
		dst = append(dst, '+')
	}
	return appendPadded(dst, size, it.count)
}
