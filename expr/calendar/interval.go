package calendar

import (
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/types"
)

// Interval is a calendar interval, laid out as vectors store it.
type Interval struct {
	Micros       int64
	Days, Months int32
}

// DayTime returns what a day-time interval adds to a timestamp: its whole days are days on the clock.
func DayTime(micros int64) Interval { return Interval{Days: int32(micros / Day), Micros: micros % Day} }

// IntervalOf returns the interval that a vector stores as bits.
func IntervalOf(bits decimal.Int128) Interval {
	return Interval{Micros: int64(bits.Lo), Days: int32(bits.Hi), Months: int32(bits.Hi >> 32)}
}

// Bits is the inverse of IntervalOf.
func (v Interval) Bits() decimal.Int128 {
	return decimal.Int128{Lo: uint64(v.Micros), Hi: int64(v.Months)<<32 | int64(uint32(v.Days))}
}

// UnitSize returns an interval field's length: in months for YEAR and MONTH, else in microseconds.
func UnitSize(u types.Unit) int64 { return [...]int64{12, 1, Day, Hour, Minute, Second}[u] }

// separators come before each field of an interval that is not its first.
const separators = "?-? ::"

func unitRange(t types.Type) string {
	return strings.ToUpper(strings.TrimPrefix(t.String(), "interval "))
}

// AppendInterval writes a year-month interval's months, or a day-time
// interval's microseconds, as CAST(interval AS STRING) does.
func AppendInterval(dst []byte, value int64, t types.Type) []byte {
	dst = append(dst, "INTERVAL '"...)
	rest := uint64(value)
	if value < 0 {
		dst, rest = append(dst, '-'), -rest
	}
	for u := t.From; u <= t.To; u++ {
		if u != t.From {
			dst = append(dst, separators[u])
		}
		width, size := 1, uint64(UnitSize(u))
		if u > types.Day {
			width = 2
		}
		dst, rest = appendPadded(dst, rest/size, width), rest%size
	}
	if t.To == types.Second {
		dst = appendFraction(dst, rest)
	}
	return append(append(dst, "' "...), unitRange(t)...)
}

// Append writes the interval as CAST(interval AS STRING) does.
func (v Interval) Append(dst []byte) []byte {
	start := len(dst)
	counts := [...]int64{int64(v.Months / 12), int64(v.Months % 12), int64(v.Days), v.Micros / Hour, v.Micros % Hour / Minute}
	for u, count := range counts {
		if count != 0 {
			dst = append(strconv.AppendInt(dst, count, 10), " "+types.Unit(u).String()+"s "...)
		}
	}
	micros := v.Micros % Minute
	if micros == 0 && len(dst) > start {
		return dst[:len(dst)-1]
	}
	if micros < 0 {
		dst, micros = append(dst, '-'), -micros
	}
	dst = appendFraction(strconv.AppendInt(dst, micros/Second, 10), uint64(micros%Second))
	return append(dst, " seconds"...)
}

var intervalLiteral = regexp.MustCompile(`(?i)^INTERVAL\s+([+-]?)'([^']*)'\s+(\w+(?:\s+TO\s+\w+)?)$`)

// ParseInterval reads a year-month or day-time interval of type t as CAST does:
// its fields, such as -1 02:03, or the whole literal that AppendInterval writes.
func ParseInterval(text string, t types.Type) (int64, error) {
	s, sign, ok := scanner(Trim(text)), 1, true
	if s != "" && s[0]|0x20 == 'i' {
		m := intervalLiteral.FindStringSubmatch(string(s))
		if ok = m != nil && strings.EqualFold(strings.Join(strings.Fields(m[3]), " "), unitRange(t)); ok {
			outer := scanner(m[1])
			s, sign = scanner(m[2]), outer.sign()
		}
	}
	if ok {
		if value, ok := s.intervalFields(int64(sign*s.sign()), t); ok {
			return value, nil
		}
	}
	return 0, sqlerr.New("INVALID_INTERVAL_FORMAT", "'%s' does not have the fields of an INTERVAL %s, or one is out of range.", text, unitRange(t))
}

