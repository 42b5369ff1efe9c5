package format

import (
	"context"
	"fmt"
	"runtime"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/bitutil"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"golang.org/x/sync/errgroup"

	"github.com/spillway-sql/spillway"
	"github.com/spillway-sql/spillway/expr/calendar"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/vector/decimal"
)

// maxFormatters bounds the batches in flight. One file takes no more than so many threads make.
const maxFormatters = 8

// layout says how a format makes a line of a row. Its functions are called concurrently.
type layout struct {
	// header waits for the first row, so that a query which fails at once prints nothing.
	header []byte
	// leads go before each cell, and end after the last.
	leads     []string
	end, null string
	// quote goes around dates, and doubles that are not finite.
	quote string
	// escaper returns what writes the strings of column c in one batch, or nil if they stand as they are.
	escaper func(c int, texts *array.String) func(dst []byte, text string) []byte
}

// printLines formats batches on several threads, and writes them in order.
func (p *Printer) printLines(result *spillway.Result, l layout) error {
	if len(result.Columns()) == 0 {
		for result.Next() {
		}
		return nil
	}
	threads := min(runtime.GOMAXPROCS(0), maxFormatters)
	// A formatter waits in idle, or has its place in queue while it works.
	idle, queue := make(chan *formatter, threads+1), make(chan *formatter, threads+1)
	for range cap(idle) {
		idle <- &formatter{layout: &l, done: make(chan error, 1)}
	}
	writer, broken := errgroup.WithContext(context.Background())
	writer.Go(func() error {
		for f := range queue {
			if err := <-f.done; err != nil {
				return err
			}
			if err := p.write(l.header, f.lines); err != nil {
				return err
			}
			l.header = nil
			idle <- f
		}
		return nil
	})
	for broken.Err() == nil && result.Next() {
		select {
		case f := <-idle:
			batch := result.RecordBatch()
			go func() { f.done <- f.format(batch.Columns()) }()
			queue <- f
		case <-broken.Done():
		}
	}
	close(queue)
	if err := writer.Wait(); err != nil || result.Err() != nil {
		return err
	}
	return p.write(l.header)
}

type cellKind uint8

const (
	textCell cellKind = iota
	integerCell
	decimalCell
	dateCell
	doubleCell
)

// column is a batch's column, unpacked for the loop over rows.
type column struct {
	kind cellKind
	lead string
	// valid is nil if there are no NULLs, and starts at the bit firstValid.
	valid      []byte
	firstValid int
	integers   []int64
	// widened holds the integers of a narrower type.
	widened  []int64
	decimals []decimal128.Num
	scale    int
	days     []int32
	doubles  []float64
	texts    *array.String
	escape   func(dst []byte, text string) []byte
}

// formatter turns one batch at a time into lines.
type formatter struct {
	*layout
	columns []column
	lines   []byte
	dates   *dateCache
	done    chan error
}

func (f *formatter) format(batch []arrow.Array) error {
	if f.columns == nil {
		f.columns, f.dates = make([]column, len(batch)), new(dateCache)
	}
	for c, cells := range batch {
		if err := f.load(c, cells); err != nil {
			return err
		}
	}
	lines := f.lines[:0]
	for i := range batch[0].Len() {
		for k := range f.columns {
			c := &f.columns[k]
			if len(c.lead) == 1 {
				lines = append(lines, c.lead[0])
			} else {
				lines = append(lines, c.lead...)
			}
			switch {
			case c.valid != nil && bitutil.BitIsNotSet(c.valid, c.firstValid+i):
				lines = append(lines, f.null...)
			case c.kind == integerCell:
				lines = decimal.AppendInt(lines, c.integers[i])
			case c.kind == decimalCell:
				lines = decimal.Append(lines, decimal.Int128{Lo: c.decimals[i].LowBits(), Hi: c.decimals[i].HighBits()}, c.scale)
			case c.kind == dateCell:
				lines = f.dates.append(lines, c.days[i], f.quote)
			case c.kind == doubleCell:
				lines = f.appendDouble(lines, c.doubles[i])
			case c.escape != nil:
				lines = c.escape(lines, c.texts.Value(i))
			default:
				lines = append(lines, c.texts.Value(i)...)
			}
		}
		lines = append(lines, f.end...)
	}
	f.lines = lines
	return nil
}

func (f *formatter) appendDouble(dst []byte, x float64) []byte {
	if x-x == 0 {
		return kernel.AppendFloat(dst, x)
	}
	return append(kernel.AppendFloat(append(dst, f.quote...), x), f.quote...)
}

// load takes a column in the encoding coordinator.Compact.
func (f *formatter) load(k int, cells arrow.Array) error {
	c := &f.columns[k]
	if *c = (column{kind: integerCell, lead: f.leads[k], widened: c.widened[:0]}); cells.NullN() > 0 {
		c.valid, c.firstValid = cells.NullBitmapBytes(), cells.Data().Offset()
	}
	switch cells := cells.(type) {
	case *array.Int8:
		widen(c, cells.Values())
	case *array.Int16:
		widen(c, cells.Values())
	case *array.Int32:
		widen(c, cells.Values())
	case *array.Int64:
		c.integers = cells.Values()
	case *array.Decimal128:
		c.kind, c.scale = decimalCell, int(cells.DataType().(arrow.DecimalType).GetScale())
		c.decimals = cells.Values()
	case *array.Date32:
		c.kind, c.days = dateCell, arrow.GetValues[int32](cells.Data(), 1)
	case *array.Float64:
		c.kind, c.doubles = doubleCell, cells.Values()
	case *array.String:
		c.kind, c.texts, c.escape = textCell, cells, f.escaper(k, cells)
	default:
		return fmt.Errorf("a column came as %s, which cannot be printed", cells.DataType())
	}
	return nil
}

func widen[T int8 | int16 | int32](c *column, values []T) {
	for _, x := range values {
		c.widened = append(c.widened, int64(x))
	}
	c.integers = c.widened
}

// dateCache keeps the text of recent dates, since a table has few different ones.
type dateCache [4096]struct {
	day    int32
	length int32
	text   [16]byte
}

func (cache *dateCache) append(dst []byte, day int32, quote string) []byte {
	entry := &cache[uint(day)%uint(len(cache))]
	if entry.day != day || entry.length == 0 {
		text := append(calendar.AppendDate(append(entry.text[:0], quote...), day), quote...)
		if len(text) > len(entry.text) {
			entry.length = 0
			return append(dst, text...)
		}
		entry.day, entry.length = day, int32(len(text))
	}
	// Copying a fixed size is a single move.
	dst = slices.Grow(dst, len(entry.text))
	*(*[16]byte)(dst[len(dst) : len(dst)+16]) = entry.text
	return dst[:len(dst)+int(entry.length)]
}
