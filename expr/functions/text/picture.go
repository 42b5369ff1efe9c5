package text

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/decimal"
	"github.com/spillway-sql/spillway/vector/types"
)

func init() {
	family.Function("to_number(str, picture)", "Reads a decimal in a picture such as 'S$9,999.00', made of 0, 9, comma or G, point or D, $, S, MI and PR.",
		coerce.Then(bindToNumber, coerce.String), kernel.PerCall(compileToNumber))
	family.Function("try_to_number(str, picture)", "to_number, with NULL for text that does not match the picture.", coerce.Try("to_number"), nil)
	family.Function("to_char(value, format)", "Writes a number in a picture as for to_number, a date or a timestamp in a datetime pattern, or a binary as 'hex', 'base64' or 'utf-8'.",
		bindToChar, kernel.PerCall(compileToChar), declare.Safe, declare.Alias("to_varchar"))
}

// picture is a number format of to_number and to_char.
type picture struct {
	// before and after hold S, M for MI, $, and < and > for PR.
	before, after string
	// whole and fraction hold 0, 9 and commas. A 0 is a digit that must be there.
	whole, fraction string
	point           bool
}

var (
	pictureSpelling = strings.NewReplacer("MI", "M", "PR", ">", "G", ",", "D", ".", "M", "?", ">", "?")
	pictureShape    = regexp.MustCompile(`^([SM]?\$?)((?:[09]+(?:,[09]+)*)?)(?:(\.)([09]*))?([SM>]?)$`)
	// The first digit of a group says whether all of its digits must be there.
	digitGroup = regexp.MustCompile(`[09]+`)
)

func digitCount(s string) int { return len(s) - strings.Count(s, ",") }

func parsePicture(text string) (picture, error) {
	m := pictureShape.FindStringSubmatch(pictureSpelling.Replace(strings.ToUpper(text)))
	if m == nil || m[2]+m[4] == "" || m[5] != "" && strings.Contains(m[1], m[5]) {
		return picture{}, sqlerr.New("INVALID_FORMAT", "'%s' is not a number's picture. Write [MI|S] [$] digits and commas [. digits] [PR|MI|S], with 0 or 9 for a digit.", text)
	}
	p := picture{before: m[1], after: m[5], point: m[3] != "", fraction: m[4]}
	p.whole = digitGroup.ReplaceAllStringFunc(m[2], func(group string) string { return strings.Repeat(group[:1], len(group)) })
	if p.after == ">" {
		p.before = "<" + p.before
	}
	return p, nil
}

// bindPicture folds the picture, which is the second argument.
func bindPicture(b expr.Binder, args []*expr.Expr) (p picture, err error) {
	if args[1], err = coerce.Constant(b, args[1], "the picture"); err != nil || args[1].Value.Null {
		return picture{whole: "9"}, err
	}
	return parsePicture(args[1].Value.Text)
}

func bindToNumber(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	p, err := bindPicture(b, args)
	if err != nil {
		return nil, err
	}
	precision := digitCount(p.whole) + len(p.fraction)
	if precision > types.MaxPrecision {
		return nil, sqlerr.New("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", "The picture has %d digits, and a decimal at most %d.", precision, types.MaxPrecision)
	}
	if args[1].Value.Null {
		return expr.Null(types.Decimal(10, 0)), nil
	}
	return b.Result(types.Decimal(precision, len(p.fraction)), args...), nil
}

func compileToNumber(call *expr.Expr, _ *expr.Env) (kernel.Compiler, error) {
	p, err := parsePicture(call.Args[1].Value.Text)
	groups := strings.Split(p.whole, ",")
	read := func(r *kernel.Row, s string) decimal.Int128 {
		x, ok := p.read(s, groups)
		if !ok {
			r.Fail("INVALID_FORMAT", "'%s' does not match the picture '%s'.", s, call.Args[1].Value.Text)
		}
		return x
	}
	if call.Type.Physical() == types.Int128 {
		return kernel.UnaryRow(read), err
	}
	return kernel.UnaryRow(func(r *kernel.Row, s string) int64 { return int64(read(r, s).Lo) }), err
}

var (
	withoutSpaces = strings.NewReplacer(" ", "", "\t", "", "\n", "", "\r", "")
	pictureSigns  = map[rune]string{'S': "+-", 'M': "-", '<': "<", '>': ">", '$': "$"}
)

