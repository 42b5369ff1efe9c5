package calendar

import (
	"time"

	"github.com/spillway-sql/spillway/vector/decimal"
)

// layout is the usual form of text in a pattern whose items all have one width, such as yyyy-MM-dd HH:mm:ss.
// Reading by place is several times as quick as reading item by item.
type layout struct {
	size     int
	literals []placedByte
	numbers  []placedNumber
	// monthName is where a month's three letters are, or -1.
	monthName int
}

type placedByte struct {
	at   int
	want byte
}

type placedNumber struct {
	at, digits int
	field      field
	scale      int
}

var fixedFields = map[byte]field{prolepticYear: yearField, 'M': monthField, 'd': dayField, 'H': hourField, 'm': minuteField, 's': secondField, 'S': microField}

// layoutOf returns nil if the items have no one form.
func layoutOf(items []item) *layout {
	l := &layout{monthName: -1}
	var seen [fieldCount]bool
	for i, it := range items {
		f, fixed := fixedFields[it.letter]
		switch {
		case it.letter == 0:
			for k := range len(it.literal) {
				l.literals = append(l.literals, placedByte{l.size + k, it.literal[k]})
			}
			if it.literal[0]-'0' <= 9 {
				return nil // The number before it might take it.
			}
			l.size += len(it.literal)
			continue
		case !fixed || seen[f]:
			return nil
		case f == monthField && it.count == 3:
			l.monthName = l.size
		case f == microField && it.count <= 6 && i > 0 && items[i-1].letter == 0:
			l.numbers = append(l.numbers, placedNumber{l.size, it.count, f, int(decimal.Pow10[6-it.count])})
		case f == yearField && it.count == 4, f != yearField && f != microField && it.count == 2:
			l.numbers = append(l.numbers, placedNumber{l.size, it.count, f, 1})
		default:
			return nil
		}
		l.size, seen[f] = l.size+it.count, true
	}
	return l
}

// scan reads text if it is a valid time in the usual form.
func (l *layout) scan(text string) (Written, bool) {
	if len(text) != l.size {
		return Written{}, false
	}
	for _, literal := range l.literals {
		if text[literal.at] != literal.want {
			return Written{}, false
		}
	}
	values := [fieldCount]int{yearField: 1970, monthField: 1, dayField: 1}
	for _, number := range l.numbers {
		n := 0
		for _, c := range []byte(text[number.at:][:number.digits]) {
			if n = n*10 + int(c-'0'); c-'0' > 9 {
				return Written{}, false
			}
		}
		values[number.field] = n * number.scale
	}
	if at := l.monthName; at >= 0 {
		values[monthField] = monthNamed([3]byte{text[at], text[at+1], text[at+2]})
	}
	date, ok := Date(values[yearField], values[monthField], values[dayField])
	return Written{Date: date, Clock: clockOf(values[hourField], &values), HasDate: true},
		ok && values[hourField] < 24 && values[minuteField] < 60 && values[secondField] < 60
}

// monthNamed returns the month of a name such as Jan, or 0.
func monthNamed(name [3]byte) int {
	for i, short := range &shortMonths {
		if short == name {
			return i + 1
		}
	}
	return 0
}

var shortMonths = func() (names [12][3]byte) {
	for i := range names {
		copy(names[i][:], time.Month(i+1).String())
	}
	return names
}()
