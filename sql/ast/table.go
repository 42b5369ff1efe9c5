package ast

// TableCommand is a statement about stored tables and databases.
type TableCommand interface {
	Statement
	// About returns the command's Target.
	About() *Target
}

// Target is embedded in each TableCommand: what it is about.
type Target struct {
	Place
	Name Identifier
}

func (*Target) statement() {}

// About implements TableCommand.
func (t *Target) About() *Target { return t }

// ColumnDefinition is a column of CREATE TABLE or ADD COLUMNS.
type ColumnDefinition struct {
	Place
	Name string
	// Type is nil where PARTITIONED BY names a column.
	Type *Type
	// Default is an expression as it was written.
	Default, Comment string
	// First and After place a column that is added.
	First bool
	After string
}

// CreateTable is CREATE TABLE, with columns, AS a Query, LIKE another or over files.
type CreateTable struct {
	Target
	IfNotExists, External  bool
	Columns, PartitionedBy []ColumnDefinition
	// Format and the names of Options are in lower case.
	Format, Location, Comment string
	Options, Properties       map[string]string
	// Buckets is the CLUSTERED BY clause as it was written.
	Buckets string
	Query   *Query
	Like    *Target
}

// CreateStoredView is CREATE VIEW without TEMPORARY, or ALTER VIEW AS.
type CreateStoredView struct {
	Target
	IfNotExists, MustExist bool
	// View has no Name.
	View *CreateView
	// SQL is the query as it was written.
	SQL, Comment string
	Properties   map[string]string
}

// CreateDatabase is CREATE DATABASE.
type CreateDatabase struct {
	Target
	IfNotExists bool
	Comment     string
}

// DropDatabase is DROP DATABASE.
type DropDatabase struct {
	Target
	IfExists, Cascade bool
}

// DescribeDatabase is DESCRIBE DATABASE.
type DescribeDatabase struct{ Target }

// Use is USE database.
type Use struct{ Target }

// ShowDatabases is SHOW DATABASES, or SHOW CURRENT DATABASE. It has no Name.
type ShowDatabases struct {
	Target
	Pattern string
	Current bool
}

// DropTable is DROP TABLE.
type DropTable struct {
	Target
	IfExists bool
}

// PartitionValue is one part of a PARTITION clause. A dynamic one has no Value.
type PartitionValue struct {
	Place
	Column string
	Value  Expr
}

// Insert is INSERT INTO or INSERT OVERWRITE.
type Insert struct {
	Target
	Overwrite, IfNotExists, ByName bool
	Partition                      []PartitionValue
	Columns                        []string
	Query                          *Query
}

// Load is LOAD DATA: an Insert whose Query is the files at Path.
type Load struct {
	Insert
	Path string
}

// Truncate is TRUNCATE TABLE.
type Truncate struct {
	Target
	Partition []PartitionValue
}

// Analyze is ANALYZE TABLE.
type Analyze struct {
	Target
	NoScan bool
}

// Refresh is REFRESH TABLE, or REFRESH of a path, which has no Name.
type Refresh struct{ Target }

// Repair is REPAIR TABLE, or ALTER TABLE RECOVER PARTITIONS.
type Repair struct{ Target }

// Rename is ALTER TABLE or VIEW with RENAME TO.
type Rename struct {
	Target
	To Target
}

// AddColumns is ALTER TABLE ADD COLUMNS.
type AddColumns struct {
	Target
	Columns []ColumnDefinition
}

// DropColumns is ALTER TABLE DROP COLUMNS.
type DropColumns struct {
	Target
	Columns  []string
	IfExists bool
}

// AlterColumn is ALTER TABLE with RENAME, ALTER or CHANGE COLUMN. What is nil stays.
type AlterColumn struct {
	Target
	Column                    string
	NewName, Default, Comment *string
	Type                      *Type
}

// SetProperties is ALTER TABLE or VIEW with SET or UNSET TBLPROPERTIES.
type SetProperties struct {
	Target
	Properties map[string]string
	Unset      bool
}

// AlterPartitions is ALTER TABLE with ADD or DROP PARTITION.
type AlterPartitions struct {
	Target
	// Lenient is IF NOT EXISTS, or IF EXISTS.
	Drop, Lenient bool
	Partitions    [][]PartitionValue
	// Locations has one for each partition, perhaps empty.
	Locations []string
}

// ShowTable is SHOW with COLUMNS, PARTITIONS, TBLPROPERTIES or CREATE, the word in What.
type ShowTable struct {
	Target
	What      string
	Partition []PartitionValue
	// Key is the one property to show, if any.
	Key string
}
