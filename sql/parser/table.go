package parser

import (
	"strings"

	"github.com/spillway-sql/spillway/sql/ast"
)

var databaseWords = []string{"DATABASE", "SCHEMA", "NAMESPACE"}

// tableCommand parses a statement about stored tables, or returns nil if none comes next.
func (p *parser) tableCommand(place ast.Place) ast.Statement {
	target := func() ast.Target { return p.target(place) }
	aboutDatabase := func(verbs ...string) bool {
		found := p.peek(0).is(verbs...) && p.peek(1).is(databaseWords...) && p.peek(2).isName()
		if found {
			p.index += 2
		}
		return found
	}
	switch {
	case p.at("INSERT"):
		return p.insert(place)
	case p.accept("UPDATE"):
		return p.change(place, true)
	case p.accept("DELETE"):
		p.expect("FROM")
		return p.change(place, false)
	case p.accept("CREATE", "TABLE"):
		return p.createTable(place, false)
	case p.accept("CREATE", "EXTERNAL", "TABLE"):
		return p.createTable(place, true)
	case p.accept("CREATE", "VIEW"):
		return p.createStoredView(place, false)
	case p.accept("CREATE", "OR", "REPLACE", "VIEW"):
		return p.createStoredView(place, true)
	case aboutDatabase("CREATE"):
		create := &ast.CreateDatabase{IfNotExists: p.accept("IF", "NOT", "EXISTS"), Target: target(), Comment: p.comment()}
		if p.peek(0).is("LOCATION", "WITH") {
			p.unsupported(p.peek(0).pos, "CREATE DATABASE with a location or properties")
		}
		return create
	case aboutDatabase("DROP"):
		return &ast.DropDatabase{IfExists: p.accept("IF", "EXISTS"), Target: target(), Cascade: p.acceptOne("RESTRICT", "CASCADE") == "CASCADE"}
	case aboutDatabase("DESCRIBE", "DESC"):
		p.accept("EXTENDED")
		return &ast.DescribeDatabase{Target: target()}
	case aboutDatabase("USE"), p.accept("USE"):
		return &ast.Use{Target: target()}
	case p.accept("DROP", "TABLE"):
		drop := &ast.DropTable{IfExists: p.accept("IF", "EXISTS"), Target: target()}
		p.accept("PURGE")
		return drop
	case p.at("ALTER", "TABLE"), p.at("ALTER", "VIEW"):
		p.index += 2
		return p.alter(target())
	case p.accept("TRUNCATE"):
		p.expect("TABLE")
		return &ast.Truncate{Target: target(), Partition: p.partition()}
	case p.accept("LOAD"):
		p.expect("DATA")
		p.accept("LOCAL")
		p.expect("INPATH")
		load := &ast.Load{Path: p.stringLiteral()}
		load.Overwrite = p.accept("OVERWRITE")
		p.expect("INTO", "TABLE")
		load.Target, load.Partition = target(), p.partition()
		return load
	case p.accept("ANALYZE", "TABLE"):
		return p.analyze(target())
	case p.accept("MSCK", "REPAIR", "TABLE"), p.accept("REPAIR", "TABLE"):
		repair := &ast.Repair{Target: target()}
		if p.acceptOne("ADD", "SYNC") != "" {
			p.expect("PARTITIONS")
		}
		return repair
	case p.accept("CACHE"):
		return p.cache(place)
	case p.accept("UNCACHE", "TABLE"):
		return &ast.Uncache{IfExists: p.accept("IF", "EXISTS"), Target: target()}
	case p.accept("CLEAR", "CACHE"):
		return &ast.ClearCache{Target: ast.Target{Place: place}}
	case p.accept("REFRESH", "TABLE"):
		return &ast.Refresh{Target: target()}
	case p.at("REFRESH") && p.peek(1).kind == stringToken:
		p.index += 2
		return &ast.Refresh{Target: ast.Target{Place: place}}
	case p.at("SHOW"):
		return p.showAboutTables(place)
	}
	return nil
}

func (p *parser) target(place ast.Place) ast.Target {
	return ast.Target{Place: place, Name: p.table().Name}
}

func (p *parser) comment() string {
	if p.accept("COMMENT") {
		return p.stringLiteral()
	}
	return ""
}

// written returns the text that rule takes.
func (p *parser) written(rule func()) string {
	start := p.peek(0).start
	rule()
	return p.text[start:p.tokens[p.index-1].end]
}

