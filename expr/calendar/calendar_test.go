package calendar

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/spillway-sql/spillway/vector/types"
)

func TestDatesAgreeWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	dates := []int32{math.MinInt32, math.MaxInt32}
	for i := range int32(3000) {
		dates = append(dates, i-1500, int32(random.Uint32()))
	}
	for _, date := range dates {
		want := time.Unix(int64(date)*secondsPerDay, 0).UTC()
		year, month, day := Civil(date)
		isoYear, week := ISOWeek(date)
		wantYear, wantWeek := want.ISOWeek()
		got := [...]int{year, int(Year(date)), month, day, DayOfYear(date), (Weekday(date) + 1) % 7, isoYear, week}
		if got != [...]int{want.Year(), want.Year(), int(want.Month()), want.Day(), want.YearDay(), int(want.Weekday()), wantYear, wantWeek} {
			t.Fatalf("%v has fields %v", want, got)
		}
		if back, ok := ParseDate(string(AppendDate(nil, date))); !ok || back != date {
			t.Fatalf("%s reads back as %d", AppendDate(nil, date), back)
		}
	}
}

func mustZone(t *testing.T, id string) *Zone {
	t.Helper()
	z, err := LoadZone(id)
	if err != nil {
		t.Fatal(err)
	}
	return z
}

func TestZonesAgreeWithTheStandardLibrary(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, id := range []string{"America/Chicago", "Australia/Lord_Howe", "Africa/Casablanca", "Pacific/Apia", "Asia/Kolkata"} {
		z := mustZone(t, id)
		for range 3000 {
			timestamp := random.Int64N(2000*365*Day) - 300*365*Day
			if _, want := time.UnixMicro(timestamp).In(z.location).Zone(); z.Offset(timestamp) != int64(want) {
				t.Fatalf("%s at %d has offset %d, want %d", id, timestamp, z.Offset(timestamp), want)
			}
			date, clock := z.Split(timestamp)
			if back, _ := z.join(date, clock, z.Offset(timestamp)); back != timestamp {
				t.Fatalf("%s: %d comes back as %d", id, timestamp, back)
			}
		}
	}
}

func TestParseTimestamp(t *testing.T) {
	chicago := mustZone(t, "America/Chicago")
	for text, want := range map[string]string{
		"2024-03-10 02:30":                    "2024-03-10 08:30:00", // skipped
		"2024-11-03 01:30":                    "2024-11-03 06:30:00", // shown twice
		" 2024 ":                              "2024-01-01 06:00:00",
		"2024-1-2T3:4:5.1234567 +5:30":        "2024-01-01 21:34:05.123456",
		"2024-01-02 03:04:05Asia/Tokyo":       "2024-01-01 18:04:05",
		"294247-01-10 04:00:54.775807Z":       "+294247-01-10 04:00:54.775807",
		"-290308-12-21 19:59:05.224192 UTC+0": "-290308-12-21 19:59:05.224192",
		"294247-01-10 04:00:54.775808Z":       "",
		"2023-02-29":                          "",
		"2024-01-01 24:00":                    "",
		"2024-01-01 00:00:00 Local":           "",
		"":                                    "",
	} {
		got := ""
		if timestamp, ok := ParseTimestamp(text, chicago); ok {
			got = string(AppendTimestamp(nil, timestamp, UTC))
		}
		if got != want {
			t.Errorf("%q is %q in UTC, want %q", text, got, want)
		}
	}
}

func TestTruncationTakesTheOffsetOfItsResult(t *testing.T) {
	denver := mustZone(t, "America/Denver")
	december, _ := ParseTimestamp("2023-12-15 10:00:00", denver)
	start, _ := denver.Truncate(december, Quarters)
	if got := string(AppendTimestamp(nil, start, UTC)); got != "2023-10-01 06:00:00" {
		t.Errorf("the quarter starts at %s UTC", got)
	}
}

func TestIntervalsReadBack(t *testing.T) {
	for typ, values := range map[[2]types.Unit][]int64{
		{types.Year, types.Month}:    {0, -13, math.MinInt32, math.MaxInt32},
		{types.Day, types.Second}:    {0, -1, Day + 500, math.MinInt64, math.MaxInt64},
		{types.Hour, types.Minute}:   {-100*Hour - Minute},
		{types.Second, types.Second}: {1500, math.MinInt64},
	} {
		for _, value := range values {
			text := string(AppendInterval(nil, value, types.Interval(typ[0], typ[1])))
			if back, err := ParseInterval(text, types.Interval(typ[0], typ[1])); err != nil || back != value {
				t.Errorf("%s reads back as %d, %v", text, back, err)
			}
		}
	}
	v, err := ParseCalendarInterval("interval 14 months - 1 week -.5 seconds")
	if got := string(v.Append(nil)); err != nil || got != "1 years 2 months -7 days -0.5 seconds" {
		t.Errorf("got %s, %v", got, err)
	}
}
