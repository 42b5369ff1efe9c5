package text_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/functions/cast"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/storage/csv"
	"github.com/spillway-sql/spillway/storage/json"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/storage/text"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// table is a way to read files. Without options and columns, it is that of a path.
type table struct {
	json      bool
	options   map[string]string
	columns   []types.Field
	partBytes int64
	// notices, if not nil, gets those of the files.
	notices *[]string
}

func (tb table) format() (source.Format, error) {
	d := source.Declaration{Options: tb.options, Columns: tb.columns}
	if tb.options == nil && tb.columns == nil {
		d.Options = map[string]string{source.DetectOption: "true"}
	}
	if tb.json {
		return json.Format{Table: text.Table{PartBytes: tb.partBytes}}.Configure(d)
	}
	return csv.Format{Table: text.Table{PartBytes: tb.partBytes}}.Configure(d)
}

func newBudget(t testing.TB) *memory.Budget {
	root := memory.NewRoot(64<<20, slog.New(slog.DiscardHandler))
	budget := root.Child("test", 0)
	t.Cleanup(func() { budget.Close(); root.Close() })
	return budget
}

// read returns the columns and then the rows of files, or an error's text, a line for each.
func (tb table) read(t testing.TB, budget *memory.Budget, contents ...string) string {
	lines, err := tb.scan(t, budget, contents)
	if err != nil {
		_, message, _ := strings.Cut(err.Error(), "/file")
		return "error: file" + message
	}
	return strings.Join(lines, "\n")
}

func (tb table) scan(t testing.TB, parent *memory.Budget, contents []string) (lines []string, err error) {
	format, err := tb.format()
	if err != nil {
		t.Fatal(err)
	}
	budget, folder, columns := parent.Child("scan", 0), t.TempDir(), tb.columns
	defer budget.Close()
	var files []source.Surveyed
	for i, content := range contents {
		path := filepath.Join(folder, fmt.Sprint("file", i))
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		version, _ := source.Stat(path)
		file, err := format.Describe(version)
		if err != nil {
			return nil, err
		}
		files = append(files, file.(source.Surveyed))
	}
	var notices []string
	if columns == nil {
		if columns, notices, err = format.(source.Inferrer).Infer(files); err != nil {
			return nil, err
		}
	}
	if tb.notices != nil {
		for _, file := range files {
			*tb.notices = append(*tb.notices, file.Notices()...)
		}
		*tb.notices = append(*tb.notices, notices...)
	}
	lines = []string{types.Struct(columns...).String()}
	a, reader := vector.NewArena(budget), format.NewReader(budget)
	defer reader.Close()
	for _, surveyed := range files {
		file := surveyed.As(columns)
		all := make([]int, min(len(columns), len(file.Columns())))
		for k := range all {
			all[k] = k
		}
		for part := range file.Parts() {
			if err := reader.Start(file, part, all); err != nil {
				return nil, err
			}
			for {
				n, err := reader.Next(1000)
				if err != nil {
					return nil, err
				} else if n == 0 {
					break
				}
				rows := vector.New(a, types.Struct(file.Columns()[:len(all)]...), n)
				for k := range all {
					v, err := reader.Read(a, k, nil, false)
					if err != nil {
						return nil, err
					}
					rows.Children = append(rows.Children, v)
				}
				lines = append(lines, show(t, a, rows)...)
			}
		}
	}
	return lines, nil
}

func show(t testing.TB, a *vector.Arena, rows *vector.Vector) (lines []string) {
	env := &expr.Env{Budget: a.Budget()}
	env.Settings.TimeZone = "UTC"
	shown, err := cast.Strings(env, a, rows)
	if err != nil {
		t.Fatal(err)
	}
	for i := range rows.Len {
		lines = append(lines, shown.Value(i).Text)
	}
	return lines
}

func zipped(s string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(s))
	_ = w.Close()
	return out.String()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "struct<id:int,name:string,x:double>\n{1, Zoë, 1.5}\n{2, Bo, null}"
	const plain = "id,name,x\n1,Zoë,1.5\n2,Bo,\n"
	budget := newBudget(t)
	for _, content := range []string{
		plain, "\ufeff" + plain, zipped(plain), "Report,,\n\n" + plain, "Report\n" + plain, plain + "\n  \n",
		strings.ReplaceAll(plain, "\n", "\r\n"), strings.ReplaceAll(plain, "\n", "\r"), strings.ReplaceAll(plain, "\n", ",\n"),
		strings.ReplaceAll(plain, ",", "\t"), strings.ReplaceAll(plain, ",", ", "), "sep=;\nid;name;x\n1;Zoë;1,5\n2;Bo;",
		`"id","name","x"` + "\n" + `"1","Zoë","1.5"` + "\n" + `"2","Bo",""`,
	} {
		if got := (table{}).read(t, budget, content); got != clean {
			t.Errorf("%q gives\n%s", content, got)
		}
	}
}