// storedText is written for what is parsed again later, when parameters have no values.
func (p *parser) storedText(rule func()) string {
	pos := p.peek(0).pos
	text := p.written(rule)
	if p.positional > 0 || p.named {
		p.unsupported(pos, "A parameter in a stored definition")
	}
	return text
}

func (p *parser) partition() []ast.PartitionValue {
	if !p.accept("PARTITION") {
		return nil
	}
	return parenthesized(p, func() ast.PartitionValue {
		value := ast.PartitionValue{Place: p.place(), Column: p.name()}
		if p.accept("=") {
			value.Value = p.expression()
		}
		return value
	})
}

func (p *parser) insert(place ast.Place) *ast.Insert {
	p.expect("INSERT")
	insert := &ast.Insert{Overwrite: p.expectOne("INTO", "OVERWRITE") == "OVERWRITE"}
	if p.at("LOCAL", "DIRECTORY") || p.at("DIRECTORY") && (p.peek(1).kind == stringToken || p.peek(1).is("USING")) {
		p.unsupported(place.At, "INSERT OVERWRITE DIRECTORY, unlike CREATE TABLE with a LOCATION,")
	}
	p.accept("TABLE")
	insert.Target, insert.Partition = p.target(place), p.partition()
	insert.IfNotExists = insert.Overwrite && insert.Partition != nil && p.accept("IF", "NOT", "EXISTS")
	if insert.ByName = p.accept("BY", "NAME"); !insert.ByName && p.at("(") && p.peek(1).isName() && p.peek(2).is(",", ")") {
		insert.Columns = parenthesized(p, p.name)
	}
	insert.Query = p.query()
	return insert
}

// queryOrInsert parses what a WITH clause may stand before.
func (p *parser) queryOrInsert() ast.Statement {
	defer p.leave(p.enter())
	start := p.with()
	if !p.at("INSERT") {
		return p.queryAfter(start)
	}
	insert := p.insert(start.Place)
	start.Body, insert.Query = insert.Query, start
	return insert
}

func (p *parser) columnDefinition() ast.ColumnDefinition {
	column := ast.ColumnDefinition{Place: p.place(), Name: p.name(), Type: p.dataType()}
	for {
		switch {
		case p.accept("NOT", "NULL"): // as in Spark, a table of files cannot promise it
		case p.accept("DEFAULT"):
			column.Default = p.storedText(func() { p.expression() })
		case p.at("COMMENT"):
			column.Comment = p.comment()
		default:
			return column
		}
	}
}

// properties parses (key [=] value, …), or keys alone.
func (p *parser) properties(lower bool) map[string]string {
	properties := map[string]string{}
	parenthesized(p, func() (key string) {
		pos := p.peek(0).pos
		if p.peek(0).kind == stringToken {
			// Unlike in an expression, a string that follows is not joined to it.
			key = unescape(p.source(p.advance()))
		} else {
			key = strings.Join(p.dottedName(), ".")
		}
		if lower {
			key = strings.ToLower(key)
		}
		if _, twice := properties[key]; twice {
			p.fail(pos, "DUPLICATE_KEY", "The key `%s` is given twice.", key)
		}
		switch p.accept("="); {
		case p.peek(0).is(",", ")"):
			properties[key] = ""
		case p.peek(0).kind == stringToken:
			properties[key] = p.stringLiteral()
		default:
			properties[key] = strings.ToLower(p.written(func() { p.expression() }))
		}
		return key
	})
	return properties
}

func (p *parser) createTable(place ast.Place, external bool) *ast.CreateTable {
	table := &ast.CreateTable{External: external, IfNotExists: p.accept("IF", "NOT", "EXISTS"), Target: p.target(place)}
	if p.accept("LIKE") {
		like := p.target(p.place())
		table.Like = &like
	} else if p.at("(") && !p.peek(1).is("SELECT", "WITH", "(") {
		table.Columns = parenthesized(p, p.columnDefinition)
	}
	for seen := map[string]bool{}; !p.atEnd() && table.Query == nil; {
		clause := p.peek(0)
		if seen[clause.key] {
			p.fail(clause.pos, "DUPLICATE_CLAUSES", "The clause %s is given twice.", clause.key)
		}
		seen[clause.key] = true
		p.tableClause(table)
	}
	return table
}

