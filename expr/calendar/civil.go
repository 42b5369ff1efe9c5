// Package calendar is Spark's arithmetic and text for dates, timestamps and
// intervals, as plain functions on the numbers that vectors store.
//
// A date is days since 1970 in the proleptic Gregorian calendar, and a
// timestamp is microseconds since 1970. A TIMESTAMP_NTZ is treated as a
// timestamp in the zone UTC. Nothing wraps: a result that does not fit comes
// with a false ok.
package calendar

import "math/bits"

// Lengths of time in microseconds.
const (
	Millisecond int64 = 1000
	Second            = 1000 * Millisecond
	Minute            = 60 * Second
	Hour              = 60 * Minute
	Day               = 24 * Hour
)

// DaysPerEra is the length of 400 years, after which the calendar repeats.
const DaysPerEra = 146097

const (
	secondsPerDay = 86400
	// Counting from 1 March of a year long ago keeps every date positive and
	// puts leap days last.
	erasBeforeYear0 = 15000
	firstYear       = -400 * erasBeforeYear0
	daysBefore1970  = erasBeforeYear0*DaysPerEra + 719468
)

// marchBased returns the year since firstYear that began on 1 March, and the days since then.
func marchBased(date int32) (year, day uint64) {
	quarterDays := 4*uint64(int64(date)+daysBefore1970) + 3
	century, rest := quarterDays/DaysPerEra, quarterDays%DaysPerEra|3
	return 100*century + rest/1461, rest % 1461 / 4
}

// Year returns a date's year. Year 0 is 1 BC.
func Year(date int32) int32 {
	year, day := marchBased(date)
	return int32(year+(day+206)>>9) + firstYear // January is day 306
}

// Civil returns a date's year, month and day of the month.
func Civil(date int32) (year, month, day int) {
	y, d := marchBased(date)
	m, nextYear := (5*d+2)/153, (d+206)>>9
	return int(y+nextYear) + firstYear, int(m + 3 - 12*nextYear), int(d-(153*m+2)/5) + 1
}

// daysOf is the inverse of Civil. The year must not be before firstYear.
func daysOf(year, month, day int) int64 {
	// Years are counted from March. Dates in any order would defeat a branch.
	early := (month - 3) >> 8
	y, m := uint64(year+early-firstYear), uint64(month-3+early&12)
	return int64(365*y+y/4-y/100+y/400+(153*m+2)/5) + int64(day-1) - daysBefore1970
}

// Date returns the date with these fields, if there is one.
func Date(year, month, day int) (date int32, ok bool) {
	if year <= firstYear || year >= -firstYear || month < 1 || month > 12 || day < 1 || day > 28 && day > DaysInMonth(year, month) {
		return 0, false
	}
	return narrow(daysOf(year, month, day))
}

// isLeap reports whether a year has 366 days.
func isLeap(year int) bool { return year%4 == 0 && (year%100 != 0 || year%400 == 0) }

// DaysInMonth returns the length of a month.
func DaysInMonth(year, month int) int {
	switch {
	case month != 2:
		return 30 + (month+month/8)&1
	case isLeap(year):
		return 29
	}
	return 28
}

// Weekday counts from 0 on Monday to 6 on Sunday.
func Weekday(date int32) int { return int(FloorMod(int64(date)+3, 7)) }

// DayOfYear counts from 1.
func DayOfYear(date int32) int { return int(int64(date)-daysOf(int(Year(date)), 1, 1)) + 1 }

// ISOWeek returns the year that holds the Thursday of a date's week, and the week's number in it.
func ISOWeek(date int32) (year, week int) {
	thursday := int64(date) + int64(3-Weekday(date))
	year = int(Year(date))
	if thursday < daysOf(year, 1, 1) {
		year--
	} else if thursday >= daysOf(year+1, 1, 1) {
		year++
	}
	return year, int(thursday-daysOf(year, 1, 1))/7 + 1
}

// AddDays moves a date by any number of days.
func AddDays(date int32, days int64) (int32, bool) { return narrow(int64(date) + days) }

// AddMonths moves a date by whole months, stopping at the end of a shorter month.
func AddMonths(date, months int32) (int32, bool) {
	year, month, day := Civil(date)
	total := int64(year)*12 + int64(month-1) + int64(months)
	year, month = int(FloorDiv(total, 12)), int(FloorMod(total, 12))+1
	return Date(year, month, min(day, DaysInMonth(year, month)))
}

// FloorDiv divides by a positive y, rounding down.
func FloorDiv(x, y int64) int64 { return x/y + x%y>>63 }

// FloorMod is the remainder of FloorDiv.
func FloorMod(x, y int64) int64 { return x%y + x%y>>63&y }

// MulAdd returns count*unit + rest, and whether that fits. Only the sum must.
func MulAdd(count, unit, rest int64) (int64, bool) {
	hi, lo := bits.Mul64(uint64(count), uint64(unit))
	lo, carry := bits.Add64(lo, uint64(rest), 0)
	high := int64(hi) - count>>63&unit - unit>>63&count + rest>>63 + int64(carry)
	return int64(lo), high == int64(lo)>>63
}

func narrow(n int64) (int32, bool) { return int32(n), n == int64(int32(n)) }
