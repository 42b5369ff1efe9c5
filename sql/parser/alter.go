package parser

import "github.com/spillway-sql/spillway/sql/ast"

// alter parses what follows ALTER TABLE name or ALTER VIEW name.
func (p *parser) alter(target ast.Target) ast.Statement {
	switch {
	case p.accept("RENAME", "TO"):
		return &ast.Rename{Target: target, To: p.target(p.place())}
	case p.accept("RENAME", "COLUMN"):
		column := p.topColumn()
		p.expect("TO")
		return &ast.AlterColumn{Target: target, Column: column, NewName: new(p.name())}
	case p.accept("ADD", "COLUMNS"), p.accept("ADD", "COLUMN"):
		return &ast.AddColumns{Target: target, Columns: listOrParenthesized(p, p.addedColumn)}
	case p.accept("DROP", "COLUMNS"), p.accept("DROP", "COLUMN"):
		return &ast.DropColumns{Target: target, IfExists: p.accept("IF", "EXISTS"), Columns: listOrParenthesized(p, p.topColumn)}
	case p.accept("ADD"):
		return p.alterPartitions(&ast.AlterPartitions{Target: target, Lenient: p.accept("IF", "NOT", "EXISTS")})
	case p.accept("DROP"):
		return p.alterPartitions(&ast.AlterPartitions{Target: target, Drop: true, Lenient: p.accept("IF", "EXISTS")})
	case p.acceptOne("ALTER", "CHANGE") != "":
		p.accept("COLUMN")
		return p.alterColumn(&ast.AlterColumn{Target: target, Column: p.topColumn()})
	case p.accept("SET", "TBLPROPERTIES"):
		return &ast.SetProperties{Target: target, Properties: p.properties(false)}
	case p.accept("UNSET", "TBLPROPERTIES"):
		p.accept("IF", "EXISTS")
		return &ast.SetProperties{Target: target, Properties: p.properties(false), Unset: true}
	case p.accept("RECOVER", "PARTITIONS"):
		return &ast.Repair{Target: target}
	case p.accept("AS"):
		view := &ast.CreateStoredView{Target: target, MustExist: true, View: &ast.CreateView{Place: target.Place, Replace: true}}
		view.SQL = p.storedText(func() { view.View.Query = p.query() })
		return view
	case p.peek(0).is("SET", "PARTITION", "REPLACE", "CLUSTER"):
		p.unsupported(p.peek(0).pos, "This form of ALTER TABLE")
	}
	p.unexpected("what to alter, such as ADD COLUMNS")
	return nil
}

func listOrParenthesized[T any](p *parser, item func() T) []T {
	if p.at("(") {
		return parenthesized(p, item)
	}
	return list(p, item)
}

func (p *parser) refuseField() {
	if p.peek(1).is(".") {
		p.unsupported(p.peek(0).pos, "Altering one field of a column, unlike widening the column's type,")
	}
}

func (p *parser) topColumn() string {
	p.refuseField()
	return p.name()
}

func (p *parser) addedColumn() ast.ColumnDefinition {
	p.refuseField()
	column := p.columnDefinition()
	if column.First = p.accept("FIRST"); p.accept("AFTER") {
		column.After = p.name()
	}
	return column
}

func (p *parser) alterColumn(alter *ast.AlterColumn) *ast.AlterColumn {
	switch {
	case p.at("COMMENT"):
	case p.accept("SET", "DEFAULT"):
		alter.Default = new(p.storedText(func() { p.expression() }))
	case p.accept("DROP", "DEFAULT"):
		alter.Default = new("")
	case p.peek(0).is("SET", "DROP", "FIRST", "AFTER"):
		p.unsupported(p.peek(0).pos, "This form of ALTER COLUMN")
	case p.accept("TYPE"):
		alter.Type = p.dataType()
	default: // Hive's CHANGE old new type
		alter.NewName, alter.Type = new(p.name()), p.dataType()
	}
	if p.at("COMMENT") {
		alter.Comment = new(p.comment())
	}
	return alter
}

func (p *parser) alterPartitions(alter *ast.AlterPartitions) *ast.AlterPartitions {
	if !p.at("PARTITION") {
		p.unexpected("COLUMNS or PARTITION")
	}
	for ; p.at("PARTITION"); p.accept(",") {
		partition, location := p.partition(), ""
		if !alter.Drop && p.accept("LOCATION") {
			location = p.location()
		}
		alter.Partitions, alter.Locations = append(alter.Partitions, partition), append(alter.Locations, location)
	}
	p.accept("PURGE")
	return alter
}
