package keyed

import (
	"context"
	"math/rand/v2"

	"github.com/cockroachdb/pebble/v2"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/storage/source"
)

// View is all the collections as they were after one commit.
type View struct {
	// ID is how a Source knows the view, until all its holders have released it.
	ID       uint64
	store    *Store
	snapshot *pebble.Snapshot
	// holders is guarded by store.mu. The store holds its current view.
	holders int
}

func (s *Store) newView() *View {
	return &View{ID: rand.Uint64(), store: s, snapshot: s.db.NewSnapshot(), holders: 1}
}

// replace puts next, which may be nil, in one of the places where the store holds a view.
func (s *Store) replace(place **View, next *View) {
	s.mu.Lock()
	last := *place
	if *place = next; next != nil {
		s.views[next.ID] = next
	}
	s.mu.Unlock()
	if last != nil {
		last.Release()
	}
}

// publish makes what the database holds now the current view.
func (s *Store) publish() { s.replace(&s.current, s.newView()) }

// View returns the state after the last commit. The caller must release it.
func (s *Store) View(ctx context.Context) (*View, error) {
	if err := s.enter(ctx); err != nil {
		return nil, err
	}
	defer s.inUse.RUnlock()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.current.holders++
	return s.current, nil
}

// Release lets the store forget documents that only this view has.
func (v *View) Release() {
	s := v.store
	s.mu.Lock()
	defer s.mu.Unlock()
	if v.holders--; v.holders == 0 && s.views[v.ID] != nil {
		delete(s.views, v.ID)
		_ = v.snapshot.Close() // it reports no errors
	}
}

// read runs work, which reads the snapshot.
func (v *View) read(work func() error) error {
	s := v.store
	s.inUse.RLock()
	defer s.inUse.RUnlock()
	if s.db == nil {
		return errClosed
	}
	if err := work(); err != nil {
		return source.Failed(s.folder, err)
	}
	return nil
}

// Check fails if the table has been dropped since the catalog gave it.
func (v *View) Check(table *catalog.Table) error {
	return v.read(func() error {
		var dropped error
		if err := get(v.snapshot, []byte(droppedRecord+table.Keyed.Collection), func([]byte) {
			dropped = sqlerr.New("TABLE_OR_VIEW_NOT_FOUND", "Table `%s` was dropped as the statement began.", table.Name)
		}); err != nil {
			return err
		}
		return dropped
	})
}

// each visits a collection's records of one kind in a range, by their documents' keys.
func (v *View) each(kind, collection string, r catalog.KeyRange, visit func(key, value []byte) bool) error {
	prefix, upper := recordsOf(kind, collection)
	start := len(prefix)
	lower := append(prefix, r.From...)
	if r.IsPoint() {
		// Unlike an iterator, this consults the Bloom filters.
		return get(v.snapshot, lower, func(value []byte) { visit(lower[start:], value) })
	}
	if r.To != "" {
		upper = append(lower[:start:start], r.To...)
	}
	return each(v.snapshot, lower, upper, func(key, value []byte) bool { return visit(key[start:], value) })
}

// Request asks for documents.
type Request struct {
	View       uint64
	Collection string
	Ranges     []catalog.KeyRange
}

// Page is the first of the documents that a Request asks for: at most about batchBytes of them.
type Page struct {
	// Documents holds each after its length.
	Documents []byte
	Count     int
	// Done counts the ranges that are finished. The next, if there is one, goes on at Resume.
	Done   int
	Resume string
}

// Advance leaves in the request what follows the page.
func (r *Request) Advance(p *Page) {
	if r.Ranges = r.Ranges[p.Done:]; len(r.Ranges) > 0 && r.Ranges[0].From != p.Resume {
		r.Ranges = append([]catalog.KeyRange{{From: p.Resume, To: r.Ranges[0].To}}, r.Ranges[1:]...)
	}
}

// Source is where scans get documents: a Store, or a Remote one.
type Source interface {
	// Read fills page, whose memory it may reuse.
	Read(ctx context.Context, request Request, page *Page) error
}

// Read implements Source.
func (s *Store) Read(_ context.Context, request Request, page *Page) error {
	s.mu.Lock()
	v := s.views[request.View]
	if v != nil {
		v.holders++
	}
	s.mu.Unlock()
	if v == nil {
		return sqlerr.New(sqlerr.Internal, "The statement that read a keyed table has ended.")
	}
	defer v.Release()
	*page = Page{Documents: page.Documents[:0]}
	return v.read(func() error {
		for full := false; page.Done < len(request.Ranges); page.Done++ {
			err := v.each(documentRecord, request.Collection, request.Ranges[page.Done], func(key, document []byte) bool {
				if full = page.Count > 0 && len(page.Documents)+len(document) > batchBytes; full {
					page.Resume = string(key)
					return false
				}
				page.Documents, page.Count = appendPiece(page.Documents, document), page.Count+1
				return true
			})
			if err != nil || full {
				return err
			}
		}
		return nil
	})
}
