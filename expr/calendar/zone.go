package calendar

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // containers have no zone files

	"github.com/spillway-sql/spillway/internal/sqlerr"
)

// Zone is a time zone. It never changes, so goroutines share it.
type Zone struct {
	id string
	// offsets[i], in seconds, holds until the instant changes[i], and the last one after them all.
	offsets  []int64
	changes  []int64
	location *time.Location // nil for a fixed offset
}

// UTC is the zone without an offset. It also gives a TIMESTAMP_NTZ its fields.
var UTC = &Zone{id: "UTC", offsets: []int64{0}}

const (
	maxOffset = 18 * 3600
	// From 2100 on every zone follows a yearly rule, so one era stands for all that follow.
	repeatStart = 4102444800
	eraSeconds  = DaysPerEra * secondsPerDay
)

// shortIDs are the abbreviations that Java accepts as zones.
var shortIDs = map[string]string{
	"ACT": "Australia/Darwin", "AET": "Australia/Sydney", "AGT": "America/Argentina/Buenos_Aires", "ART": "Africa/Cairo",
	"AST": "America/Anchorage", "BET": "America/Sao_Paulo", "BST": "Asia/Dhaka", "CAT": "Africa/Harare",
	"CNT": "America/St_Johns", "CST": "America/Chicago", "CTT": "Asia/Shanghai", "EAT": "Africa/Addis_Ababa",
	"ECT": "Europe/Paris", "IET": "America/Indiana/Indianapolis", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo",
	"MIT": "Pacific/Apia", "NET": "Asia/Yerevan", "NST": "Pacific/Auckland", "PLT": "Asia/Karachi",
	"PNT": "America/Phoenix", "PRT": "America/Puerto_Rico", "PST": "America/Los_Angeles", "SST": "Pacific/Guadalcanal",
	"VST": "Asia/Ho_Chi_Minh", "EST": "-05:00", "MST": "-07:00", "HST": "-10:00",
}

var (
	offsetID = regexp.MustCompile(`^(UTC|GMT|UT|)([+-])(?:(\d\d?)(?::(\d\d?)|:(\d\d):(\d\d))?|(\d\d)(\d\d)(\d\d)?)$`)
	regionID = regexp.MustCompile(`^[A-Z][\w+-]+(/[A-Z][\w+-]*)*$`)
	// zones holds the zones that were found, by the id asked for.
	zones sync.Map
)

// LoadZone returns the zone with a region's name such as Europe/Paris, or an
// offset such as +05:30, UTC-8 or Z.
func LoadZone(id string) (*Zone, error) {
	if z := findZone(id); z != nil {
		return z, nil
	}
	return nil, sqlerr.New("INVALID_TIMEZONE", "There is no time zone '%s'. Give a region such as 'America/Los_Angeles', or an offset from -18:00 to +18:00.", id)
}

func findZone(id string) *Zone {
	if id == "UTC" {
		return UTC
	}
	if z, ok := zones.Load(id); ok {
		return z.(*Zone)
	}
	id = strings.Clone(id) // it may lie in a vector
	z := newZone(id)
	// Offsets with seconds are too many to keep.
	if z != nil && (z.location != nil || z.offsets[0]%60 == 0) {
		zones.Store(id, z)
	}
	return z
}

func newZone(id string) *Zone {
	if long, ok := shortIDs[id]; ok {
		id = long
	}
	if id == "Z" || id == "UT" || id == "GMT" {
		return &Zone{id: id, offsets: []int64{0}}
	}
	if m := offsetID.FindStringSubmatch(id); m != nil {
		return offsetZone(m[1], m[2] == "-", m[3]+m[7], m[4]+m[5]+m[8], m[6]+m[9])
	}
	if !regionID.MatchString(id) || id == "Local" || id == "Factory" {
		return nil
	}
	location, err := time.LoadLocation(id)
	if err != nil {
		return nil
	}
	return regionZone(id, location)
}

func offsetZone(prefix string, negative bool, fields ...string) *Zone {
	var offset int64
	for _, field := range fields {
		n, _ := strconv.Atoi(field) // digits, or nothing for 0
		if offset = offset*60 + int64(n); n > 59 || offset > maxOffset {
			return nil
		}
	}
	if negative {
		offset = -offset
	}
	z := FixedZone(offset)
	if prefix != "" {
		z.id = prefix + strings.TrimPrefix(z.id, "Z")
	}
	return z
}