func (p *parser) tableClause(table *ast.CreateTable) {
	switch {
	case p.accept("USING"), p.accept("STORED", "AS"):
		table.Format = strings.ToLower(strings.Join(p.dottedName(), "."))
	case p.accept("OPTIONS"):
		table.Options = p.properties(true)
	case p.accept("TBLPROPERTIES"):
		table.Properties = p.properties(false)
	case p.accept("LOCATION"):
		table.Location = p.location()
	case p.at("COMMENT"):
		table.Comment = p.comment()
	case p.accept("PARTITIONED", "BY"):
		table.PartitionedBy = parenthesized(p, func() ast.ColumnDefinition {
			if p.peek(1).is("(") {
				p.unsupported(p.peek(0).pos, "Partitioning by a function")
			} else if p.peek(1).is(",", ")") {
				return ast.ColumnDefinition{Place: p.place(), Name: p.name()}
			}
			return p.columnDefinition()
		})
	case p.at("CLUSTERED", "BY"):
		table.Buckets = p.written(func() {
			p.index += 2
			parenthesized(p, p.name)
			if p.accept("SORTED", "BY") {
				parenthesized(p, func() string { return p.name() + p.acceptOne("ASC", "DESC") })
			}
			p.expect("INTO")
			p.integer()
			p.expect("BUCKETS")
		})
	case p.at("ROW", "FORMAT"):
		p.unsupported(p.peek(0).pos, "ROW FORMAT, unlike USING csv with OPTIONS,")
	case table.Like == nil && (p.accept("AS") || p.at("(") || p.peek(0).is(queryStarts...)):
		table.Query = p.query()
	default:
		p.unexpected("a clause of CREATE TABLE, such as USING")
	}
}

func (p *parser) location() string {
	pos, location := p.peek(0).pos, p.stringLiteral()
	if location == "" {
		p.fail(pos, "INVALID_EMPTY_LOCATION", "A location cannot be empty.")
	}
	return location
}

func (p *parser) createStoredView(place ast.Place, replace bool) *ast.CreateStoredView {
	view := &ast.CreateStoredView{IfNotExists: !replace && p.accept("IF", "NOT", "EXISTS"), Target: p.target(place)}
	view.View = &ast.CreateView{Place: place, Replace: replace}
	if p.at("(") {
		view.View.Columns = parenthesized(p, func() string {
			defer p.skipComment()
			return p.name()
		})
	}
	if view.Comment = p.comment(); p.accept("TBLPROPERTIES") {
		view.Properties = p.properties(false)
	}
	p.expect("AS")
	view.SQL = p.storedText(func() { view.View.Query = p.query() })
	return view
}

func (p *parser) analyze(target ast.Target) *ast.Analyze {
	p.partition()
	p.expect("COMPUTE", "STATISTICS")
	if !p.accept("FOR", "ALL", "COLUMNS") && p.accept("FOR", "COLUMNS") {
		list(p, p.name)
	}
	return &ast.Analyze{Target: target, NoScan: p.accept("NOSCAN")}
}

func (p *parser) showAboutTables(place ast.Place) ast.Statement {
	switch what := p.peek(1); {
	case what.is("DATABASES", "SCHEMAS", "NAMESPACES"):
		p.index += 2
		show := &ast.ShowDatabases{Target: ast.Target{Place: place}, Pattern: "*"}
		if p.accept("LIKE") || !p.atEnd() {
			show.Pattern = p.stringLiteral()
		}
		return show
	case what.is("CURRENT") && p.peek(2).is(databaseWords...):
		p.index += 3
		return &ast.ShowDatabases{Target: ast.Target{Place: place}, Current: true}
	case p.accept("SHOW", "COLUMNS"):
		p.expectOne("IN", "FROM")
		show := &ast.ShowTable{Target: p.target(place), What: what.key}
		if len(show.Name.Parts) == 1 && p.acceptOne("IN", "FROM") != "" {
			show.Name.Parts = append(p.dottedName(), show.Name.Parts...)
		}
		return show
	case p.accept("SHOW", "PARTITIONS"):
		return &ast.ShowTable{Target: p.target(place), What: what.key, Partition: p.partition()}
	case p.accept("SHOW", "CREATE", "TABLE"):
		return &ast.ShowTable{Target: p.target(place), What: what.key}
	case p.accept("SHOW", "TBLPROPERTIES"):
		show := &ast.ShowTable{Target: p.target(place), What: what.key}
		if p.at("(") {
			for key := range p.properties(false) {
				show.Key = key
			}
		}
		return show
	}
	return nil
}
