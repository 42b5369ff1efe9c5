package text

import (
	"encoding/binary"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"github.com/spillway-sql/spillway/expr/coerce"
	"github.com/spillway-sql/spillway/expr/functions/internal/declare"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

func init() {
	ofString := coerce.Returns(types.String, coerce.String)
	family.Function("upper(str)", "str in upper case.", ofString, changeCase('a', cases.Upper), declare.Safe, declare.Alias("ucase"))
	family.Function("lower(str)", "str in lower case.", ofString, changeCase('A', cases.Lower), declare.Safe, declare.Alias("lcase"))
	family.Function("initcap(str)", "str in lower case, with a capital at its start and after each space.", ofString, kernel.Stateful(initcap), declare.Safe)
}

// flipLetters changes the case of those of eight ASCII bytes that are among the 26 letters from first.
func flipLetters(word uint64, first byte) uint64 {
	const ones = 0x0101010101010101
	fromFirst, pastLast := word+ones*uint64(0x80-first), word+ones*uint64(0x80-first-26)
	return word ^ fromFirst&^pastLast&highBits>>2
}

func changeCase(first byte, newCaser func(language.Tag, ...cases.Option) cases.Caser) kernel.Compiler {
	return kernel.Stateful(func() kernel.Compiler {
		caser := newCaser(language.Und)
		return mapViews(types.String, func(a *vector.Arena, out, views []vector.View) {
			for i, v := range views {
				if isShortASCII(v) {
					out[i] = vector.View{Head: uint64(v.Len()) | flipLetters(v.Head>>32, first)<<32, Tail: flipLetters(v.Tail, first)}
				} else if s := views[i].Text(); isASCII(s) {
					out[i] = vector.ViewOf(flipAll(a.AllocPacked(len(s)), views[i].Bytes(), first))
				} else {
					out[i] = vector.NewView(a, caser.String(s))
				}
			}
		})
	})
}

// flipAll converts at least eight bytes; the last word may overlap the one before.
func flipAll(dst, src []byte, first byte) []byte {
	for at := 0; at < len(src); at += 8 {
		at := min(at, len(src)-8)
		binary.LittleEndian.PutUint64(dst[at:], flipLetters(binary.LittleEndian.Uint64(src[at:]), first))
	}
	return dst
}

func initcap() kernel.Compiler {
	lower, title := cases.Lower(language.Und), cases.Title(language.Und)
	return kernel.UnaryRow(func(r *kernel.Row, s string) vector.View {
		out := r.Buffer
		for word := range strings.SplitAfterSeq(lower.String(s), " ") {
			switch {
			case word == "":
			case word[0] < utf8.RuneSelf:
				out = append(append(out, byte(unicode.ToUpper(rune(word[0])))), word[1:]...)
			default:
				out = append(append(out, title.String(word[:charSize(word)])...), word[charSize(word):]...)
			}
		}
		return r.Bytes(out)
	})
}