// FixedZone returns the zone that is always offset seconds ahead of UTC.
func FixedZone(offset int64) *Zone {
	id, size := "Z", max(offset, -offset)
	if offset != 0 {
		id = fmt.Sprintf("%c%02d:%02d", "+-"[offset>>63&1], size/3600, size/60%60)
	}
	if size%60 != 0 {
		id += fmt.Sprintf(":%02d", size%60)
	}
	return &Zone{id: id, offsets: []int64{offset}}
}

func regionZone(id string, location *time.Location) *Zone {
	z := &Zone{id: id, location: location}
	for t := time.Date(1700, 1, 1, 0, 0, 0, 0, location); t.Unix() < repeatStart+eraSeconds; {
		_, offset := t.Zone()
		if len(z.offsets) == 0 {
			z.offsets = []int64{int64(offset)}
		} else if int64(offset) != z.offsets[len(z.changes)] {
			z.offsets, z.changes = append(z.offsets, int64(offset)), append(z.changes, t.Unix())
		}
		_, end := t.ZoneBounds()
		if end.IsZero() {
			break
		}
		if !end.After(t) { // ZoneBounds ends a leap year a day early
			end = t.Add(24 * time.Hour)
		}
		t = end
	}
	return z
}

// ID returns the zone's name in Java's spelling.
func (z *Zone) ID() string { return z.id }

// Offset returns the seconds by which the zone is ahead of UTC at a timestamp.
func (z *Zone) Offset(timestamp int64) int64 { return z.offsetAt(FloorDiv(timestamp, Second)) }

func (z *Zone) offsetAt(second int64) int64 {
	if len(z.changes) == 0 {
		return z.offsets[0]
	}
	return z.searchOffset(second)
}

func (z *Zone) searchOffset(second int64) int64 {
	if second >= repeatStart+eraSeconds {
		second = repeatStart + (second-repeatStart)%eraSeconds
	}
	passed, _ := slices.BinarySearch(z.changes, second+1)
	return z.offsets[passed]
}

// Split returns the date and the time of day, in microseconds, that the zone's clocks show at a timestamp.
func (z *Zone) Split(timestamp int64) (date int32, clock int64) {
	second := FloorDiv(timestamp, Second)
	fraction := timestamp - second*Second
	second += z.offsetAt(second)
	days := FloorDiv(second, secondsPerDay)
	return int32(days), (second-days*secondsPerDay)*Second + fraction
}

// Join is the inverse of Split. A time that the clocks skipped moves forward by
// the length of the gap, and one that they showed twice is the earlier.
func (z *Zone) Join(date int32, clock int64) (timestamp int64, ok bool) {
	return z.join(date, clock, maxOffset+1)
}

// join resolves a time that the clocks showed twice to the offset preferred, if that is one of the two.
func (z *Zone) join(date int32, clock, preferred int64) (int64, bool) {
	offset := z.offsets[0]
	if len(z.changes) != 0 {
		wall := int64(date)*secondsPerDay + FloorDiv(clock, Second)
		offset = z.searchOffset(wall - maxOffset)
		if after := z.searchOffset(wall + maxOffset); after != offset && z.searchOffset(wall-after) == after &&
			(after == preferred || z.searchOffset(wall-offset) != offset) {
			offset = after
		}
	}
	return MulAdd(int64(date), Day, clock-offset*Second)
}

// Midnight returns the first timestamp of a date.
func (z *Zone) Midnight(date int32) (timestamp int64, ok bool) { return z.Join(date, 0) }

// ToWall returns the TIMESTAMP_NTZ that the zone's clocks show at a timestamp.
func (z *Zone) ToWall(timestamp int64) (wall int64, ok bool) {
	return MulAdd(z.Offset(timestamp), Second, timestamp)
}

// FromWall is the inverse of ToWall, by the rules of Join.
func (z *Zone) FromWall(wall int64) (timestamp int64, ok bool) { return z.Join(UTC.Split(wall)) }
