package settings

import (
	"slices"
	"strings"
)

// fixed is a setting of Spark that changes answers, and the one value that Spillway follows.
type fixed struct{ Name, Value string }

// fixedKeys lists the settings that SET accepts only with one value.
var fixedKeys = []fixed{
	{"spark.sql.allowNamedFunctionArguments", "true"},
	{"spark.sql.ansi.doubleQuotedIdentifiers", "false"},
	{"spark.sql.ansi.enforceReservedKeywords", "false"},
	{"spark.sql.ansi.relationPrecedence", "false"},
	{"spark.sql.caseSensitive", "false"},
	{"spark.sql.charAsVarchar", "false"},
	{"spark.sql.chunkBase64String.enabled", "true"},
	{"spark.sql.columnNameOfCorruptRecord", "_corrupt_record"},
	{"spark.sql.crossJoin.enabled", "true"},
	{"spark.sql.decimalOperations.allowPrecisionLoss", "true"},
	{"spark.sql.defaultCatalog", "spark_catalog"},
	{"spark.sql.files.ignoreCorruptFiles", "false"},
	{"spark.sql.files.ignoreInvalidPartitionPaths", "false"},
	{"spark.sql.files.ignoreMissingFiles", "false"},
	{"spark.sql.function.concatBinaryAsString", "false"},
	{"spark.sql.function.eltOutputAsString", "false"},
	{"spark.sql.groupByAliases", "true"},
	{"spark.sql.groupByOrdinal", "true"},
	{"spark.sql.jsonGenerator.ignoreNullFields", "true"},
	{"spark.sql.operatorPipeSyntaxEnabled", "true"},
	{"spark.sql.orderByOrdinal", "true"},
	{"spark.sql.parquet.binaryAsString", "false"},
	{"spark.sql.parquet.fieldId.read.enabled", "false"},
	{"spark.sql.parquet.inferTimestampNTZ.enabled", "true"},
	{"spark.sql.parquet.int96AsTimestamp", "true"},
	{"spark.sql.parquet.int96TimestampConversion", "false"},
	{"spark.sql.parser.escapedStringLiterals", "false"},
	{"spark.sql.parser.quotedRegexColumnNames", "false"},
	{"spark.sql.preserveCharVarcharTypeInfo", "false"},
	{"spark.sql.sources.default", "parquet"},
	{"spark.sql.sources.partitionColumnTypeInference.enabled", "true"},
	{"spark.sql.storeAssignmentPolicy", "ANSI"},
	{"spark.sql.timestampType", "TIMESTAMP_LTZ"},
}

// tuningPrefixes start the names of Spark's settings that change only its speed or its resources.
var tuningPrefixes = []string{
	"spark.app.", "spark.broadcast.", "spark.default.parallelism", "spark.driver.", "spark.dynamicAllocation.",
	"spark.eventLog.", "spark.executor.", "spark.io.", "spark.kryo", "spark.locality.", "spark.memory.", "spark.network.",
	"spark.rdd.", "spark.reducer.", "spark.rpc.", "spark.scheduler.", "spark.serializer", "spark.shuffle.",
	"spark.speculation", "spark.sql.adaptive.", "spark.sql.avro.", "spark.sql.broadcastTimeout", "spark.sql.bucketing.",
	"spark.sql.cache.", "spark.sql.cbo.", "spark.sql.classic.", "spark.sql.codegen.", "spark.sql.connect.",
	"spark.sql.csv.filterPushdown.", "spark.sql.datetime.java8API.", "spark.sql.debug.",
	"spark.sql.defaultCacheStorageLevel", "spark.sql.event.", "spark.sql.exchange.reuse", "spark.sql.execution.",
	"spark.sql.files.max", "spark.sql.files.min", "spark.sql.files.openCostInBytes", "spark.sql.hive.convert",
	"spark.sql.hive.filesourcePartitionFileCacheSize", "spark.sql.hive.manageFilesourcePartitions",
	"spark.sql.hive.metastorePartitionPruning", "spark.sql.inMemoryColumnarStorage.", "spark.sql.join.preferSortMergeJoin",
	"spark.sql.json.filterPushdown.", "spark.sql.json.useUnsafeRow", "spark.sql.leafNodeDefaultParallelism",
	"spark.sql.maxBroadcastTableSize", "spark.sql.maxMetadataStringLength", "spark.sql.maxPlanStringLength",
	"spark.sql.maxSinglePartitionBytes", "spark.sql.metadataCacheTTLSeconds", "spark.sql.optimizer.", "spark.sql.orc.",
	"spark.sql.parquet.aggregatePushdown", "spark.sql.parquet.columnarReaderBatchSize",
	"spark.sql.parquet.enableNestedColumnVectorizedReader", "spark.sql.parquet.enableVectorizedReader",
	"spark.sql.parquet.filterPushdown", "spark.sql.parquet.recordLevelFilter.", "spark.sql.pivotMaxValues",
	"spark.sql.pyspark.", "spark.sql.repl.", "spark.sql.session.localRelation",
	"spark.sql.shuffle.orderIndependentChecksum.", "spark.sql.shuffleDependency.", "spark.sql.shuffledHashJoinFactor",
	"spark.sql.sources.bucketing.", "spark.sql.sources.parallelPartitionDiscovery.", "spark.sql.sources.v2.",
	"spark.sql.statistics.", "spark.sql.streaming.", "spark.sql.ui.", "spark.sql.windowExec.", "spark.stage.",
	"spark.storage.", "spark.task.", "spark.ui.",
}

func fixedValue(name string) (string, bool) {
	at := slices.IndexFunc(fixedKeys, func(f fixed) bool { return strings.EqualFold(f.Name, name) })
	if at < 0 {
		return "", false
	}
	return fixedKeys[at].Value, true
}

func isTuning(name string) bool {
	return slices.ContainsFunc(tuningPrefixes, func(prefix string) bool {
		return strings.HasPrefix(strings.ToLower(name), strings.ToLower(prefix))
	})
}
