package calendar

import (
	"strings"
	"time"
)

// offsetStyle is how the letters O, X, x and Z write an offset.
type offsetStyle struct {
	prefix, zero, separator         string
	paddedHour, minutes, anySeconds bool
}

func (it item) offsetStyle() offsetStyle {
	switch {
	case it.letter == 'O' || it.letter == 'Z' && it.count == 4:
		return offsetStyle{"GMT", "GMT", ":", it.count == 4, it.count == 4, true}
	case it.letter == 'Z' && it.count < 4:
		return offsetStyle{paddedHour: true, minutes: true}
	}
	style := offsetStyle{paddedHour: true, minutes: it.count > 1, anySeconds: it.count > 3}
	if it.count == 3 || it.count == 5 {
		style.separator = ":"
	}
	if it.letter != 'x' {
		style.zero = "Z"
	}
	return style
}

func (it item) appendOffset(dst []byte, offset int64) []byte {
	style, size := it.offsetStyle(), uint64(max(offset, -offset))
	if !style.anySeconds {
		size -= size % 60
	}
	if size == 0 && style.zero != "" {
		return append(dst, style.zero...)
	}
	dst = append(append(dst, style.prefix...), "+-"[offset>>63&1])
	if style.paddedHour && size < 36000 {
		dst = append(dst, '0')
	}
	dst = appendPadded(dst, size/3600, 1)
	if style.minutes || size%3600 != 0 {
		dst = appendPadded(append(dst, style.separator...), size/60%60, 2)
	}
	if size%60 != 0 {
		dst = appendPadded(append(dst, style.separator...), size%60, 2)
	}
	return dst
}

// zoneName is an abbreviation that patterns spell out, and read as a region.
type zoneName struct {
	short string
	hours float64
	long  string
	id    string
}

var zoneNames = []zoneName{
	{"UTC", 0, "Coordinated Universal Time", "UTC"}, {"GMT", 0, "Greenwich Mean Time", "GMT"},
	{"BST", 1, "British Summer Time", "Europe/London"},
	{"WET", 0, "Western European Standard Time", "Europe/Lisbon"}, {"WEST", 1, "Western European Summer Time", "Europe/Lisbon"},
	{"CET", 1, "Central European Standard Time", "Europe/Paris"}, {"CEST", 2, "Central European Summer Time", "Europe/Paris"},
	{"EET", 2, "Eastern European Standard Time", "Europe/Bucharest"}, {"EEST", 3, "Eastern European Summer Time", "Europe/Bucharest"},
	{"MSK", 3, "Moscow Standard Time", "Europe/Moscow"}, {"IST", 5.5, "India Standard Time", "Asia/Kolkata"},
	{"EST", -5, "Eastern Standard Time", "America/New_York"}, {"EDT", -4, "Eastern Daylight Time", "America/New_York"},
	{"CST", -6, "Central Standard Time", "America/Chicago"}, {"CDT", -5, "Central Daylight Time", "America/Chicago"},
	{"MST", -7, "Mountain Standard Time", "America/Denver"}, {"MDT", -6, "Mountain Daylight Time", "America/Denver"},
	{"PST", -8, "Pacific Standard Time", "America/Los_Angeles"}, {"PDT", -7, "Pacific Daylight Time", "America/Los_Angeles"},
	{"AKST", -9, "Alaska Standard Time", "America/Anchorage"}, {"AKDT", -8, "Alaska Daylight Time", "America/Anchorage"},
	{"HST", -10, "Hawaii-Aleutian Standard Time", "Pacific/Honolulu"}, {"CST", 8, "China Standard Time", "Asia/Shanghai"},
	{"HKT", 8, "Hong Kong Standard Time", "Asia/Hong_Kong"}, {"JST", 9, "Japan Standard Time", "Asia/Tokyo"},
	{"KST", 9, "Korean Standard Time", "Asia/Seoul"},
	{"AEST", 10, "Australian Eastern Standard Time", "Australia/Sydney"}, {"AEDT", 11, "Australian Eastern Daylight Time", "Australia/Sydney"},
	{"NZST", 12, "New Zealand Standard Time", "Pacific/Auckland"}, {"NZDT", 13, "New Zealand Daylight Time", "Pacific/Auckland"},
}

var seasonWords = strings.NewReplacer(" Standard", "", " Daylight", "", " Summer", "")

// name returns what the zone is called at a timestamp; if generic, whatever the season.
// A zone without a known name is called by its offset.
func (z *Zone) name(timestamp int64, long, generic bool) string {
	short, offset := z.id, z.Offset(timestamp)
	if z.location != nil {
		short, _ = time.UnixMicro(timestamp).In(z.location).Zone()
	}
	for _, name := range zoneNames {
		if name.short != short || name.hours*3600 != float64(offset) {
			continue
		}
		switch {
		case long && generic:
			return seasonWords.Replace(name.long)
		case long:
			return name.long
		case generic && strings.HasPrefix(name.id, "America/"):
			return short[:len(short)-2] + "T"
		}
	}
	if z.location != nil && !isLetter(short[0]) {
		return "GMT" + FixedZone(offset).id
	}
	return short
}

// offset reads an offset in a style.
func (s *scanner) offset(style offsetStyle) *Zone {
	if !s.acceptFold(style.prefix) {
		return nil
	}
	if *s == "" || (*s)[0] != '+' && (*s)[0] != '-' {
		if style.prefix != "" || style.zero != "" && s.acceptFold(style.zero) {
			return UTC
		}
		return nil
	}
	sign, hourDigits := s.sign(), 1
	if style.paddedHour {
		hourDigits = 2
	}
	hours, ok := s.number(hourDigits, 2)
	minutes, hasMinutes := s.sixtieth(style.separator)
	seconds := 0
	if hasMinutes && style.anySeconds {
		seconds, _ = s.sixtieth(style.separator)
	}
	offset := hours*3600 + minutes*60 + seconds
	if !ok || style.minutes && !hasMinutes || offset > maxOffset {
		return nil
	}
	return &Zone{offsets: []int64{int64(sign * offset)}}
}

// sixtieth reads a separator and two digits below 60, or nothing.
func (s *scanner) sixtieth(separator string) (int, bool) {
	rest := *s
	if rest.acceptFold(separator) {
		if n, ok := rest.number(2, 2); ok && n < 60 {
			*s = rest
			return n, true
		}
	}
	return 0, false
}

// maxZoneID is longer than any zone's id.
const maxZoneID = 40

// zone reads the longest id of a zone or, if named, the longest name.
func (s *scanner) zone(named bool) *Zone {
	var best zoneName
	length := 0
	for _, name := range zoneNames {
		for _, text := range [...]string{name.short, name.long} {
			if rest := *s; named && len(text) > length && rest.acceptFold(text) {
				best, length = name, len(text)
			}
		}
	}
	for n := min(len(*s), maxZoneID); n > length; n-- {
		id := string((*s)[:n])
		if _, short := shortIDs[id]; short && !named || n < len(*s) && isLetter((*s)[n]) && isLetter(id[n-1]) {
			continue
		}
		if z := findZone(id); z != nil {
			*s = (*s)[n:]
			return z
		}
	}
	*s = (*s)[length:]
	return findZone(best.id)
}
