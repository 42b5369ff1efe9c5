package spill

import (
	"bytes"
	"cmp"
	"container/list"
	"context"
	"encoding/binary"
	"errors"
	"sync"

	"github.com/cockroachdb/pebble/v2/objstorage"
	"github.com/cockroachdb/pebble/v2/sstable"
	"github.com/cockroachdb/pebble/v2/sstable/block"
	"github.com/cockroachdb/pebble/v2/vfs"
)

const (
	// maxValue is the longest value in an sstable; a longer page takes several.
	maxValue = maxPage
	// heapPerValue is how many times its value size an sstable's writer holds on the Go heap.
	heapPerValue = 3
	// maxOpenRuns bounds a store's open files, besides those being read or written at the moment.
	maxOpenRuns = 512
)

// run is one sstable. Its keys are a page's number in the run, and an offset in that page.
type run struct {
	path string
	// size counts the bytes of its values.
	size int64
	// pages counts those that have not been dropped. Its shard guards it.
	pages int

	// Guarded by openRuns.mu.
	reader *sstable.Reader
	users  int
	idle   *list.Element
}

func pageKey(page, offset int) []byte {
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint32(nil, uint32(page)), uint64(offset))
}

// writeRun stores pages in a new run, on the next disk that takes it. If none does, no file is left.
func (s *Store) writeRun(pages [][]byte, packer *packer) (*run, error) {
	for first, tried := int(s.turn.Add(1)), 1; ; tried++ {
		r := &run{pages: len(pages)}
		refused, err := s.fillRun(r, s.all[(first+tried)%len(s.all)], pages, packer)
		if err == nil && refused == nil {
			return r, nil
		}
		if s.removeRun(r); refused != nil || tried == len(s.all) {
			return nil, cmp.Or(refused, err)
		}
	}
}

// fillRun writes r's file. The quota's refusal is apart from the disk's error, since no other disk would help.
func (s *Store) fillRun(r *run, to *disk, pages [][]byte, packer *packer) (refused, err error) {
	if r.path, err = to.newPath(); err != nil {
		return nil, to.writeError(err)
	}
	file, err := s.fs.Create(r.path, vfs.WriteCategoryUnspecified)
	if err != nil {
		return nil, to.writeError(err)
	}
	out := &unsyncedFile{file: file}
	table := sstable.NewWriter(out, sstable.WriterOptions{
		TableFormat: sstable.TableFormatPebblev2, Compression: sstable.NoCompression, Checksum: block.ChecksumTypeCRC32c,
		// Each value ends its block, so that reading a page reads no other.
		BlockSize: 1, IndexBlockSize: 2 << 10,
	})
	scratch := packBuffers.Get().(*[]byte)
	defer packBuffers.Put(scratch)
	for number, page := range pages {
		for offset := 0; offset < len(page) && refused == nil && err == nil && out.err == nil; offset += maxValue {
			value := packer.pack(scratch, page[offset:min(offset+maxValue, len(page))])
			if refused = s.charge(int64(len(value))); refused == nil {
				r.size += int64(len(value))
				err = table.Set(pageKey(number, offset), value)
			}
		}
	}
	if err = errors.Join(err, table.Close(), out.err, file.Close()); err != nil {
		err = to.writeError(err)
	}
	return refused, err
}

// unsyncedFile is an sstable's output. Runs die with their process, so it never syncs.
// It keeps the first error to itself, so that the writer always winds up in the same way.
type unsyncedFile struct {
	file vfs.File
	// small gathers block trailers and short blocks into one system call.
	small []byte
	err   error
}

var _ objstorage.Writable = (*unsyncedFile)(nil)

func (f *unsyncedFile) Write(p []byte) error {
	const smallBytes = 16 << 10
	if len(f.small)+len(p) > smallBytes {
		f.flush()
	}
	if len(p) <= smallBytes {
		f.small = append(f.small, p...)
	} else if f.err == nil {
		_, f.err = f.file.Write(p)
	}
	return nil
}

func (f *unsyncedFile) flush() {
	if f.err == nil && len(f.small) > 0 {
		_, f.err = f.file.Write(f.small)
	}
	f.small = f.small[:0]
}

func (f *unsyncedFile) Finish() error {
	f.flush()
	return nil
}

func (f *unsyncedFile) Abort() {}

// readPage fills dst with a page of r.
func (s *Store) readPage(r *run, page int, dst []byte) error {
	reader, err := s.open.acquire(s.fs, r)
	if err != nil {
		return readError(r.path, err)
	}
	defer s.open.release(r)
	var buffers block.BufferPool
	buffers.Init(3)
	defer buffers.Release()
	values, err := reader.NewPointIter(context.Background(), sstable.IterOptions{
		Env: sstable.ReadEnv{Block: block.ReadEnv{BufferPool: &buffers}},
	})
	if err != nil {
		return readError(r.path, err)
	}
	for offset := 0; offset < len(dst) && err == nil; offset += maxValue {
		key, part := pageKey(page, offset), dst[offset:min(offset+maxValue, len(dst))]
		if found := values.SeekGE(key, 0); found == nil || !bytes.Equal(found.K.UserKey, key) {
			err = errors.New("a page is missing")
		} else {
			err = unpack(part, found.InPlaceValue())
		}
	}
	if err = errors.Join(values.Close(), err); err != nil {
		return readError(r.path, err)
	}
	return nil
}

// removeRun deletes r, which nobody is reading.
func (s *Store) removeRun(r *run) {
	s.open.mu.Lock()
	s.open.close(r)
	s.open.mu.Unlock()
	if s.onDisk.Add(-r.size); r.path != "" {
		_ = s.fs.Remove(r.path) // the folder goes at Close in any case
	}
}

// openRuns keeps the readers of the runs last used.
type openRuns struct {
	mu   sync.Mutex
	idle list.List
}

func (o *openRuns) acquire(fs vfs.FS, r *run) (reader *sstable.Reader, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if r.reader == nil {
		if r.reader, err = openTable(fs, r.path); err != nil {
			return nil, err
		}
	} else if r.users == 0 {
		o.idle.Remove(r.idle)
	}
	r.users++
	return r.reader, nil
}

func openTable(fs vfs.FS, path string) (*sstable.Reader, error) {
	file, err := fs.Open(path)
	if err != nil {
		return nil, err
	}
	readable, err := sstable.NewSimpleReadable(file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	reader, err := sstable.NewReader(context.Background(), readable, sstable.ReaderOptions{})
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return reader, nil
}

func (o *openRuns) release(r *run) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if r.users--; r.users == 0 {
		r.idle = o.idle.PushFront(r)
	}
	if o.idle.Len() > maxOpenRuns {
		o.close(o.idle.Back().Value.(*run))
	}
}

func (o *openRuns) close(r *run) {
	if r.reader != nil {
		_ = r.reader.Close() // it was only read
		o.idle.Remove(r.idle)
		r.reader = nil
	}
}
