package text

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

func init() {
	family.Function("ascii(str)", "The code point of the first character of str; 0 if it is empty.", coerce.Returns(types.Int, coerce.String),
		kernel.Unary(func(s string) int32 {
			for _, c := range s {
				return c
			}
			return 0
		}), declare.Safe)
	family.Function("chr(n)", "The character with the code n modulo 256; empty if n is negative.", coerce.Returns(types.String, coerce.BigInt),
		kernel.UnaryRow(func(r *kernel.Row, n int64) vector.View {
			if n < 0 {
				return vector.View{}
			}
			return r.Bytes(utf8.AppendRune(r.Buffer, rune(n&0xFF)))
		}), declare.Safe, declare.Alias("char"))

	family.Function("base64(data)", "data in Base64, in lines of 76 characters.", coerce.Returns(types.String, coerce.Binary), kernel.UnaryRow(toBase64), declare.Safe)
	family.Function("unbase64(str)", "The bytes that str spells in Base64. Other characters are skipped.", coerce.Returns(types.Binary, coerce.String), fromBase64(false))
	declare.Internal("binary_from_base64", fromBase64(true))
	declare.Internal("binary_from_hex", kernel.UnaryRow(func(r *kernel.Row, s string) vector.View {
		out, err := hex.AppendDecode(r.Buffer, kernel.AsBytes("0"[:len(s)%2]+s))
		if err != nil {
			notBinary(r, s, "hex")
		}
		return r.Bytes(out)
	}), declare.SafeIf(func(call *expr.Expr) bool { return call.Mode == expr.Try }))
	family.Function("to_binary(str[, format])", "The bytes that str spells in the format 'hex' (the default), 'base64' or 'utf-8'.",
		coerce.Defaults(coerce.Then(bindToBinary, coerce.String), expr.Text("hex")), nil)
	family.Function("try_to_binary(str[, format])", "to_binary, with NULL in place of an error.", coerce.Try("to_binary"), nil)

	const charsets = "US-ASCII, ISO-8859-1, UTF-8, UTF-16, UTF-16BE, UTF-16LE or UTF-32"
	family.Function("encode(str, charset)", "str in the character set "+charsets+".", coerce.Returns(types.Binary, coerce.String), recoding(charset.encode))
	family.Function("decode(data, charset[, ...])", "Reads data in a character set that encode knows. With more arguments, as decode(value, search, result, ...[, default]): "+
		"the result after the first search that is value, NULL included.", bindDecode, recoding(charset.decode))

	ofString := coerce.Returns(types.String, coerce.String)
	family.Function("is_valid_utf8(str)", "Whether str is valid UTF-8.", coerce.Returns(types.Boolean, coerce.String), kernel.Unary(utf8.ValidString), declare.Safe)
	family.Function("make_valid_utf8(str)", "str with U+FFFD in place of each invalid sequence.", ofString, kernel.Unary(makeValid), declare.Safe)
	family.Function("validate_utf8(str)", "str, or an error if it is not valid UTF-8.", ofString, kernel.UnaryRow(func(r *kernel.Row, s string) vector.View {
		if !utf8.ValidString(s) {
			r.Fail("INVALID_UTF8_STRING", "%q is not valid UTF-8.", s)
		}
		return kernel.Part(s)
	}))
	family.Function("try_validate_utf8(str)", "str, or NULL if it is not valid UTF-8.", coerce.Try("validate_utf8"), nil)
}

func toBase64(r *kernel.Row, data string) vector.View {
	const bytesPerLine = 57
	out := r.Buffer
	for line := range slices.Chunk(kernel.AsBytes(data), bytesPerLine) {
		if len(out) > 0 {
			out = append(out, "\r\n"...)
		}
		out = base64.StdEncoding.AppendEncode(out, line)
	}
	return r.Bytes(out)
}

func notBinary(r *kernel.Row, s, format string) {
	r.Fail("CONVERSION_INVALID_INPUT", "'%s' is not valid %s. Use try_to_binary to get NULL instead.", s, format)
}

// fromBase64 skips characters outside the alphabet or, if strict, only white space.
func fromBase64(strict bool) kernel.Compiler {
	return kernel.UnaryRow(func(r *kernel.Row, s string) vector.View {
		kept := r.Buffer
		for _, c := range kernel.AsBytes(s) {
			if c|0x20-'a' < 26 || c-'0' <= 9 || c == '+' || c == '/' || c == '=' || strict && c != ' ' && (c < '\t' || c > '\r') {
				kept = append(kept, c)
			}
		}
		encoding := base64.RawStdEncoding
		if bytes.HasSuffix(kept, []byte("=")) {
			encoding = base64.StdEncoding
		}
		r.Buffer = kept[:0]
		out, err := encoding.AppendDecode(r.Arena.AllocPacked(len(kept))[:0], kept)
		if err != nil {
			notBinary(r, s, "Base64")
		}
		return vector.ViewOf(out)
	})
}

