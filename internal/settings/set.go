package settings

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/internal/sqlerr"
)

// Lookup returns the key with a name in any letter case.
func Lookup(name string) (Key, error) {
	var names []string
	for _, key := range Keys() {
		if strings.EqualFold(key.Name, name) || key.Name == fetchKey && strings.EqualFold(hiveFetchKey, name) {
			return key, nil
		}
		names = append(names, key.Name)
	}
	hint := sqlerr.Suggest(name, names)
	if hint == "" {
		hint = " SET lists them."
	}
	return Key{}, sqlerr.New("SQL_CONF_NOT_FOUND", "There is no setting `%s`.%s", name, hint)
}

// Set changes a setting, or nothing if it fails. A Spark setting that makes no
// difference here is accepted, with a notice for the user.
func (s *Settings) Set(name, value string) (notice string, err error) {
	if fixed, ok := fixedValue(name); ok {
		if !strings.EqualFold(value, fixed) {
			return "", sqlerr.New("UNSUPPORTED_FEATURE",
				"Setting `%s` to %q would change answers. Spillway always behaves as Spark does with %q.", name, value, fixed)
		}
		return "", nil
	}
	key, err := Lookup(name)
	if err != nil {
		if isTuning(name) {
			return fmt.Sprintf("%s tunes Spark, and has no effect in Spillway.", name), nil
		}
		if strings.HasPrefix(strings.ToLower(name), "spark.sql.legacy.") {
			return "", sqlerr.New("UNSUPPORTED_FEATURE", "`%s` would change answers, and Spillway has no such setting.%s",
				name, sqlerr.Suggest(name, []string{"spark.sql.legacy.timeParserPolicy"}))
		}
		return "", err
	}
	changed := *s
	if err := key.bind(&changed).set(value); err != nil {
		return "", sqlerr.New("INVALID_CONF_VALUE", "`%s` cannot be %q: %v.", key.Name, value, err)
	}
	*s = changed
	return "", nil
}

// Get returns a setting's value.
func (s *Settings) Get(name string) (string, error) {
	if fixed, ok := fixedValue(name); ok {
		return fixed, nil
	}
	key, err := Lookup(name)
	if err != nil {
		if isTuning(name) {
			return "<undefined>", nil
		}
		return "", err
	}
	return key.Value(*s), nil
}

// Reset gives a setting its default.
func (s *Settings) Reset(name string) error {
	defaults := Default()
	value, err := defaults.Get(name)
	if err == nil {
		_, err = s.Set(name, value)
	}
	return err
}

// Fixed is a setting of Spark that changes answers, and the one value that Spillway follows.
type Fixed struct{ Name, Value string }

// FixedKeys lists the settings that SET accepts only with one value.
var FixedKeys = []Fixed{
	{"spark.sql.ansi.enforceReservedKeywords", "false"},
	{"spark.sql.caseSensitive", "false"},
	{"spark.sql.crossJoin.enabled", "true"},
	{"spark.sql.decimalOperations.allowPrecisionLoss", "true"},
	{"spark.sql.files.ignoreCorruptFiles", "false"},
	{"spark.sql.files.ignoreMissingFiles", "false"},
	{"spark.sql.function.concatBinaryAsString", "false"},
	{"spark.sql.groupByAliases", "true"},
	{"spark.sql.groupByOrdinal", "true"},
	{"spark.sql.orderByOrdinal", "true"},
	{"spark.sql.parquet.binaryAsString", "false"},
	{"spark.sql.parquet.int96AsTimestamp", "true"},
	{"spark.sql.parser.escapedStringLiterals", "false"},
	{"spark.sql.parser.quotedRegexColumnNames", "false"},
	{"spark.sql.storeAssignmentPolicy", "ANSI"},
	{"spark.sql.timestampType", "TIMESTAMP_LTZ"},
}

// TuningPrefixes start the names of Spark's settings that change only its speed or its resources.
var TuningPrefixes = []string{
	"spark.app.", "spark.default.parallelism", "spark.driver.", "spark.dynamicAllocation.", "spark.executor.",
	"spark.io.", "spark.kryo", "spark.locality.", "spark.memory.", "spark.network.", "spark.scheduler.",
	"spark.serializer", "spark.shuffle.", "spark.speculation", "spark.task.", "spark.ui.",
	"spark.sql.adaptive.", "spark.sql.broadcastTimeout", "spark.sql.cbo.", "spark.sql.codegen.",
	"spark.sql.exchange.reuse", "spark.sql.execution.", "spark.sql.files.max", "spark.sql.files.min",
	"spark.sql.files.openCostInBytes", "spark.sql.inMemoryColumnarStorage.", "spark.sql.join.preferSortMergeJoin",
	"spark.sql.optimizer.", "spark.sql.parquet.aggregatePushdown", "spark.sql.parquet.columnarReaderBatchSize",
	"spark.sql.parquet.enableVectorizedReader", "spark.sql.parquet.filterPushdown", "spark.sql.statistics.",
}

func fixedValue(name string) (string, bool) {
	at := slices.IndexFunc(FixedKeys, func(f Fixed) bool { return strings.EqualFold(f.Name, name) })
	if at < 0 {
		return "", false
	}
	return FixedKeys[at].Value, true
}

func isTuning(name string) bool {
	return slices.ContainsFunc(TuningPrefixes, func(prefix string) bool {
		return strings.HasPrefix(strings.ToLower(name), strings.ToLower(prefix))
	})
}
