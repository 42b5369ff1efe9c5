package answer

import (
	"strings"
	"testing"
)

func result(types string, rows ...string) Result {
	var r Result
	for name := range strings.FieldsSeq(types) {
		r.Columns = append(r.Columns, Column{Type: name})
	}
	for _, line := range rows {
		var row Row
		for cell := range strings.SplitSeq(line, "|") {
			if cell == "NULL" {
				row = append(row, nil)
			} else {
				row = append(row, &cell)
			}
		}
		r.Rows = append(r.Rows, row)
	}
	return r
}

func TestCompare(t *testing.T) {
	for _, c := range []struct {
		name      string
		got, want Result
		rules     Rules
		same      bool
	}{
		{"any order", result("int", "1", "2"), result("int", "2", "1"), Rules{}, true},
		{"fixed order", result("int", "1", "2"), result("int", "2", "1"), Rules{Ordered: true}, false},
		{"duplicates count", result("int", "1", "1", "2"), result("int", "1", "2", "2"), Rules{}, false},
		{"missing row", result("int"), result("int", "1"), Rules{}, false},
		{"types count", result("int", "1"), result("bigint", "1"), Rules{SameTypes: true}, false},
		{"NULL is not empty", result("string", "NULL"), result("string", ""), Rules{}, false},
		{"NULL is not zero", result("double", "NULL"), result("double", "0"), Rules{}, false},
		{"strings keep zeros", result("string", "1.0"), result("varchar", "1"), Rules{}, false},
		{"scales differ", result("decimal(9,2)", "10.00"), result("hugeint", "10"), Rules{}, true},
		{"decimals are exact", result("decimal(30,2)", "100000000000000000.01"), result("decimal(38,2)", "100000000000000000.02"), Rules{}, false},
		{"last place of a quotient", result("decimal(9,2)", "0.58"), result("double", "0.57"), Rules{}, true},
		{"wrong quotient", result("decimal(9,2)", "0.59"), result("double", "0.57"), Rules{}, false},
		{"order of adding", result("double", "1.0E10"), result("double", "10000000000.000002"), Rules{}, true},
		{"tiny numbers", result("double", "1.4E-9", "4.0E-12", "7.0E-10"), result("double", "4e-12", "7e-10", "1.4e-9"), Rules{}, true},
		{"special doubles", result("double", "NaN", "Infinity", "-0.0"), result("double", "0", "+Inf", "NaN"), Rules{}, true},
		{"opposite infinities", result("double", "Infinity"), result("double", "-Inf"), Rules{}, false},
		{"NaN is no number", result("double", "NaN"), result("double", "1"), Rules{}, false},
	} {
		if err := Compare(c.got, c.want, c.rules); (err == nil) != c.same {
			t.Errorf("%s: got difference %v, want same = %v", c.name, err, c.same)
		}
	}
}
