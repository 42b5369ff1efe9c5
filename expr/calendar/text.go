package calendar

import (
	"strings"
	"time"

	"github.com/spillway-sql/spillway/vector/decimal"
)

// AppendDate writes a date as CAST(date AS STRING) does.
func AppendDate(dst []byte, date int32) []byte {
	year, month, day := Civil(date)
	if year > 9999 {
		dst = append(dst, '+')
	} else if year < 0 {
		dst, year = append(dst, '-'), -year
	}
	dst = appendPadded(dst, uint64(year), 4)
	return append(dst, '-', '0'+byte(month/10), '0'+byte(month%10), '-', '0'+byte(day/10), '0'+byte(day%10))
}

// AppendTimestamp writes a timestamp as CAST(timestamp AS STRING) does in zone z.
func AppendTimestamp(dst []byte, timestamp int64, z *Zone) []byte {
	date, clock := z.Split(timestamp)
	dst = AppendDate(dst, date)
	h, m, s := byte(clock/Hour), byte(clock/Minute%60), byte(clock/Second%60)
	dst = append(dst, ' ', '0'+h/10, '0'+h%10, ':', '0'+m/10, '0'+m%10, ':', '0'+s/10, '0'+s%10)
	return appendFraction(dst, uint64(clock%Second))
}

// appendPadded writes at least width digits.
func appendPadded(dst []byte, n uint64, width int) []byte {
	if width == 2 && n < 100 {
		return append(dst, '0'+byte(n/10), '0'+byte(n%10))
	}
	if width == 4 && n < 10000 {
		return append(dst, '0'+byte(n/1000), '0'+byte(n/100%10), '0'+byte(n/10%10), '0'+byte(n%10))
	}
	return decimal.AppendUint(dst, n, width)
}

// appendFraction writes a point and microseconds without trailing zeros, or nothing for 0.
func appendFraction(dst []byte, micros uint64) []byte {
	if micros == 0 {
		return dst
	}
	return decimal.AppendFraction(dst, 100*micros)
}

// scanner is the text that is still to be read.
type scanner string

// Trim drops white space and control characters from both ends, as casts do.
func Trim(s string) string {
	for s != "" && (s[0] <= ' ' || s[0] == 0x7F) {
		s = s[1:]
	}
	for s != "" && (s[len(s)-1] <= ' ' || s[len(s)-1] == 0x7F) {
		s = s[:len(s)-1]
	}
	return s
}

func (s *scanner) accept(c byte) bool {
	if *s == "" || (*s)[0] != c {
		return false
	}
	*s = (*s)[1:]
	return true
}

// acceptFold is accept for a word in any case.
func (s *scanner) acceptFold(word string) bool {
	if len(*s) < len(word) || !strings.EqualFold(string((*s)[:len(word)]), word) {
		return false
	}
	*s = (*s)[len(word):]
	return true
}

// sign reads an optional + or -, and returns 1 or -1.
func (s *scanner) sign() int {
	if s.accept('-') {
		return -1
	}
	s.accept('+')
	return 1
}

// digits counts the digits that come next.
func (s scanner) digits() int {
	n := 0
	for n < len(s) && s[n]-'0' <= 9 {
		n++
	}
	return n
}

// number reads up to most digits, and reports whether there were at least least.
func (s *scanner) number(least, most int) (value int, ok bool) {
	text, n := *s, 0
	for ; n < len(text) && n < most && text[n]-'0' <= 9; n++ {
		value = value*10 + int(text[n]-'0')
	}
	*s = text[n:]
	return value, n >= least
}

// fraction reads any number of digits that follow a point, as microseconds.
func (s *scanner) fraction() int64 {
	count := s.digits()
	value, _ := s.number(0, 6)
	*s = (*s)[max(count-6, 0):]
	return int64(value) * decimal.Pow10[max(6-count, 0)]
}