func bindToBinary(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	format, err := coerce.Constant(b, args[1], "the format")
	if err != nil {
		return nil, err
	}
	switch name := strings.ToLower(format.Value.Text); {
	case name == "hex" || name == "base64":
		return declare.As(b, "binary_from_"+name).Result(types.Binary, args[0]), nil
	case name == "utf-8" || name == "utf8":
		return b.Cast(args[0], types.Binary)
	case format.Value.Null || b.Mode == expr.Try:
		return expr.Null(types.Binary), nil
	}
	return nil, b.Mismatch("the format must be 'hex', 'base64' or 'utf-8', not '%s'", format.Value.Text)
}

func bindDecode(b expr.Binder, args []*expr.Expr) (*expr.Expr, error) {
	if len(args) == 2 {
		return coerce.Returns(types.String, coerce.Binary, coerce.String)(b, args)
	}
	branches := slices.Clone(args[1:])
	if len(branches)%2 == 0 {
		branches = append(branches, expr.Null(types.String))
	}
	for i := 0; i+1 < len(branches); i += 2 {
		var err error
		if branches[i], err = b.Call(expr.NullSafeEq, args[0], branches[i]); err != nil {
			return nil, err
		}
	}
	return b.Call(expr.Case, branches...)
}

// charset is an encoding in units of width bytes; UTF-8 if width is 0.
type charset struct {
	width int
	// last is the greatest character that a unit holds.
	last         rune
	littleEndian bool
	// readsMark and writesMark are about a byte order mark.
	readsMark, writesMark bool
}

var charsets = map[string]charset{
	"utf-8": {}, "us-ascii": {width: 1, last: unicode.MaxASCII}, "iso-8859-1": {width: 1, last: unicode.MaxLatin1},
	"utf-16":   {width: 2, last: 0xFFFF, readsMark: true, writesMark: true},
	"utf-16be": {width: 2, last: 0xFFFF}, "utf-16le": {width: 2, last: 0xFFFF, littleEndian: true},
	"utf-32": {width: 4, last: unicode.MaxRune, readsMark: true},
}

const byteOrderMark = 0xFEFF

func recoding(recode func(c charset, dst []byte, s string) ([]byte, bool)) kernel.Compiler {
	return kernel.Stateful(func() kernel.Compiler {
		named := kernel.Memo[charset]{Make: func(name string) (charset, error) {
			if c, ok := charsets[strings.ToLower(name)]; ok {
				return c, nil
			}
			return charset{}, sqlerr.New("INVALID_PARAMETER_VALUE", "There is no character set '%s'. Use one of %s.", name, strings.Join(slices.Sorted(maps.Keys(charsets)), ", "))
		}}
		return kernel.BinaryRow(func(r *kernel.Row, s, name string) vector.View {
			c, known := named.Get(r, name)
			out, ok := recode(c, r.Buffer, s)
			if known && !ok {
				r.Fail("MALFORMED_CHARACTER_CODING", "`%s` met a character or bytes that %s does not have.", r.Call.Name, name)
			}
			return r.Bytes(out)
		})
	})
}

// shift returns the place in a unit of its i-th byte.
func (c charset) shift(i int) int {
	if c.littleEndian {
		return 8 * i
	}
	return 8 * (c.width - 1 - i)
}

func (c charset) appendUnit(dst []byte, unit rune) []byte {
	for i := range c.width {
		dst = append(dst, byte(unit>>c.shift(i)))
	}
	return dst
}

func (c charset) unit(s string) (unit rune) {
	for i := range c.width {
		unit |= rune(s[i]) << c.shift(i)
	}
	return unit
}

func (c charset) encode(dst []byte, s string) ([]byte, bool) {
	if s = makeValid(s); c.width == 0 {
		return append(dst, s...), true
	}
	if c.writesMark && s != "" {
		dst = c.appendUnit(dst, byteOrderMark)
	}
	for _, char := range s {
		if char > c.last && c.width == 2 {
			high, low := utf16.EncodeRune(char)
			dst, char = c.appendUnit(dst, high), low
		}
		if dst = c.appendUnit(dst, char); char > c.last {
			return dst, false
		}
	}
	return dst, true
}

func (c charset) decode(dst []byte, s string) ([]byte, bool) {
	if c.width == 0 {
		return append(dst, s...), utf8.ValidString(s)
	}
	if c.readsMark && len(s) >= c.width {
		if c.littleEndian = (charset{width: c.width, littleEndian: true}).unit(s) == byteOrderMark; c.unit(s) == byteOrderMark {
			s = s[c.width:]
		}
	}
	for ; len(s) >= c.width; s = s[c.width:] {
		char := c.unit(s)
		if c.width == 2 && utf16.IsSurrogate(char) && len(s) >= 4 {
			s = s[2:]
			if char = utf16.DecodeRune(char, c.unit(s)); char == utf8.RuneError {
				return dst, false
			}
		} else if char > c.last || !utf8.ValidRune(char) {
			return dst, false
		}
		dst = utf8.AppendRune(dst, char)
	}
	return dst, s == ""
}

// makeValid replaces each longest start of a character that goes wrong, as Java does.
func makeValid(s string) string {
	if utf8.ValidString(s) {
		return s
	}
	var out []byte
	for s != "" {
		c, size := utf8.DecodeRuneInString(s)
		for c == utf8.RuneError && size < len(s) && !utf8.FullRuneInString(s[:size+1]) {
			size++
		}
		out, s = utf8.AppendRune(out, c), s[size:]
	}
	return string(out)
}
