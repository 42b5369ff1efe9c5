package parser

import (
	"strings"
	"time"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/sql/ast"
)

// otherStatements start the statements of Spark that are refused by name.
var otherStatements = []string{
	"ADD", "BEGIN", "CALL", "COMMENT", "COMMIT", "DECLARE", "EXECUTE", "GRANT", "LIST", "MERGE", "REPLACE", "REVOKE", "ROLLBACK", "START",
}

// otherObjects follow a verb that is known, in statements that are refused by name.
var otherObjects = []string{
	"TABLE", "TABLES", "DATABASE", "SCHEMA", "NAMESPACE", "INDEX", "VARIABLE", "GLOBAL", "FUNCTION", "CATALOGS", "CREATE", "CURRENT",
}

func (p *parser) terminatedStatement() ast.Statement {
	statement := p.statement()
	for p.at(";") {
		p.advance()
	}
	return statement
}

func (p *parser) statement() ast.Statement {
	defer p.leave(p.enter())
	place := p.place()
	if command := p.functionCommand(place); command != nil {
		return command
	}
	if command := p.tableCommand(place); command != nil {
		return command
	}
	switch {
	case p.at("(") || p.peek(0).is(queryStarts...):
		return p.queryOrInsert()
	case p.atWorkloadStatement():
		return p.workloadStatement(place)
	case p.accept("EXPLAIN"):
		mode := ast.ExplainMode(p.acceptOne("ANALYZE", "EXTENDED", "FORMATTED", "COST"))
		return &ast.Explain{Place: place, Mode: mode, Statement: p.statement()}
	case p.accept("SET", "TIME", "ZONE"):
		return p.setTimeZone(place)
	case p.accept("SET"):
		return p.set(place)
	case p.accept("RESET"):
		return &ast.Reset{Place: place, Key: unquoteSetting(p.rest())}
	case p.accept("CREATE"):
		return p.create(place)
	case p.accept("DROP", "VIEW"):
		return &ast.DropView{Place: place, IfExists: p.accept("IF", "EXISTS"), Name: p.dottedName()}
	case p.peek(0).is("DROP", "ALTER", "ANALYZE", "REFRESH"):
		p.refuseObject(place, p.advance().key)
	case p.accept("SHOW"):
		return p.show(place)
	case p.acceptOne("DESCRIBE", "DESC") != "":
		return p.describe(place)
	case p.peek(0).is(otherStatements...):
		p.unsupported(place.At, "The statement "+p.peek(0).key)
	case p.atEnd():
		p.fail(place.At, "PARSE_EMPTY_STATEMENT", "The statement is empty.")
	}
	p.unexpected("a statement, such as SELECT")
	return nil
}

func (p *parser) atEnd() bool { return p.peek(0).kind == endToken || p.at(";") }

// refuseObject refuses a verb's use on the kind of object that comes next.
func (p *parser) refuseObject(place ast.Place, verb string) {
	words := p.written(func() {
		p.acceptOne("TEMPORARY", "TEMP", "EXTERNAL")
		if p.acceptOne(otherObjects...) == "" {
			p.unexpected("what to " + strings.ToLower(verb))
		}
	})
	p.unsupported(place.At, "This form of "+verb+" "+strings.ToUpper(words))
}

// rest takes the remainder of the statement as it was written.
func (p *parser) rest() string {
	start := p.peek(0).start
	end := start
	for !p.atEnd() {
		end = p.advance().end
	}
	return p.text[start:end]
}

func unquoteSetting(text string) string {
	text = strings.TrimSpace(text)
	if len(text) >= 2 && text[0] == '`' && text[len(text)-1] == '`' {
		return text[1 : len(text)-1]
	}
	return text
}

func (p *parser) set(place ast.Place) *ast.Set {
	if p.peek(0).is("VAR", "VARIABLE", "CATALOG") && p.peek(1).isName() {
		p.unsupported(place.At, "SET "+p.peek(0).key)
	}
	key, value, hasValue := strings.Cut(p.rest(), "=")
	key = unquoteSetting(key)
	if strings.ContainsAny(key, " \t\n") || key == "" && hasValue {
		p.fail(place.At, "INVALID_SET_SYNTAX", "Expected SET, SET key or SET key=value.")
	}
	if key == "-v" {
		key = ""
	}
	return &ast.Set{Place: place, Key: key, Value: unquoteSetting(value), HasValue: hasValue}
}

