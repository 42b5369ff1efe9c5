package s3

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"slices"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/spillway-sql/spillway/catalog"
)

const (
	// A request also fetches the aheadBytes that follow, so that neighbouring small reads share it.
	aheadBytes = 128 << 10
	// maxSpans lets that work for so many columns that are read in turn.
	maxSpans = 24
	// stallPatience is how long a transfer may bring nothing before it is started again.
	stallPatience = time.Minute
)

// Object is one version of an object. Its ReadAt is for one goroutine.
type Object struct {
	file catalog.File
	// spans are in order of use, the latest last.
	spans []span
}

type span struct {
	offset int64
	data   []byte
}

// Open returns an object without asking the store.
func Open(file catalog.File) *Object { return &Object{file: file} }

// Close implements io.Closer.
func (o *Object) Close() error { return nil }

// ReadAt implements io.ReaderAt.
func (o *Object) ReadAt(p []byte, offset int64) (n int, err error) {
	if offset < 0 || offset > o.file.Size-int64(len(p)) {
		return 0, io.ErrUnexpectedEOF
	}
	var ahead span
	if i := slices.IndexFunc(o.spans, func(s span) bool { return s.offset <= offset && offset <= s.offset+int64(len(s.data)) }); i >= 0 {
		ahead = o.spans[i]
		o.spans = slices.Delete(o.spans, i, i+1)
		n = copy(p, ahead.data[offset-ahead.offset:])
	} else if len(o.spans) == maxSpans {
		ahead = o.spans[0]
		o.spans = slices.Delete(o.spans, 0, 1)
	}
	if n < len(p) {
		ahead.offset = offset + int64(len(p))
		size := int(min(aheadBytes, o.file.Size-ahead.offset))
		ahead.data = slices.Grow(ahead.data[:0], size)[:size]
		body := o.Stream(offset+int64(n), ahead.offset+int64(size))
		defer body.Close()
		if _, err = io.ReadFull(body, p[n:]); err == nil {
			_, err = io.ReadFull(body, ahead.data)
		}
		if err != nil {
			return n, err
		}
	}
	o.spans = append(o.spans, ahead)
	return len(p), nil
}

// Stream returns the bytes from one offset up to another, in one request unless that breaks off.
func (o *Object) Stream(from, to int64) io.ReadCloser {
	return &stream{file: o.file, from: from, to: to}
}

type stream struct {
	file     catalog.File
	from, to int64
	body     io.ReadCloser
	cancel   context.CancelFunc
}

func (s *stream) Read(p []byte) (n int, err error) {
	if s.from >= s.to {
		return 0, io.EOF
	}
	for try := 0; n == 0 && len(p) > 0 && try < attempts; try++ {
		if s.body == nil {
			if err := s.request(); err != nil {
				return 0, err
			}
		}
		stalled := time.AfterFunc(stallPatience, s.cancel)
		n, err = s.body.Read(p[:min(int64(len(p)), s.to-s.from)])
		if stalled.Stop(); err != nil {
			_ = s.Close() // the next request goes on from here
		}
	}
	if s.from += int64(n); n > 0 {
		return n, nil
	} else if err == io.EOF {
		return 0, io.ErrUnexpectedEOF
	}
	return 0, err
}

func (s *stream) request() error {
	client, err := connect()
	var options minio.GetObjectOptions
	if err := errors.Join(err, options.SetRange(s.from, s.to-1)); err != nil {
		return err
	}
	if err := options.SetMatchETag(s.file.Version); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	bucket, key := split(s.file.Path)
	body, _, _, err := client.GetObject(ctx, bucket, key, options)
	if err = plain(err); s.file.Retired != "" && (errors.Is(err, fs.ErrNotExist) || errors.Is(err, errChanged)) {
		// A copy has another ETag, but this name is for one version alone.
		options = minio.GetObjectOptions{}
		bucket, key = split(s.file.Retired)
		if options.SetRange(s.from, s.to-1) == nil {
			if retired, _, _, missing := client.GetObject(ctx, bucket, key, options); missing == nil {
				body, err = retired, nil
			}
		}
	}
	if err != nil {
		cancel()
		return err
	}
	s.body, s.cancel = body, cancel
	return nil
}

func (s *stream) Close() error {
	if s.body == nil {
		return nil
	}
	defer s.cancel()
	body := s.body
	s.body = nil
	return body.Close()
}
