package record

import (
	"cmp"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/vector/types"
)

// Times reads or writes dates and timestamps as the options say.
type Times struct {
	zone *calendar.Zone
	// patterns has those that the options give.
	patterns map[types.Kind]*calendar.Pattern
}

var (
	patternOptions = map[types.Kind]string{
		types.KindDate: "dateFormat", types.KindTimestamp: "timestampFormat", types.KindTimestampNTZ: "timestampNTZFormat",
	}
	isoTimestamp, _    = calendar.NewFormatter("yyyy-MM-dd'T'HH:mm:ss.SSSXXX")
	isoTimestampNTZ, _ = calendar.NewFormatter("yyyy-MM-dd'T'HH:mm:ss.SSS")
)

// NewTimes compiles the options' patterns with calendar.NewParser or calendar.NewFormatter.
func NewTimes(options Options, env *expr.Env, compile func(string) (*calendar.Pattern, error)) (*Times, error) {
	zone, err := calendar.LoadZone(options.Text("timeZone", env.Settings.TimeZone))
	t := &Times{zone, map[types.Kind]*calendar.Pattern{}}
	for kind, option := range patternOptions {
		if text := options.Text(option, ""); text != "" && err == nil {
			t.patterns[kind], err = compile(text)
		}
	}
	return t, err
}

// Zone returns the zone of timestamps that name none.
func (t *Times) Zone() *calendar.Zone { return t.zone }

// HasPattern reports whether the options give a pattern for a datetime kind.
func (t *Times) HasPattern(kind types.Kind) bool { return t.patterns[kind] != nil }

// Parse reads a value of a datetime kind: in its pattern, or else as CAST does.
func (t *Times) Parse(text string, kind types.Kind) (int64, bool) {
	scan := calendar.ScanTimestamp
	if p := t.patterns[kind]; p != nil {
		scan = p.Scan
	} else if kind == types.KindDate {
		date, ok := calendar.ParseDate(text)
		return int64(date), ok
	}
	switch w, ok := scan(text); {
	case !ok || kind == types.KindDate:
		return int64(w.Date), ok
	case kind == types.KindTimestamp:
		return w.In(t.zone)
	case w.Zone == nil && w.HasDate:
		return w.In(calendar.UTC)
	}
	return 0, false
}

// Append writes a value of a datetime kind: in its pattern, or else in ISO 8601.
func (t *Times) Append(dst []byte, value int64, kind types.Kind) []byte {
	p := t.patterns[kind]
	switch kind {
	case types.KindTimestamp:
		return cmp.Or(p, isoTimestamp).Append(dst, value, t.zone)
	case types.KindTimestampNTZ:
		return cmp.Or(p, isoTimestampNTZ).Append(dst, value, calendar.UTC)
	}
	if midnight, ok := calendar.UTC.Midnight(int32(value)); ok && p != nil {
		return p.Append(dst, midnight, calendar.UTC)
	}
	return calendar.AppendDate(dst, int32(value))
}