func TestReading(t *testing.T) {
	declared := []types.Field{{Name: "a", Type: types.Int}, {Name: "b", Type: types.String}}
	mode := func(name string) map[string]string { return map[string]string{"mode": name} }
	budget := newBudget(t)
	for _, c := range []struct {
		table
		content, want string
	}{
		{table{}, "zip,n\n00123,1\n45678,2", "struct<zip:string,n:int>\n{00123, 1}\n{45678, 2}"},
		{table{}, "Ann,Oslo\nBo,Rome", "struct<_c0:string,_c1:string>\n{Ann, Oslo}\n{Bo, Rome}"},
		{table{}, "\xff\xfen\x00\n\x007\x00", "struct<n:int>\n{7}"},
		{table{}, "d,t,b\n2024-02-29,2024-01-02T03:04:05.25Z,TRUE", "struct<d:date,t:timestamp,b:boolean>\n{2024-02-29, 2024-01-02 03:04:05.25, true}"},
		{table{}, "d,n\n2024-02-28,1\n2024-02-30,-3000000000", "struct<d:string,n:bigint>\n{2024-02-28, 1}\n{2024-02-30, -3000000000}"},
		{table{}, "n,s\n1,\"a\\\"b\"\n2,\"\"\n3,", "struct<n:int,s:string>\n{1, a\"b}\n{2, }\n{3, null}"},
		{table{}, `n,s` + "\n" + `1,"a\",b"`, "struct<n:int,s:string>\n{1, a\",b}"},
		{table{}, "a,b\n1,2\n3\n4,5\n", `error: file0, line 3: the row has 1 fields separated by ",", where 2 are expected.`},
		{table{}, "a,b\n1,2\n3,\"x\n", "error: file0, line 3: the quote that opens here is never closed."},
		{table{}, "a,b\n1,2\n3,\xe9\n", "error: file0, line 3: the text is not UTF-8; save the file as UTF-8, or set the option encoding, such as to 'windows-1252'."},
		{table{}, zipped("a,b\n1,2\n")[:25], "error: file0: it is cut short."},
		{table{columns: declared}, "a,b\n1\n2,\"\"", "struct<a:int,b:string>\n{null, b}\n{1, null}\n{2, null}"},
		{table{columns: declared, options: mode("dropmalformed")}, "a,b\n1\n2,c", "struct<a:int,b:string>\n{2, c}"},
		{table{columns: declared, options: mode("failfast")}, "1,b\n2.5,c", "error: file0, line 2: in the column `a`, \"2.5\" cannot be read as INT."},
		{table{columns: declared, options: map[string]string{"sep": "::", "nullvalue": "NA", "header": "true", "encoding": "latin1"}}, "x::y\nNA::\xe9:", "struct<a:int,b:string>\n{null, é:}"},
		{table{json: true}, `[{"a":1,"b":{"c":[1,2.5]}},{"a":1e2,"d":""}]`, "struct<a:double,b:struct<c:array<double>>,d:string>\n{1.0, {[1.0, 2.5]}, null}\n{100.0, null, }"},
		{table{json: true}, "{\"a\":1}\n{\"a\":\"x\\n\"}", "struct<a:string>\n{1}\n{x\n}"},
		{table{json: true}, `[{"a":1},{"a":2}`, "error: file0: the brackets around its rows do not match; it may be cut short."},
		{table{json: true}, "{\"a\":1}\n{\"a\":", "error: file0, line 2: the object that starts here is cut short."},
		{table{json: true, columns: append(declared[:1:1], types.Field{Name: "_corrupt_record", Type: types.String})}, "{\"a\":1\n{\"a\":\"2\"}\n{\"a\":3}",
			"struct<a:int,_corrupt_record:string>\n{null, {\"a\":1}\n{null, {\"a\":\"2\"}}\n{3, null}"},
	} {
		if got := c.read(t, budget, c.content); got != c.want {
			t.Errorf("%q gives\n%s\nand not\n%s", c.content, got, c.want)
		}
	}
}

func TestEverySplitOffsetGivesTheSerialResult(t *testing.T) {
	budget := newBudget(t)
	for content, isJSON := range map[string]bool{
		"n,s\r\n1,\"a\n2,b\n3,\"\"c\"\"\"\r\n\r\n4,5\" pipe\n5,\"\n\"\n6.5,\",\"": false,
		"[{\"a\":[{\"b\":1},\n{\"b\":2}]},\n{\"c\":\"},{\"}, {\"a\":[]}\n]\n":     true,
	} {
		want := table{json: isJSON}.read(t, budget, content)
		if strings.HasPrefix(want, "error") {
			t.Fatal(want)
		}
		for size := range int64(len(content)) {
			if got := (table{json: isJSON, partBytes: size + 1}).read(t, budget, content); got != want {
				t.Errorf("parts of %d bytes give\n%s\nand not\n%s", size+1, got, want)
			}
		}
	}
}

