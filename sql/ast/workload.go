package ast

// WorkloadVerb says what a Workload statement does.
type WorkloadVerb string

// The verbs.
const (
	CreateWorkload WorkloadVerb = "CREATE"
	AlterWorkload  WorkloadVerb = "ALTER"
	DropWorkload   WorkloadVerb = "DROP"
	ShowWorkloads  WorkloadVerb = "SHOW"
)

// Workload is one of
//
//	CREATE [OR REPLACE] WORKLOAD [IF NOT EXISTS] name [WITH (key = value, …)]
//	ALTER WORKLOAD name SET (key = value, …)
//	DROP WORKLOAD [IF EXISTS] name
//	SHOW WORKLOADS [[LIKE] pattern]
type Workload struct {
	Place
	Verb WorkloadVerb
	// Name is the pattern, for SHOW.
	Name    string
	Replace bool
	// Conditional is IF NOT EXISTS or IF EXISTS.
	Conditional bool
	Properties  []WorkloadProperty
}

// WorkloadProperty is key = value. The value is the text of a string, a number or a word.
type WorkloadProperty struct {
	Place
	Key, Value string
}

func (*Workload) statement() {}