func (s *scanner) intervalFields(sign int64, t types.Type) (total int64, ok bool) {
	for u := t.From; u <= t.To; u++ {
		most, limit := 18, int64(math.MaxInt64)
		if u != t.From {
			if most, limit = 2, UnitSize(u-1)/UnitSize(u); !s.accept(separators[u]) {
				return 0, false
			}
		}
		n, found := s.number(1, most)
		if total, ok = MulAdd(sign*int64(n), UnitSize(u), total); !ok || !found || int64(n) >= limit {
			return 0, false
		}
	}
	if t.To == types.Second && s.accept('.') {
		if s.digits() < 1 || s.digits() > 9 {
			return 0, false
		}
		total, ok = MulAdd(sign, s.fraction(), total)
	}
	if t.Kind == types.KindYearMonthInterval {
		_, ok = narrow(total)
	}
	return total, ok && *s == ""
}

// ParseCalendarInterval reads amounts with their units, such as "1 year -2 weeks
// 3.5 seconds", after an optional word INTERVAL.
func ParseCalendarInterval(text string) (Interval, error) {
	v, _, _, err := parseAmounts(text)
	return v, err
}

// ParseUnits reads the same text as ParseCalendarInterval as an interval literal:
// it returns months or microseconds, and the type that spans the units used.
func ParseUnits(text string) (int64, types.Type, error) {
	v, from, to, err := parseAmounts(text)
	if err != nil {
		return 0, types.Type{}, err
	}
	if to <= types.Month {
		return int64(v.Months), types.Interval(from, to), nil
	}
	if from <= types.Month {
		return 0, types.Type{}, sqlerr.New("_LEGACY_ERROR_TEMP_0029", "The interval '%s' mixes years or months with days or shorter units. Add two intervals instead.", text)
	}
	micros, ok := MulAdd(int64(v.Days), Day, v.Micros)
	if !ok {
		return 0, types.Type{}, badAmounts(text, "it is too long")
	}
	return micros, types.Interval(from, to), nil
}

func badAmounts(text, why string) error {
	return sqlerr.New("INVALID_INTERVAL_FORMAT", "Cannot read '%s' as an interval: %s.", text, why)
}

// periodFields gives the field of an interval type that holds each period.
var periodFields = [...]types.Unit{types.Second, types.Second, types.Second, types.Minute, types.Hour, types.Day, types.Day, types.Month, types.Month, types.Year}

func parseAmounts(text string) (v Interval, from, to types.Unit, err error) {
	words := strings.Fields(strings.ToLower(text))
	if len(words) > 0 && words[0] == "interval" {
		words = words[1:]
	}
	from = types.Second
	for first := true; first || len(words) > 0; first = false {
		if len(words) > 1 && (words[0] == "-" || words[0] == "+") {
			words[1] = words[0] + words[1]
			words = words[1:]
		}
		if len(words) < 2 {
			return v, 0, 0, badAmounts(text, "write each amount and then its unit")
		}
		p, known := periodNames[strings.TrimSuffix(words[1], "s")]
		if !known || p == Quarters {
			return v, 0, 0, badAmounts(text, "there is no unit "+words[1])
		}
		if !v.addAmount(scanner(words[0]), p) {
			return v, 0, 0, badAmounts(text, words[0]+" is not a possible number of "+words[1])
		}
		from, to, words = min(from, periodFields[p]), max(to, periodFields[p]), words[2:]
	}
	return v, from, to, nil
}

func (v *Interval) addAmount(s scanner, p Period) bool {
	sign := int64(s.sign())
	digits := s.digits()
	count, err := strconv.ParseInt("0"+string(s[:digits]), 10, 64)
	s = s[digits:]
	var fraction int64
	if p == Seconds && s.accept('.') && s.digits() <= 9 {
		digits += s.digits()
		fraction = s.fraction()
	}
	if err != nil || digits == 0 || s != "" {
		return false
	}
	if p < Days {
		micros, ok := MulAdd(sign*count, periodSizes[p], sign*fraction)
		sum, fits := MulAdd(micros, 1, v.Micros)
		v.Micros = sum
		return ok && fits
	}
	field, size := &v.Months, periodSizes[p]
	if p < Months {
		field, size = &v.Days, size/Day
	}
	sum, ok := MulAdd(sign*count, size, int64(*field))
	small, fits := narrow(sum)
	*field = small
	return ok && fits
}
