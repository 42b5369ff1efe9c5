package calendar

import (
	"time"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector/decimal"
)

// field is a number that a pattern reads.
type field uint8

const (
	yearField field = iota
	eraField
	monthField
	dayField
	dayOfYearField
	hourField
	halfDayHourField
	halfDayField
	minuteField
	secondField
	microField
	fieldCount
)

// reading is the progress of Scan. An optional section that fails goes back to a copy.
type reading struct {
	rest   scanner
	values [fieldCount]int
	seen   [fieldCount]bool
	zone   *Zone
	// lenient reads as Spark 2 did: numbers of any width, and anything after the end.
	lenient bool
}

// Scan reads all of text. What the pattern lacks is taken from 1970-01-01 00:00:00.
func (p *Pattern) Scan(text string) (Written, bool) {
	if p.usual != nil {
		if written, ok := p.usual.scan(text); ok {
			return written, true
		}
	}
	return p.scan(reading{rest: scanner(text)})
}

// CheckLegacy is for text that Scan refused under the time parser policy
// EXCEPTION. It returns an error if Spark 2 would have read the text.
func (p *Pattern) CheckLegacy(text string) error {
	if _, ok := p.scan(reading{rest: scanner(text), lenient: true}); ok {
		return sqlerr.New("INCONSISTENT_BEHAVIOR_CROSS_VERSION", "'%s' does not match the pattern '%s', though it did before Spark 3.0. "+
			"Set spark.sql.legacy.timeParserPolicy to CORRECTED to treat it as invalid.", text, p.text)
	}
	return nil
}

func (p *Pattern) scan(r reading) (Written, bool) {
	if !r.section(p.items) || r.rest != "" && !r.lenient {
		return Written{}, false
	}
	return r.resolve()
}

func (r *reading) section(items []item) bool {
	for i := 0; i < len(items); i++ {
		if items[i].letter == '[' && !r.lenient {
			start := i + 1
			for depth := 1; depth > 0 && i < len(items); {
				if i++; i < len(items) && items[i].letter == '[' {
					depth++
				} else if i < len(items) && items[i].letter == ']' {
					depth--
				}
			}
			if before := *r; !r.section(items[start:i]) {
				*r = before
			}
		} else if !r.item(&items[i], i+1 < len(items) && items[i+1].most > 0) {
			return false
		}
	}
	return true
}

func (r *reading) set(f field, value int) bool {
	agrees := !r.seen[f] || r.values[f] == value
	r.values[f], r.seen[f] = value, true
	return agrees
}

func (r *reading) item(it *item, numberFollows bool) bool {
	if it.most > 0 {
		return r.number(*it, numberFollows)
	}
	switch it.letter {
	case 0:
		return r.rest.acceptFold(it.literal)
	case '[', ']':
		return r.rest.accept(it.letter)
	case 'G':
		return r.oneOf(eraField, eraNames[it.count/4])
	case 'a':
		return r.oneOf(halfDayField, halfDayNames)
	case 'M', 'L':
		for month := time.January; month <= time.December; month++ {
			if name := month.String(); r.lenient && (r.rest.acceptFold(name) || r.rest.acceptFold(name[:3])) || r.rest.acceptFold(it.shortened(name)) {
				return r.set(monthField, int(month))
			}
		}
		return false
	case 'V', 'z', 'v':
		r.zone = r.rest.zone(it.letter != 'V')
	default:
		r.zone = r.rest.offset(it.offsetStyle())
	}
	return r.zone != nil
}

func (r *reading) oneOf(f field, names [2]string) bool {
	for value, name := range names {
		if r.rest.acceptFold(name) {
			return r.set(f, value)
		}
	}
	return false
}

func (r *reading) number(it item, numberFollows bool) bool {
	isYear := it.letter == 'y' || it.letter == prolepticYear
	if r.lenient {
		for r.rest.accept(' ') {
		}
		if it.least, it.most, it.reserve = 1, anyDigits, 0; numberFollows {
			it.most = it.count
		}
	}
	signed := isYear && it.count != 2
	negative := signed && r.rest.accept('-')
	plus := signed && !negative && it.count >= 4 && r.rest.accept('+')
	digits := min(it.most, max(it.least, r.rest.digits()-it.reserve))
	n, ok := r.rest.number(digits, digits)
	if !ok || negative && n == 0 {
		return false
	}
	switch it.letter {
	case 'M', 'L':
		return r.set(monthField, n)
	case 'd':
		return r.set(dayField, n)
	case 'D':
		return r.set(dayOfYearField, n)
	case 'H':
		return n < 24 && r.set(hourField, n)
	case 'k':
		return n >= 1 && n <= 24 && r.set(hourField, n%24)
	case 'K':
		return n < 12 && r.set(halfDayHourField, n)
	case 'h':
		return n >= 1 && n <= 12 && r.set(halfDayHourField, n%12)
	case 'm':
		return n < 60 && r.set(minuteField, n)
	case 's':
		return n < 60 && r.set(secondField, n)
	case 'S':
		if r.lenient {
			return n < 1000
		}
		return r.set(microField, n*int(decimal.Pow10[9-digits])/1000)
	}
	switch {
	case negative:
		n = -n
	case it.count == 2 && digits == 2:
		n += 2000
	case it.count >= 4 && plus != (digits > it.count) && !r.lenient:
		return false // a year longer than its pattern has a sign, and no other has a plus
	}
	return (it.letter == prolepticYear || n > 0) && r.set(yearField, n)
}

func (r *reading) or(f field, otherwise int) int {
	if r.seen[f] {
		return r.values[f]
	}
	return otherwise
}

func (r *reading) resolve() (Written, bool) {
	year := r.or(yearField, 1970)
	if r.seen[yearField] && r.or(eraField, 1) == 0 {
		year = 1 - year
	}
	date, ok := Date(year, r.or(monthField, 1), r.or(dayField, 1))
	if ok && r.seen[dayOfYearField] {
		date, ok = narrow(daysOf(year, 1, r.values[dayOfYearField]))
		y, month, day := Civil(date)
		ok = ok && y == year && r.set(monthField, month) && r.set(dayField, day)
	}
	hour := r.or(hourField, r.values[halfDayField]*12+r.values[halfDayHourField])
	ok = ok && r.set(halfDayField, hour/12) && r.set(halfDayHourField, hour%12)
	return Written{Date: date, Clock: clockOf(hour, &r.values), HasDate: true, Zone: r.zone}, ok
}

func clockOf(hour int, values *[fieldCount]int) int64 {
	return int64(hour)*Hour + int64(values[minuteField])*Minute + int64(values[secondField])*Second + int64(values[microField])
}