func (p picture) read(s string, groups []string) (x decimal.Int128, ok bool) {
	var seen string
	signs := func(marks string) {
		for _, mark := range marks {
			if s != "" && strings.Contains(pictureSigns[mark], s[:1]) {
				seen, s = seen+s[:1], s[1:]
			}
		}
	}
	digits := func() string {
		rest := strings.TrimLeft(s, "0123456789, \t\n\r")
		run := withoutSpaces.Replace(s[:len(s)-len(rest)])
		s = rest
		return run
	}
	signs(p.before)
	whole, fraction := digits(), ""
	if rest, found := strings.CutPrefix(s, "."); found && p.point {
		s = rest
		fraction = digits()
	}
	signs(p.after)
	written := strings.Split(whole, ",")
	if s != "" || len(written) > len(groups) || len(fraction) > len(p.fraction) ||
		strings.Contains(seen, "$") != strings.Contains(p.before, "$") || strings.Contains(seen, "<") != strings.Contains(seen, ">") {
		return x, false
	}
	for i, group := range groups {
		size := 0
		if k := i - len(groups) + len(written); k >= 0 {
			size = len(written[k])
		}
		if size > len(group) || size < len(group) && group[0] == '0' {
			return x, false
		}
	}
	x, err := decimal.Parse(strings.Join(written, "")+"."+fraction, len(p.fraction))
	if (strings.Count(seen, "-")+strings.Count(seen, ">"))%2 == 1 {
		x = x.Neg()
	}
	return x, err == nil
}

func bindToChar(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	if coerce.IsDatetime(args[0].Type) {
		return b.Call("date_format", args...)
	}
	if allBinary(args[0]) {
		format, err := coerce.Constant(b, args[1], "the format")
		if err != nil {
			return nil, err
		}
		switch name := strings.ToLower(format.Value.Text); name {
		case "hex", "base64":
			return b.Call(name, args[0])
		case "utf-8":
			return b.Call("decode", args[0], format)
		}
		return nil, sqlerr.New("INVALID_PARAMETER_VALUE", "A binary's format is 'hex', 'base64' or 'utf-8', not '%s'.", format.Value.Text)
	}
	args, err := coerce.Args(b, args, coerce.Decimal, coerce.String)
	if err != nil {
		return nil, err
	}
	if _, err := bindPicture(b, args); err != nil || args[1].Value.Null {
		return expr.Null(types.String), err
	}
	return b.Result(types.String, args...), nil
}

func compileToChar(call *expr.Expr, _ *expr.Env) (kernel.Compiler, error) {
	p, err := parsePicture(call.Args[1].Value.Text)
	return kernel.Rows(func(r *kernel.Row, args []*vector.Vector, i int) vector.View {
		return r.Bytes(p.write(r.Buffer, decimal.Format(args[0].Value(i).Int128(), int(args[0].Type.Scale))))
	}), err
}

// write fills the empty out with a number given in plain notation. One that does not fit becomes # signs.
func (p picture) write(out []byte, number string) []byte {
	number, negative := strings.CutPrefix(number, "-")
	whole, fraction, _ := strings.Cut(number, ".")
	whole, fraction = strings.TrimLeft(whole, "0"), strings.TrimRight(fraction, "0")
	places := digitCount(p.whole)
	if len(whole) > places || len(fraction) > len(p.fraction) {
		whole, fraction = strings.Repeat("#", places), strings.Repeat("#", len(p.fraction))
	}
	out = appendSigns(out, p.before, negative)
	for _, mark := range p.whole {
		if mark != ',' {
			places--
		}
		switch {
		case mark == ',' && len(out) > 0 && out[len(out)-1]-'0' <= 9:
			out = append(out, ',')
		case mark != ',' && places < len(whole):
			out = append(out, whole[len(whole)-1-places])
		case mark == '0':
			out = append(out, '0')
		default: // a sign stays beside the digits
			out = slices.Insert(out, len(bytes.TrimRight(out, "+-<")), ' ')
		}
	}
	if last := len(out) - 1; p.point && last >= 0 && out[last] == ' ' {
		out[last] = '0'
	}
	if p.fraction != "" {
		out = appendRepeated(append(append(out, '.'), fraction...), "0", len(p.fraction)-len(fraction))
	} else if p.point {
		out = append(out, ' ')
	}
	return appendSigns(out, p.after, negative)
}

func appendSigns(out []byte, marks string, negative bool) []byte {
	for _, mark := range marks {
		beside := len(bytes.TrimRight(out, " "))
		switch {
		case mark == '$':
			out = append(out, '$')
		case negative && (mark == 'S' || mark == 'M'):
			out = slices.Insert(out, beside, '-')
		case negative:
			out = slices.Insert(out, beside, byte(mark))
		case mark == 'S':
			out = slices.Insert(out, beside, '+')
		case mark == 'M':
			out = append(out, ' ')
		case mark == '>':
			out = append(out, "  "...)
		}
	}
	return out
}
