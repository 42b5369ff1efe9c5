package expr

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/types"
)

// infix lists the calls that are written between their arguments, with how tightly they bind.
var infix = map[string]int{
	Or: 1, And: 2, Eq: 4, NotEq: 4, Less: 4, LessEq: 4, Greater: 4, GreaterEq: 4, NullSafeEq: 4, Like: 4,
	"|": 5, "^": 6, "&": 7, Add: 8, Subtract: 8, Multiply: 9, Divide: 9, "%": 9, "div": 9,
}

const (
	notLevel        = 3
	comparisonLevel = 4
	operandLevel    = 10
)

// String returns e in the style of SQL, for plans and messages.
func (e *Expr) String() string {
	if e == nil {
		return ""
	}
	var p printer
	p.expr(e, 0)
	return p.String()
}

type printer struct{ strings.Builder }

func (p *printer) text(parts ...string) {
	for _, part := range parts {
		p.WriteString(part)
	}
}

func (p *printer) list(args []*Expr, separator string, level int) {
	for i, arg := range args {
		if i > 0 {
			p.text(separator)
		}
		p.expr(arg, level)
	}
}

func (e *Expr) level() int {
	switch {
	case e.Op != OpCall, e.Is(Like) && len(e.Args) > 2:
	case infix[e.Name] > 0:
		return infix[e.Name]
	case e.Is(Not):
		return notLevel
	case e.Is(In), e.Is(IsNull), e.Is(IsNotNull):
		return comparisonLevel
	}
	return operandLevel
}

// expr writes e, in brackets if it binds less tightly than least.
func (p *printer) expr(e *Expr, least int) {
	if e.level() < least {
		p.text("(")
		defer p.text(")")
	}
	switch e.Op {
	case OpLiteral:
		p.literal(e.Type, e.Value)
	case OpColumn:
		p.text(cmp.Or(e.Name, "#"+strconv.Itoa(int(e.Column))))
	case OpLambda:
		last := len(e.Args) - 1
		p.text("(")
		p.list(e.Args[:last], ", ", 0)
		p.text(") -> ")
		p.expr(e.Args[last], 0)
	default:
		p.call(e)
	}
}

func (p *printer) call(e *Expr) {
	switch level := e.level(); {
	case e.Is(Not):
		p.text("NOT ")
		p.expr(e.Args[0], level)
	case e.Is(In):
		p.expr(e.Args[0], level+1)
		p.text(" IN (")
		p.list(e.Args[1:], ", ", 0)
		p.text(")")
	case e.Is(IsNull):
		p.expr(e.Args[0], level+1)
		p.text(" IS NULL")
	case e.Is(IsNotNull):
		p.expr(e.Args[0], level+1)
		p.text(" IS NOT NULL")
	case level < operandLevel:
		operator := " " + strings.ToUpper(e.Name) + " "
		p.expr(e.Args[0], level)
		p.text(operator)
		p.list(e.Args[1:], operator, level+1)
	case e.Is(Cast):
		if e.Mode == Try {
			p.text("TRY_")
		}
		p.text("CAST(")
		p.expr(e.Args[0], 0)
		p.text(" AS ", strings.ToUpper(e.Type.String()), ")")
	case e.Is(Case):
		p.text("CASE")
		for i := 0; i+1 < len(e.Args); i += 2 {
			p.text(" WHEN ")
			p.list(e.Args[i:i+2], " THEN ", 0)
		}
		p.text(" ELSE ")
		p.expr(e.Args[len(e.Args)-1], 0)
		p.text(" END")
	case e.Is(GetField) && e.Args[0].Type.Kind == types.KindStruct:
		p.expr(e.Args[0], operandLevel)
		p.text(".", e.Args[0].Type.Fields[e.Args[1].Value.Int].Name)
	case e.Is(GetItem):
		p.expr(e.Args[0], operandLevel)
		p.text("[")
		p.expr(e.Args[1], 0)
		p.text("]")
	case e.Is(Count) && len(e.Args) == 0:
		p.text("count(*)")
	default:
		p.text(e.Name, "(")
		p.list(e.Args, ", ", 0)
		p.text(")")
	}
}

var escaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\n", `\n`)

func (p *printer) literal(t types.Type, v vector.Value) {
	const clock = "2006-01-02 15:04:05.999999"
	switch {
	case v.Null:
		p.text("NULL")
	case t.Kind == types.KindBoolean:
		p.text(strconv.FormatBool(v.Int != 0))
	case t.IsFloating():
		p.text(strconv.FormatFloat(v.Float, 'g', -1, 8*t.Physical().Width()))
	case t.IsNumeric():
		p.text(decimal.Format(v.Int128(), int(t.Scale)))
	case t.Kind == types.KindString:
		p.text("'", escaper.Replace(v.Text), "'")
	case t.Kind == types.KindBinary:
		p.text(fmt.Sprintf("X'%X'", v.Text))
	case t.Kind == types.KindDate:
		p.text("DATE '", time.Unix(v.Int*24*60*60, 0).UTC().Format(time.DateOnly), "'")
	case t.Kind == types.KindTimestamp:
		p.text("TIMESTAMP '", time.UnixMicro(v.Int).UTC().Format(clock), "Z'")
	case t.Kind == types.KindTimestampNTZ:
		p.text("TIMESTAMP_NTZ '", time.UnixMicro(v.Int).UTC().Format(clock), "'")
	case t.IsNested():
		name, _, _ := strings.Cut(t.String(), "<")
		p.text(name, "(")
		for i, part := range v.Parts {
			if i > 0 {
				p.text(", ")
			}
			p.literal(t.Fields[i%len(t.Fields)].Type, part)
		}
		p.text(")")
	default:
		p.interval(t, v)
	}
}

func (p *printer) interval(t types.Type, v vector.Value) {
	const microsPerDay = 24 * 60 * 60 * 1e6
	months, days, micros := v.Int, int64(0), int64(0)
	switch hi := v.Int128().Hi; t.Kind {
	case types.KindDayTimeInterval:
		months, days, micros = 0, v.Int/microsPerDay, v.Int%microsPerDay
	case types.KindCalendarInterval:
		months, days, micros = hi>>32, int64(int32(hi)), v.Int
	}
	p.text("INTERVAL")
	if months != 0 {
		p.text(" ", strconv.FormatInt(months, 10), " MONTHS")
	}
	if days != 0 || months|micros == 0 {
		p.text(" ", strconv.FormatInt(days, 10), " DAYS")
	}
	if micros != 0 {
		p.text(" ", decimal.Format(decimal.FromInt64(micros), 6), " SECONDS")
	}
}