// date reads yyyy[-m[-d]], and reports whether the day was written.
func (s *scanner) date(maxYearDigits int) (date int32, whole, ok bool) {
	sign := s.sign()
	year, ok := s.number(4, maxYearDigits)
	month, day := 1, 1
	if ok && s.accept('-') {
		if month, ok = s.number(1, 2); ok && s.accept('-') {
			day, ok = s.number(1, 2)
			whole = true
		}
	}
	date, exists := Date(sign*year, month, day)
	return date, whole, ok && exists
}

// ParseDate reads a date as CAST(text AS DATE) does: yyyy[-m[-d]], and after a
// whole date, anything that starts with a space or a T.
func ParseDate(text string) (date int32, ok bool) {
	if len(text) == len("yyyy-mm-dd") && text[4] == '-' && text[7] == '-' {
		// A byte that is no digit makes its pair too large for any field.
		pair := func(at int) int {
			if tens, units := text[at]-'0', text[at+1]-'0'; tens <= 9 && units <= 9 {
				return int(tens*10 + units)
			}
			return -firstYear
		}
		if date, ok = Date(100*pair(0)+pair(2), pair(5), pair(8)); ok {
			return date, true
		}
	}
	s := scanner(Trim(text))
	date, whole, ok := s.date(7)
	return date, ok && (s == "" || whole && (s[0] == ' ' || s[0] == 'T'))
}

// Written is a timestamp as text gives it, before a zone makes it an instant.
type Written struct {
	Date    int32
	Clock   int64
	HasDate bool
	Zone    *Zone // nil if the text names none
}

// ScanTimestamp reads yyyy[-m[-d[ h[:m[:s[.fraction][zone]]]]]], with a space or
// a T after the date, or a time alone.
func ScanTimestamp(text string) (w Written, ok bool) {
	s := scanner(Trim(text))
	if n := s.digits(); !s.accept('T') && (n == len(s) || s[n] != ':') {
		var whole bool
		if w.Date, whole, w.HasDate = s.date(6); !w.HasDate || s == "" {
			return w, w.HasDate
		}
		if !whole || !s.accept(' ') && !s.accept('T') {
			return w, false
		}
	}
	for i, unit := range [...]int64{Hour, Minute, Second} {
		if i > 0 && !s.accept(':') {
			return w, s == ""
		}
		n, ok := s.number(1, 2)
		if !ok || n > 59 || i == 0 && n > 23 {
			return w, false
		}
		w.Clock += int64(n) * unit
	}
	if s.accept('.') {
		w.Clock += s.fraction()
	}
	if s != "" {
		w.Zone = findZone(Trim(string(s)))
	}
	return w, s == "" || w.Zone != nil
}

// In returns the instant, in zone z unless the text named its own. A time alone is today's.
func (w Written) In(z *Zone) (timestamp int64, ok bool) {
	if w.Zone != nil {
		z = w.Zone
	}
	if !w.HasDate {
		w.Date, _ = z.Split(time.Now().UnixMicro())
	}
	return z.Join(w.Date, w.Clock)
}

// ParseTimestamp reads a timestamp as CAST(text AS TIMESTAMP) does in zone z.
func ParseTimestamp(text string, z *Zone) (timestamp int64, ok bool) {
	if w, ok := ScanTimestamp(text); ok {
		return w.In(z)
	}
	return 0, false
}

// ParseTimestampNTZ reads a timestamp as CAST(text AS TIMESTAMP_NTZ) does, ignoring any zone.
func ParseTimestampNTZ(text string) (wall int64, ok bool) {
	if w, ok := ScanTimestamp(text); ok && w.HasDate {
		return UTC.Join(w.Date, w.Clock)
	}
	return 0, false
}

// ParseSpecial reads the words that literals may use for a date or a
// timestamp: epoch, now, today, tomorrow and yesterday, in zone z.
func ParseSpecial(text string, now int64, z *Zone) (timestamp int64, ok bool) {
	today, _ := z.Split(now)
	switch strings.ToLower(Trim(text)) {
	case "epoch":
		return 0, true
	case "now":
		return now, true
	case "today":
		return z.Midnight(today)
	case "tomorrow":
		return z.Midnight(today + 1)
	case "yesterday":
		return z.Midnight(today - 1)
	}
	return 0, false
}
