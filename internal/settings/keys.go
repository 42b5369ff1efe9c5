package settings

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dustin/go-humanize"
)

// TimeZoneKey is the key that SET TIME ZONE sets.
const TimeZoneKey = "spark.sql.session.timeZone"

// WorkloadKey is the key that chooses a workload.
const WorkloadKey = "workload"

const fetchKey, hiveFetchKey = "fetch_by_id", "hive.mapr.db.json.fetch.by.id.task.conversion"

// Key is a setting as SET knows it.
type Key struct {
	Name string
	// Doc is a sentence or two of Markdown.
	Doc string
	// bind returns the field of s that the key stands for.
	bind func(s *Settings) field
}

type field struct {
	get func() string
	set func(text string) error
}

// Value returns the key's value in s, as SET would take it.
func (k Key) Value(s Settings) string { return k.bind(&s).get() }

// Keys lists every setting.
var Keys = sync.OnceValue(func() []Key {
	return []Key{
		{"spark.sql.ansi.enabled", "Overflow and bad input raise errors. With `false` they wrap or give NULL.",
			func(s *Settings) field { return boolean(&s.ANSI) }},
		{TimeZoneKey, "A region such as `Europe/Paris`, or an offset such as `+02:00`. `SET TIME ZONE` sets it too; its `LOCAL` is the default, on every machine.",
			func(s *Settings) field { return text(&s.TimeZone) }},
		{"spark.sql.legacy.timeParserPolicy", "`CORRECTED` or `EXCEPTION`. `LEGACY` is refused.",
			func(s *Settings) field { return timeParserPolicy(&s.TimeParserPolicy) }},
		{"spark.sql.mapKeyDedupPolicy", "What a repeated map key does: `EXCEPTION` or `LAST_WIN`.",
			func(s *Settings) field { return choice(&s.MapKeyPolicy, "EXCEPTION", "LAST_WIN") }},
		{"spark.sql.cteRecursionLevelLimit", "The depth at which a recursive CTE fails; -1 for no limit.",
			func(s *Settings) field { return integer(&s.RecursionLimit, -1, math.MaxInt32) }},
		{"spark.sql.sources.partitionOverwriteMode", "`INSERT OVERWRITE` replaces all partitions that its `PARTITION` clause matches (`STATIC`), or only those that get rows (`DYNAMIC`).",
			func(s *Settings) field { return choice(&s.OverwriteMode, "STATIC", "DYNAMIC") }},
		{"current_database", "The database of tables that are named without one, in lower case. `USE` sets it.",
			func(s *Settings) field { return text(&s.Database) }},
		{"planner", "`cost` (also spelled `calcite`) orders joins by statistics. `original` keeps the written order.",
			func(s *Settings) field { return planner(&s.Planner, CostPlanner) }},
		{"fallback_planner", "Plans what `cost` cannot: `original`, or `none` (also spelled `calcite`) to fail instead.",
			func(s *Settings) field { return planner(&s.FallbackPlanner, NoPlanner) }},
		{"disabled_passes", "Optional optimizer passes to skip, separated by commas, or `all`.",
			func(s *Settings) field { return list(&s.DisabledPasses) }},
		{"spark.sql.autoBroadcastJoinThreshold", "The largest build side that a cluster sends to every worker; -1 for none.",
			func(s *Settings) field { return size(&s.BroadcastThreshold) }},
		{"spark.sql.shuffle.partitions", "Tasks in each parallel stage of a cluster; 0 for one a worker.",
			func(s *Settings) field { return integer(&s.ShufflePartitions, 0, 4096) }},
		{fetchKey, "Conditions on the id of a keyed table look documents up, instead of scanning for them. Hive's name, `" + hiveFetchKey + "`, works too.",
			func(s *Settings) field { return boolean(&s.FetchByID) }},
		{"spark.sql.codegen.wholeStage", "Expressions may use fused kernels, and scans may work on encoded data. `false` leaves only the general kernels, which give the same answers.",
			func(s *Settings) field { return boolean(&s.WholeStage) }},
		{WorkloadKey, "The workload whose limits and priority the session's queries have. `SHOW WORKLOADS` lists them.",
			func(s *Settings) field { return name(&s.Workload) }},
		{"debug.batch_rows", "For tests: the most rows that a source puts in a batch.",
			func(s *Settings) field { return integer(&s.BatchRows, 1, 1<<16) }},
		{"debug.collide_hashes", "For tests: hash tables keep only a few bits of each hash.",
			func(s *Settings) field { return boolean(&s.CollideHashes) }},
		{"debug.force_spill", "For tests: spill at every safe point.",
			func(s *Settings) field { return boolean(&s.ForceSpill) }},
		{"debug.force_join", "For tests: use `broadcast`, `shuffle_hash` or `merge` wherever possible.",
			func(s *Settings) field { return choice(&s.ForceJoin, "broadcast", "shuffle_hash", "merge", "") }},
		{"debug.force_join_step", "For tests: step down to `partitions`, `merge` or `blocks`, as if no build fitted.",
			func(s *Settings) field { return choice(&s.ForceJoinStep, "partitions", "merge", "blocks", "") }},
	}
})

