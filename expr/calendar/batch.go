package calendar

import (
	"slices"

	"github.com/spillway-sql/spillway/vector/simd"
)

// The methods here take many timestamps at once, and are quick where one offset holds for all.
// Those that could fail decline elsewhere, by returning false.

const (
	// moderate bounds the timestamps, about 36,000 years from 1970, of which sums cannot overflow.
	moderate = 1 << 60
	// biasDays, added to a moderate timestamp, make it positive, and so quicker to divide.
	biasDays = moderate/Day + 2
)

// Steady returns the offset, in microseconds, if it is the same from first to last, and both are moderate.
func (z *Zone) Steady(first, last int64) (offset int64, ok bool) {
	if first < -moderate || last > moderate {
		return 0, false
	}
	passed, _ := slices.BinarySearch(z.changes, FloorDiv(first, Second)+1)
	if passed < len(z.changes) {
		return z.offsets[passed] * Second, FloorDiv(last, Second) < z.changes[passed]
	}
	return z.offsets[passed] * Second, passed == 0 || last < repeatStart*Second
}

// steadyAround is Steady for all that is within reach of the timestamps.
func (z *Zone) steadyAround(timestamps []int64, reach int64) (offset int64, ok bool) {
	if len(timestamps) == 0 {
		return 0, false
	}
	first, last := simd.MinMax(timestamps)
	return z.Steady(max(first, -2*moderate)-reach, min(last, 2*moderate)+reach)
}

// Dates gives the date of each timestamp.
func (z *Zone) Dates(out []int32, timestamps []int64) {
	offset, steady := z.steadyAround(timestamps, 0)
	for i, timestamp := range timestamps {
		if steady {
			out[i] = int32(uint64(timestamp+offset+biasDays*Day)/uint64(Day)) - int32(biasDays)
		} else {
			out[i], _ = z.Split(timestamp)
		}
	}
}

// Seconds gives the whole seconds since midnight of each timestamp.
func (z *Zone) Seconds(out []int32, timestamps []int64) {
	offset, steady := z.steadyAround(timestamps, 0)
	for i, timestamp := range timestamps {
		if steady {
			out[i] = int32(uint64(timestamp+offset+biasDays*Day) / uint64(Second) % secondsPerDay)
		} else {
			_, clock := z.Split(timestamp)
			out[i] = int32(clock / Second)
		}
	}
}

// ToWalls is ToWall for each timestamp.
func (z *Zone) ToWalls(out, timestamps []int64) bool {
	offset, ok := z.steadyAround(timestamps, 0)
	return ok && addToAll(out, timestamps, offset)
}

// FromWalls is FromWall for each TIMESTAMP_NTZ.
func (z *Zone) FromWalls(out, walls []int64) bool {
	offset, ok := z.steadyAround(walls, Day)
	return ok && addToAll(out, walls, -offset)
}

func addToAll(out, timestamps []int64, micros int64) bool {
	simd.Combine(simd.Add, out[:len(timestamps)], timestamps, []int64{micros})
	return true
}

// AddAll is Add for each timestamp.
func (z *Zone) AddAll(out, timestamps []int64, by Interval) bool {
	months, days := int64(by.Months), int64(by.Days)
	reach := 31*max(months, -months) + max(days, -days)
	if reach > biasDays || by.Micros < -moderate || by.Micros > moderate {
		return false
	}
	zone := z
	if reach == 0 {
		zone = UTC // Elapsed time is the same in every zone.
	}
	offset, ok := zone.steadyAround(timestamps, (reach+2)*Day)
	if !ok || months == 0 {
		return ok && addToAll(out, timestamps, days*Day+by.Micros)
	}
	// Neighbours often share their date, and then move equally far.
	var midnight, distance int64
	for i, timestamp := range timestamps {
		if i == 0 || uint64(timestamp-midnight) >= uint64(Day) {
			date := FloorDiv(timestamp+offset, Day)
			moved, _ := AddMonths(int32(date), by.Months)
			midnight, distance = date*Day-offset, (int64(moved)-date+days)*Day+by.Micros
		}
		out[i] = timestamp + distance
	}
	return true
}
