package jobs

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"google.golang.org/protobuf/proto"

	"github.com/spillway-sql/spillway/coordinator/consensus"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/rpc"
)

// A file of results is resultsStamp and then frames: a length, a CRC-32 and an rpc.ExecuteResponse.
const (
	resultsStamp = "spillway results 1\n"
	frameHeader  = 8
	sweepPeriod  = time.Minute
)

// segment is the whole results that one attempt has kept: the start of a file.
// Attempts never share a file, so a deposed leader that writes on does no harm.
type segment struct {
	File  string
	Bytes int64
}

// folder is this cluster's own, so that it sweeps no other's results.
func (s *Service) folder() string { return filepath.Join(s.Warehouse(), "_jobs", s.Node.Cluster()) }

// resultWriter appends statements' results to an attempt's file. It is for one goroutine at a time.
type resultWriter struct {
	folder, name string
	room         int64
	file         *os.File
	// kept is the size up to the last whole result.
	kept, written int64
}

func (w *resultWriter) write(response *rpc.ExecuteResponse) (err error) {
	var frame []byte
	if w.written == 0 {
		frame = []byte(resultsStamp)
	}
	start := len(frame)
	if frame, err = (proto.MarshalOptions{}).MarshalAppend(append(frame, make([]byte, frameHeader)...), response); err != nil {
		return err
	}
	message := frame[start+frameHeader:]
	binary.LittleEndian.PutUint32(frame[start:], uint32(len(message)))
	binary.LittleEndian.PutUint32(frame[start+4:], crc32.ChecksumIEEE(message))
	if w.written+int64(len(frame)) > w.room {
		return sqlerr.New(ResultTooLarge, "The job's results outgrow the %s that it may keep. Write them to a table instead.", humanize.IBytes(uint64(w.room)))
	}
	if w.file == nil {
		if err := os.MkdirAll(w.folder, 0o700); err != nil {
			return notKept(err)
		}
		if w.file, err = os.OpenFile(filepath.Join(w.folder, w.name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err != nil {
			return notKept(err)
		}
	}
	size, err := w.file.WriteAt(frame, w.written)
	w.written += int64(size)
	return notKept(err)
}

// keep makes what has been written durable.
func (w *resultWriter) keep() error {
	err := w.file.Sync()
	if err == nil && w.kept == 0 {
		var folder *os.File
		if folder, err = os.Open(w.folder); err == nil {
			err = errors.Join(folder.Sync(), folder.Close())
		}
	}
	w.kept = w.written
	return notKept(err)
}

// discard drops what has been written since keep.
func (w *resultWriter) discard() error {
	if w.written == w.kept {
		return nil
	}
	w.written = w.kept
	return notKept(w.file.Truncate(w.kept))
}

func (w *resultWriter) close() {
	if w.file != nil {
		_ = w.file.Close() // All that counts has been synced.
	}
}

func notKept(err error) error {
	if err == nil {
		return nil
	}
	return sqlerr.New(ResultNotKept, "The job's results cannot be written to the warehouse: %v.", err)
}

// read passes each response of a segment to use. Its own errors are ResultLost.
func (s segment) read(folder string, use func(*rpc.ExecuteResponse) error) error {
	lost := func(cause error) error {
		return sqlerr.New(ResultLost, "The job's results cannot be read: %v. All coordinators must reach the same warehouse.", cause)
	}
	file, err := os.Open(filepath.Join(folder, s.File))
	if err != nil {
		return lost(err)
	}
	defer func() { _ = file.Close() }()
	reader := bufio.NewReader(file)
	if stamp, _ := reader.ReadSlice('\n'); string(stamp) != resultsStamp {
		return lost(fmt.Errorf("%s does not start with %q", file.Name(), resultsStamp))
	}
	for left := s.Bytes - int64(len(resultsStamp)); left > 0; {
		response, size, err := readFrame(reader, left)
		if err != nil {
			return lost(fmt.Errorf("%s is damaged: %w", file.Name(), err))
		}
		if err := use(response); err != nil {
			return err
		}
		left -= size
	}
	return nil
}

func readFrame(from io.Reader, limit int64) (response *rpc.ExecuteResponse, size int64, err error) {
	var header [frameHeader]byte
	if _, err := io.ReadFull(from, header[:]); err != nil {
		return nil, 0, err
	}
	if size = frameHeader + int64(binary.LittleEndian.Uint32(header[:])); size > limit || size == frameHeader {
		return nil, 0, errors.New("a length is wrong")
	}
	message := make([]byte, size-frameHeader)
	if _, err := io.ReadFull(from, message); err != nil {
		return nil, 0, err
	}
	if crc32.ChecksumIEEE(message) != binary.LittleEndian.Uint32(header[4:]) {
		return nil, 0, errors.New("a checksum is wrong")
	}
	response = new(rpc.ExecuteResponse)
	return response, size, proto.Unmarshal(message, response)
}

func (s *Service) keepSweeping(view *consensus.View) {
	for view.Context.Err() == nil {
		if err := s.sweep(view); err != nil && !errors.Is(err, os.ErrNotExist) && view.Context.Err() == nil {
			s.Log.Warn("expired results cannot be removed", "cause", err)
		}
		select {
		case <-view.Context.Done():
		case <-time.After(min(sweepPeriod, s.Limits.Retention)):
		}
	}
}

// sweep forgets the expired jobs, and removes the files that no job needs.
func (s *Service) sweep(view *consensus.View) error {
	if slices.ContainsFunc(s.Jobs.list(true), s.expired) {
		if err := s.propose(view, command{}); err != nil {
			return err
		}
	}
	folder := s.folder()
	files, err := os.ReadDir(folder)
	if err != nil {
		return err
	}
	// Only a log that is newer than the listing knows of every job in it.
	if _, err := s.Node.Verify(); err != nil {
		return nil
	}
	for _, file := range files {
		id, _, _ := strings.Cut(file.Name(), ".")
		job, _ := s.Jobs.get(id)
		if job == nil || job.finished() && !slices.ContainsFunc(job.Progress.Results, func(s segment) bool { return s.File == file.Name() }) {
			err = errors.Join(err, os.Remove(filepath.Join(folder, file.Name())))
		}
	}
	return err
}

func (s *Service) expired(job *record) bool {
	return job.finished() && time.Since(job.Progress.Finished) >= s.Limits.Retention
}
