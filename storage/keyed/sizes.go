package keyed

import (
	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/vector"
)

const (
	// fewDocuments is how many are too few to share out.
	fewDocuments = 4096
	// marksPerPart makes parts of some thousands of documents, and maxParts bounds the size of a plan.
	marksPerPart = 16
	maxParts     = 1024
)

// Everything is the ranges of a whole table.
func Everything() []catalog.KeyRange { return []catalog.KeyRange{{}} }

// count returns how many records of a kind the ranges have, or limit if that is less. A point is taken to have a document and no mark.
func (v *View) count(kind, collection string, ranges []catalog.KeyRange, limit int64) (n int64, err error) {
	err = v.read(func() (err error) {
		for i := 0; i < len(ranges) && n < limit && err == nil; i++ {
			if !ranges[i].IsPoint() {
				err = v.each(kind, collection, ranges[i], func(_, _ []byte) bool { n++; return n < limit })
			} else if kind == documentRecord {
				n++
			}
		}
		return err
	})
	return n, err
}

// HasFew reports whether the ranges hold too few documents to share out.
func (v *View) HasFew(collection string, ranges []catalog.KeyRange) (bool, error) {
	n, err := v.count(documentRecord, collection, ranges, fewDocuments)
	return n < fewDocuments, err
}

// Cut returns the same keys as ranges that are each a fair share of work for a thread.
func (v *View) Cut(collection string, ranges []catalog.KeyRange) (parts []catalog.KeyRange, err error) {
	marks, err := v.count(markRecord, collection, ranges, 1<<62)
	if err != nil || marks < marksPerPart {
		return ranges, err
	}
	stride, seen := max(marksPerPart, marks/maxParts), int64(0)
	err = v.read(func() error {
		for _, r := range ranges {
			err := v.each(markRecord, collection, r, func(key, _ []byte) bool {
				if seen++; seen%stride == 0 && string(key) > r.From {
					parts, r.From = append(parts, catalog.KeyRange{From: r.From, To: string(key)}), string(key)
				}
				return true
			})
			if parts = append(parts, r); err != nil {
				return err
			}
		}
		return nil
	})
	return parts, err
}

// size is an estimate of a collection's documents, and how many have changed since it was made.
type size struct{ documents, changes int64 }

// noteChanges forgets an estimate that may be wrong by more than a tenth.
func (s *Store) noteChanges(c Command, changes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	known := s.sizes[c.Collection]
	if known.changes += int64(changes); c.Staged || c.Replace || c.Action == Drop || known.changes*10 > known.documents {
		delete(s.sizes, c.Collection)
	} else {
		s.sizes[c.Collection] = known
	}
}

func (v *View) documents(collection string) (int64, error) {
	s := v.store
	s.mu.Lock()
	known, ok := s.sizes[collection]
	s.mu.Unlock()
	if ok {
		return known.documents, nil
	}
	n, err := v.count(documentRecord, collection, Everything(), fewDocuments)
	if err == nil && n == fewDocuments {
		n, err = v.count(markRecord, collection, Everything(), 1<<62)
		n = max(n*markEvery, fewDocuments)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if err == nil && v == s.current {
		s.sizes[collection] = size{documents: n}
	}
	return n, err
}

// Statistics describes keyed tables as they are in View, and leaves others to the Statistics in it.
type Statistics struct {
	catalog.Statistics
	View *View
}

// Rows implements catalog.Statistics.
func (s Statistics) Rows(table *catalog.Table) (int64, error) {
	if table.Keyed == nil {
		return s.Statistics.Rows(table)
	}
	return s.View.documents(table.Keyed.Collection)
}

// Column implements catalog.Statistics.
func (s Statistics) Column(table *catalog.Table, column int) (stats catalog.ColumnStatistics, err error) {
	if table.Keyed == nil {
		return s.Statistics.Column(table, column)
	}
	stats.Min.Null, stats.Max.Null = true, true
	if column == table.Keyed.ID {
		stats.Distinct, err = s.Rows(table)
	}
	return stats, err
}

// Sample implements catalog.Statistics. It has no rows of a keyed table: reading them would cost a look-up more than it takes.
func (s Statistics) Sample(a *vector.Arena, table *catalog.Table, columns []int) (*vector.Batch, error) {
	if table.Keyed == nil {
		return s.Statistics.Sample(a, table, columns)
	}
	return &vector.Batch{}, nil
}