func text(p *string) field {
	return field{func() string { return *p }, func(text string) error { *p = text; return nil }}
}

func name(p *string) field {
	return field{func() string { return *p }, func(text string) error { *p = strings.ToLower(strings.Trim(text, `'"`)); return nil }}
}

func boolean(p *bool) field {
	return field{func() string { return strconv.FormatBool(*p) }, func(text string) error {
		if *p = strings.EqualFold(text, "true"); !*p && !strings.EqualFold(text, "false") {
			return errors.New("it must be true or false")
		}
		return nil
	}}
}

func integer(p *int, least, most int) field {
	return field{func() string { return strconv.Itoa(*p) }, func(text string) (err error) {
		if *p, err = strconv.Atoi(text); err != nil || *p < least || *p > most {
			return fmt.Errorf("it must be a whole number from %d to %d", least, most)
		}
		return nil
	}}
}

// choice takes one of options, in any letter case.
func choice[T ~string](p *T, options ...T) field {
	return field{func() string { return string(*p) }, func(text string) error {
		at := slices.IndexFunc(options, func(option T) bool { return strings.EqualFold(string(option), text) })
		if at < 0 {
			return fmt.Errorf("it must be one of %q", options)
		}
		*p = options[at]
		return nil
	}}
}

// planner takes the original planner or the other one, which may also be spelled calcite.
func planner(p *Planner, other Planner) field {
	either := choice(p, other, OriginalPlanner)
	return field{either.get, func(text string) error {
		if strings.EqualFold(text, "calcite") {
			text = string(other)
		}
		return either.set(text)
	}}
}

func timeParserPolicy(p *string) field {
	policy := choice(p, "CORRECTED", "EXCEPTION")
	return field{policy.get, func(text string) error {
		if strings.EqualFold(text, "LEGACY") {
			return errors.New("it needs Java's lenient SimpleDateFormat and its Julian calendar, " +
				"which Spillway does not have; use CORRECTED or EXCEPTION")
		}
		return policy.set(text)
	}}
}

func list(p *[]string) field {
	return field{func() string { return strings.Join(*p, ",") }, func(text string) error {
		*p = strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r == ',' || r == ' ' })
		return nil
	}}
}

func size(p *int64) field {
	return field{func() string { return strconv.FormatInt(*p, 10) }, func(text string) (err error) {
		if text == "-1" {
			*p = -1
			return nil
		}
		// To Spark, 10MB is a power of two as well.
		if lower := strings.ToLower(text); !strings.HasSuffix(lower, "ib") {
			text = strings.TrimSuffix(lower, "b")
		}
		*p, err = ParseSize(text)
		return err
	}}
}

// ParseSize reads a number of bytes, such as 256MiB or 2GB. A unit of one
// letter, as in 4g, is a power of two, as it is to Java and Spark.
func ParseSize(text string) (int64, error) {
	if text != "" && strings.ContainsAny(text[len(text)-1:], "kmgtKMGT") {
		text += "iB"
	}
	bytes, err := humanize.ParseBytes(text)
	if err != nil || bytes > math.MaxInt64 {
		return 0, errors.New("it must be a size such as 256MiB, 2GB or 4g")
	}
	return int64(bytes), nil
}