func (p *parser) setTimeZone(place ast.Place) *ast.SetTimeZone {
	switch {
	case p.accept("LOCAL"):
		return &ast.SetTimeZone{Place: place, Local: true}
	case p.accept("INTERVAL"):
		return &ast.SetTimeZone{Place: place, Zone: p.zoneOffset(p.interval(p.place()))}
	}
	return &ast.SetTimeZone{Place: place, Zone: p.stringLiteral()}
}

// zoneOffset writes an interval of hours, minutes and seconds as +HH:MM[:SS].
func (p *parser) zoneOffset(interval *ast.Interval) string {
	var offset time.Duration
	for _, part := range interval.Parts {
		text := part.Value + part.Unit[:1]
		if interval.To != "" {
			text = strings.Replace(strings.Replace(part.Value, ":", "h", 1), ":", "m", 1) + interval.To[:1]
		}
		length, err := time.ParseDuration(text)
		if err != nil || part.Unit != "hour" && part.Unit != "minute" && part.Unit != "second" {
			p.badZoneOffset(interval.At)
		}
		if part.Negative {
			length = -length
		}
		offset += length
	}
	if offset.Abs() > 18*time.Hour || offset%time.Second != 0 {
		p.badZoneOffset(interval.At)
	}
	sign := "+"
	if offset < 0 {
		sign = "-"
	}
	return sign + strings.TrimSuffix(time.Time{}.Add(offset.Abs()).Format(time.TimeOnly), ":00")
}

func (p *parser) badZoneOffset(pos sqlerr.Pos) {
	p.fail(pos, "INVALID_INTERVAL_FORMAT", "A time zone's offset is whole seconds, at most 18 hours either way.")
}

func (p *parser) create(place ast.Place) ast.Statement {
	view := &ast.CreateView{Place: place, Replace: p.accept("OR", "REPLACE")}
	if !p.accept("TEMPORARY", "VIEW") && !p.accept("TEMP", "VIEW") {
		if view.Replace && p.at("TABLE") {
			p.unsupported(place.At, "CREATE OR REPLACE TABLE, unlike DROP TABLE IF EXISTS and then CREATE TABLE,")
		}
		p.refuseObject(place, "CREATE")
	}
	if p.at("IF", "NOT", "EXISTS") {
		p.unsupported(p.peek(0).pos, "IF NOT EXISTS on a temporary view")
	}
	name := p.dottedName()
	if len(name) > 1 {
		p.fail(place.At, "TEMP_VIEW_NAME_TOO_MANY_NAME_PARTS", "A temporary view's name has one part, unlike %s.", strings.Join(name, "."))
	}
	view.Name = name[0]
	if p.at("(") {
		view.Columns = parenthesized(p, func() string {
			column := p.name()
			p.skipComment()
			return column
		})
	}
	p.skipComment()
	if p.at("USING") {
		p.unsupported(p.peek(0).pos, "CREATE TEMPORARY VIEW with USING")
	}
	p.expect("AS")
	view.Query = p.query()
	return view
}

func (p *parser) skipComment() {
	if p.accept("COMMENT") {
		p.stringLiteral()
	}
}

func (p *parser) show(place ast.Place) *ast.Show {
	show := &ast.Show{Place: place, Pattern: "*"}
	if p.peek(1).is("FUNCTIONS") {
		show.Origin = p.acceptOne("USER", "SYSTEM", "ALL")
	}
	if show.Kind = ast.ShowKind(p.acceptOne("TABLES", "VIEWS", "FUNCTIONS")); show.Kind == "" {
		p.refuseObject(place, "SHOW")
	}
	if p.acceptOne("IN", "FROM") != "" {
		show.Schema = p.dottedName()
	}
	if like := p.accept("LIKE"); show.Kind == ast.ShowFunctions && p.peek(0).isName() {
		show.Pattern = p.name()
	} else if like || !p.atEnd() {
		show.Pattern = p.stringLiteral()
	}
	return show
}

func (p *parser) describe(place ast.Place) ast.Statement {
	if p.accept("FUNCTION") {
		function := &ast.DescribeFunction{Place: place, Extended: p.accept("EXTENDED")}
		switch p.peek(0).kind {
		case stringToken:
			function.Name = p.stringLiteral()
		case symbolToken:
			function.Name = p.advance().key
		default:
			function.Name = strings.Join(p.dottedName(), ".")
		}
		return function
	}
	if p.accept("QUERY") || !p.at("TABLE") && (p.at("(") || p.peek(0).is(queryStarts...)) {
		return &ast.DescribeQuery{Place: place, Query: p.query()}
	}
	p.accept("TABLE")
	extended := p.acceptOne("EXTENDED", "FORMATTED") != ""
	return &ast.DescribeTable{Place: place, Extended: extended, Table: p.table()}
}
