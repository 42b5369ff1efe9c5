package text_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/spillway-sql/spillway/storage/csv"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector/types"
)

func TestSpreadsheetLayouts(t *testing.T) {
	const header, rows = "id,name,x,n\n", "1,Ann,1234.5,12000\n2,Bo,9.25,5\n"
	const clean = "struct<id:int,name:string,x:double,n:int>\n{1, Ann, 1234.5, 12000}\n{2, Bo, 9.25, 5}"
	budget := newBudget(t)
	for _, c := range []struct{ content, want, notice string }{
		{header + rows, clean, ""},
		{header + "1,Ann,\"1,234.50\",\"12,000\"\n2,Bo,9.25,5\n", clean, ""},
		{"id;name;x;n\n1;Ann;1.234,50;12.000\n2;Bo;9,25;5\n", clean, ""},
		{"id;name;x;n\n1;Ann;1\u00a0234,50;12\u00a0000\n2;Bo;9,25;5\n", clean, ""},
		{header + "1,Ann,1234.5,12000\n,,,\n2,Bo,9.25,5\n,,,\r\n,,,", clean, "line 3: rows of only separators are left out as empty (3,"},
		{header + rows + "Total,,1243.75,12005\n\n", clean, "line 4: the last row is taken as a total"},
		{zipped(header + rows + ",Total,1243.75,12005"), clean, "line 4: the last row is taken as a total"},
		{header + ",,$,-\n" + rows, clean, "line 2: this row is taken as the units"},
		{"Who,,Values,\n" + header + rows, clean, "line 2: this is taken as the header"},
		{"t,v\ns,m/s\n1,2\n", "struct<t:int,v:int>\n{1, 2}", "line 2: this row is taken as the units"},

		{"firm,n\nEni,4\nBP,5\nTotal,7\n", "struct<firm:string,n:int>\n{Eni, 4}\n{BP, 5}\n{Total, 7}", "line 4: the last row may be a total"},
		{"id,n\n1,5\n2,\"12,000\"\n", "struct<id:int,n:string>\n{1, 5}\n{2, 12,000}", "line 3: the column `n` is read as text, since it is unclear"},
		{"x;n\n9,25;12.000\n", "struct<x:double,n:double>\n{9.25, 12.0}", "line 2: in the column `n`, \"12.000\" is read as a fraction"},
		{"id;x;y\n1;1.234,5;1.5\n", "struct<id:int,x:string,y:double>\n{1, 1.234,5, 1.5}", "line 2: the column `x` is read as text"},
		{"id,x\n1,$5\n", "struct<id:int,x:string>\n{1, $5}", "line 2: the column `x` is read as text because of \"$5\""},
		{"id,ip\n1,10.100.100.100\n2,10.0.0.1\n", "struct<id:int,ip:string>\n{1, 10.100.100.100}\n{2, 10.0.0.1}", ""},
		{"a,b\n,1\n", "struct<a:string,b:int>\n{null, 1}", ""},
	} {
		for _, partBytes := range []int64{0, 1, 7, 20} {
			var notices []string
			got := table{partBytes: partBytes, notices: &notices}.read(t, budget, c.content)
			if got != c.want || len(notices) != min(1, len(c.notice)) || !strings.Contains(strings.Join(notices, ""), c.notice) {
				t.Errorf("%q in parts of %d bytes gives\n%s\nand %q", c.content, partBytes, got, notices)
			}
		}
	}
}

func TestMalformedRowsThatPassAreNoticed(t *testing.T) {
	columns := []types.Field{{Name: "a", Type: types.Int}, {Name: "b", Type: types.Int}}
	for content, isJSON := range map[string]bool{"1,2\n3\n4\n": false, "{\"a\":1}\n{\"a\"\n{\"a\":2}": true} {
		var notices []string
		table{json: isJSON, columns: columns, notices: &notices}.read(t, newBudget(t), content)
		if len(notices) != 1 || !strings.Contains(notices[0], "file0, line 2: ") {
			t.Errorf("%q gives %q", content, notices)
		}
	}
}

func TestACancelledSurveyEnds(t *testing.T) {
	path, cause := t.TempDir()+"/t.csv", errors.New("enough")
	if err := os.WriteFile(path, []byte("a,b\n1,2\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithCancelCause(t.Context())
	cancel(cause)
	version, _ := source.Stat(path)
	format, _ := csv.Format{}.Configure(source.Declaration{Pace: source.Pace{Context: ctx, Threads: make(chan struct{}, 1)}})
	if _, err := format.Describe(version); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}
