package scan

import (
	"errors"
	"sync"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/operators"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/storage"
	"github.com/spillway-sql/spillway/storage/cache"
	"github.com/spillway-sql/spillway/storage/source"
	"github.com/spillway-sql/spillway/vector"
)

const (
	// unpinnedBytes is the most of the cache that a driver holds on to as part of its working room.
	unpinnedBytes = 16 << 20
	// encodingBytes is the least room in which rows are encoded well.
	encodingBytes = 16 << 20
)

// shareOf returns which of so many cached parts with one version are op's to read. before counts the table's parts before them.
func shareOf(op *operators.Context, node *plan.Scan) func(version uint64, before, parts int) []bool {
	placement := cache.NewPlacement(op.Homes)
	return func(version uint64, before, parts int) (mine []bool) {
		if placement == nil || node.Whole {
			return inTurns(op, node, before, parts)
		}
		for _, task := range placement.Tasks(version, parts) {
			mine = append(mine, task == op.Env.Partition)
		}
		return mine
	}
}

// workingBytes returns the size up to which a part of the cache takes the place of a reader's buffers.
func workingBytes(op *operators.Context) int64 {
	return min(unpinnedBytes, op.Budget.Limit()/bufferShare/int64(op.Threads))
}

// holdable returns the size of the largest part that op could read now.
func holdable(op *operators.Context) int64 { return max(workingBytes(op), op.Budget.PinRoom()) }

// hold runs read and releases the part, which cannot be evicted meanwhile. If the query
// cannot afford that, or if part is nil, it does not run read, and reports false.
func hold(op *operators.Context, part *cache.Part, read func() error) (held bool, err error) {
	if part == nil {
		return false, nil
	}
	defer part.Release()
	if part.Bytes > workingBytes(op) {
		pin := op.Budget.Child("cached part", 0)
		defer pin.Close()
		if !pin.Pin(part.Bytes) {
			return false, nil
		}
	}
	return true, read()
}

// scanSegment is scan for a segment of the cache.
func (s *scanner) scanSegment(d *operators.Driver, segment *cache.Segment, emit operators.Emit) (ruledOut bool, err error) {
	if s.segments.Start(segment); rulesOut(s.terms, &s.segments) {
		return true, nil
	}
	return s.scan(d, &s.segments, &s.segments, emit)
}

// staging runs write, which stages rows for a builder. Running out of memory there only means that they are not kept.
func staging(builder *cache.Builder, write func() error) (err error) {
	var exhausted error
	func() {
		defer memory.Recover(&exhausted)
		err = write()
	}()
	if exhausted != nil {
		builder.TooLarge()
		return cache.ErrNoRoom
	}
	return err
}

// cachedFiles gives a scan the parts of its files from the cache, and puts them there if it can.
type cachedFiles struct {
	op   *operators.Context
	node *plan.Scan
	scan *cache.Scan
	// keys has an entry for each part of the table.
	keys []cache.Key
	// filling is set up at the first miss.
	filling func() (*filling, error)
}

// filling is what reading whole parts needs.
type filling struct {
	// parts have all the table's columns.
	parts []storage.Part
	// turns has a place for each driver whose buffers fit at one time.
	turns chan struct{}
}

// openCachedFiles also returns which of all the table's parts are op's to read.
func openCachedFiles(op *operators.Context, node *plan.Scan, all []storage.Part) (c *cachedFiles, mine []bool) {
	c, share := &cachedFiles{op: op, node: node, scan: op.Cache.Open(node.Table)}, shareOf(op, node)
	for len(c.keys) < len(all) {
		file, parts := all[len(c.keys)].File()
		version := cache.FileVersion(node.Table, file)
		mine = append(mine, share(version, len(c.keys), parts)...)
		for part := range parts {
			c.keys = append(c.keys, cache.Key{Version: version, Part: part})
		}
	}
	c.filling = sync.OnceValues(func() (*filling, error) {
		columns := node.Table.Ordinals()
		parts, err := storage.PartsAt(source.NewPace(op.Ctx, op.Budget, op.Threads), node.Table, columns)
		affordable := op.Budget.Limit() / bufferShare / int64(len(columns)*columnBuffers+encodingBytes)
		return &filling{parts, make(chan struct{}, max(1, min(int64(op.Threads), affordable)))}, err
	})
	return c, mine
}

// read scans part i of the table, and reports false if that is left to the caller.
func (c *cachedFiles) read(d *operators.Driver, s *scanner, i int, emit operators.Emit) (done, ruledOut bool, err error) {
	part := c.scan.Get(c.keys[i])
	if part == nil && !c.op.Visiting {
		if part, err = c.fill(i); err != nil && !errors.Is(err, cache.ErrNoRoom) {
			return false, false, err
		}
	}
	done, err = hold(c.op, part, func() error {
		ruledOut = true
		for _, segment := range part.Segments {
			skipped, err := s.scanSegment(d, segment, emit)
			if ruledOut = ruledOut && skipped; err != nil {
				return err
			}
		}
		return nil
	})
	return done, ruledOut, err
}

// fill returns part i once it is in the cache, or nil.
func (c *cachedFiles) fill(i int) (*cache.Part, error) {
	f, err := c.filling()
	if err != nil {
		return nil, err
	}
	f.turns <- struct{}{}
	defer func() { <-f.turns }()
	builder := c.scan.Build(c.keys[i], f.parts[i].Rows(), holdable(c.op))
	if builder == nil {
		return nil, nil
	}
	defer builder.Abandon()
	budget := c.op.Budget.Child("caching", c.op.Budget.Limit()/bufferShare/int64(cap(f.turns)))
	defer budget.Close()
	if err := staging(builder, func() error { return c.copyPart(budget, f.parts[i], builder.NewWriter(budget)) }); err != nil {
		return nil, err
	}
	return builder.Finish(), nil
}

func (c *cachedFiles) copyPart(budget *memory.Budget, part storage.Part, to *cache.Writer) error {
	reader, err := storage.NewReader(budget, c.node.Table)
	if err != nil {
		return err
	}
	defer reader.Close()
	if err := reader.Start(part); err != nil {
		return err
	}
	a, rows := vector.NewArena(budget), &vector.Batch{Columns: make([]*vector.Vector, len(c.node.Table.Columns))}
	for ; c.op.Cancelled() == nil; a.Rewind(vector.Mark{}) {
		if rows.Len, err = reader.Next(vector.BatchRows); err != nil {
			return err
		} else if rows.Len == 0 {
			c.op.Notify(reader.Notices())
			return to.Flush()
		}
		for column := range rows.Columns {
			if rows.Columns[column], err = reader.Read(a, column, nil, false); err != nil {
				return err
			}
		}
		if err := to.Write(a, rows); err != nil {
			return err
		}
	}
	return c.op.Cancelled()
}