func TestALateFractionWidensTheColumn(t *testing.T) {
	got := table{partBytes: 10000}.read(t, newBudget(t), "n\n"+strings.Repeat("1234567890\n", 30000)+"2.6\n")
	if !strings.HasPrefix(got, "struct<n:double>") || !strings.HasSuffix(got, "{2.6}") || strings.Count(got, "\n") != 30001 {
		t.Errorf("got %.30s … %s", got, got[len(got)-20:])
	}
}

func TestAKeyInTheLastRowOfTheLastFileIsAColumn(t *testing.T) {
	rows := strings.Repeat("{\"a\":1}\n", 40000)
	got := table{json: true}.read(t, newBudget(t), rows, rows+`{"a":2,"late":true}`)
	if !strings.HasPrefix(got, "struct<a:bigint,late:boolean>") || !strings.HasSuffix(got, "{2, true}") {
		t.Errorf("got %.40s … %s", got, got[len(got)-20:])
	}
}

func TestTypesAndHeadersHoldAcrossFiles(t *testing.T) {
	const want = "struct<a:string,b:double>\n{1, 2.0}\n{007, 0.5}"
	if got := (table{}).read(t, newBudget(t), "a,b\n1,2", "a,b\n", "", "a,b\n007,0.5"); got != want {
		t.Error(got)
	}
}

func TestWrittenFilesReadBackEqual(t *testing.T) {
	budget := newBudget(t)
	a := vector.NewArena(budget)
	columns := []types.Field{{Name: "s", Type: types.String}, {Name: "t", Type: types.Timestamp}}
	texts := []vector.Value{{Text: ""}, {Null: true}, {Text: " a,\"b\"\\\n"}, {Text: " c\\ "}}
	rows := vector.New(a, types.Struct(columns...), len(texts))
	rows.Children = []*vector.Vector{vector.FromValues(a, types.String, texts), vector.FromValues(a, types.Timestamp, []vector.Value{{Int: 1}, {Int: -1}, {Null: true}, {Int: 1e15}})}
	want := rows.Type.String() + "\n" + strings.Join(show(t, a, rows), "\n")
	for _, isJSON := range []bool{false, true} {
		for _, compression := range []string{"none", "gzip", "zstd"} {
			tb := table{json: isJSON, columns: columns, options: map[string]string{"compression": compression, "header": "true", "nullvalue": "NULL"}}
			format, _ := tb.format()
			var out bytes.Buffer
			w, err := format.NewWriter(budget, 1<<20, &out)
			if err != nil || w.Write(a, &vector.Batch{Columns: rows.Children, Len: rows.Len}) != nil || w.Finish(a) != nil {
				t.Fatal("writing failed", err)
			}
			if got := tb.read(t, budget, out.String()); got != want {
				t.Errorf("%q gives\n%s", out.String(), got)
			}
		}
	}
}

// fuzz checks that any bytes give rows or an error, and the same wherever they are split.
func fuzz(f *testing.F, isJSON bool, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed, uint8(3))
	}
	budget := newBudget(f)
	f.Fuzz(func(t *testing.T, content string, size uint8) {
		for _, columns := range [][]types.Field{nil, {{Name: "a", Type: types.Int}, {Name: "b", Type: types.Timestamp}}} {
			want, got := table{json: isJSON, columns: columns}.read(t, budget, content), table{json: isJSON, columns: columns, partBytes: int64(size)}.read(t, budget, content)
			if got != want && (!strings.HasPrefix(got, "error") || !strings.HasPrefix(want, "error")) {
				t.Errorf("parts of %d bytes give\n%s\nand not\n%s", size, got, want)
			}
		}
	})
}

func FuzzCSV(f *testing.F) {
	fuzz(f, false, "a,b\n1,\"x\"\"\ny\"\r\n-2.5,2024-01-02 03:04:05\n", "a; b\n1,5; \"\\\"\"")
}

func FuzzJSON(f *testing.F) {
	fuzz(f, true, "{\"a\":1,\"b\":[null,{\"c\":\"\\u00e9\"}]}\n{\"a\":-2.5e1}", `[{"a":true},{'b':"2024-01-02"}]`)
}

func TestAFileThatIsGoneFailsItsReader(t *testing.T) {
	path := filepath.Join(t.TempDir(), "gone.csv")
	format, err := table{}.format()
	if err := errors.Join(err, os.WriteFile(path, []byte("a\n1\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	version, _ := source.Stat(path)
	file, err := format.Describe(version)
	if err := errors.Join(err, os.Remove(path)); err != nil {
		t.Fatal(err)
	}
	reader := format.NewReader(newBudget(t))
	defer reader.Close()
	if err := reader.Start(file.(source.Surveyed).As([]types.Field{{Name: "a", Type: types.Int}}), 0, []int{0}); err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v, want an error that names the file", err)
	}
}
