package math

import (
	"encoding/hex"
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

func init() {
	family.Function("bin(x)", "The binary digits of x as an unsigned BIGINT.", coerce.Returns(types.String, coerce.BigInt), unsignedDigits(2), declare.Safe)
	family.Function("hex(x)", "The hexadecimal digits of a number, a string or a binary value.",
		coerce.Returns(types.String, coerce.OneOf(coerce.BigInt, coerce.Binary, coerce.String)),
		kernel.ByPhysical(map[types.Physical]kernel.Compiler{
			types.Int64: unsignedDigits(16),
			types.Views: kernel.UnaryRow(func(r *kernel.Row, s string) vector.View {
				return r.Bytes(upper(hex.AppendEncode(r.Buffer, kernel.AsBytes(s))))
			}),
		}), declare.Safe)
	family.Function("unhex(digits)", "The bytes that hexadecimal digits spell; NULL for any other character.",
		coerce.Then(coerce.Try("to_binary"), coerce.String), nil)
	family.Function("conv(digits, from, to)", "A 64-bit number's digits in base from, rewritten in base to: unsigned, or signed if to is negative.",
		coerce.Returns(types.String, coerce.String, coerce.Int), kernel.TernaryRow(convertBase), declare.SafeUnlessANSI)
}

func upper(digits []byte) []byte {
	for i, c := range digits {
		if c >= 'a' {
			digits[i] = c - 'a' + 'A'
		}
	}
	return digits
}

func unsignedDigits(base int) kernel.Compiler {
	return kernel.UnaryRow(func(r *kernel.Row, x int64) vector.View {
		return r.Bytes(upper(strconv.AppendUint(r.Buffer, uint64(x), base)))
	})
}

func convertBase(r *kernel.Row, text string, from, to int32) vector.View {
	const maxBase = 36
	text = strings.Trim(text, " ")
	base := max(to, -to)
	if text == "" || min(from, base) < 2 || max(from, base) > maxBase {
		r.Null()
		return vector.View{}
	}
	digits, negative := strings.CutPrefix(text, "-")
	// The number ends at the first character that is not a digit.
	if end := strings.IndexFunc(digits, func(c rune) bool {
		return (c < '0' || c > '9' || c-'0' >= from) && (c|' ' < 'a' || c|' '-'a'+10 >= from)
	}); end >= 0 {
		digits = digits[:end]
	}
	value, err := strconv.ParseUint(digits, int(from), 64)
	if errors.Is(err, strconv.ErrRange) && r.Call.Mode != expr.Legacy {
		r.Invalid("ARITHMETIC_OVERFLOW", "The number '%.100s' does not fit in 64 bits.", text)
	}
	switch topBit := int64(value) < 0; {
	case to > 0 && negative && topBit:
		value = math.MaxUint64
	case to > 0 && negative:
		value = -value
	case to < 0 && topBit:
		value, negative = -value, true
	}
	out := r.Buffer
	if to < 0 && negative {
		out = append(out, '-')
	}
	return r.Bytes(upper(strconv.AppendUint(out, value, int(base))))
}
