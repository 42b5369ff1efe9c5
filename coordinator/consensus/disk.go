package consensus

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	raftboltdb "github.com/hashicorp/raft-boltdb/v2"
	"go.etcd.io/bbolt"
)

const (
	// formatVersion stamps the folder, each command and each snapshot.
	formatVersion = 1
	// hungDisk is how long a write may take. Heartbeats need no disk, so Raft would let its leader hang for ever.
	hungDisk = 30 * time.Second
)

var (
	versionKey  = []byte("spillway.version")
	identityKey = []byte("spillway.identity")
)

// disk is Raft's log and votes. A member that cannot write them stops, and so makes way for another.
type disk struct {
	*raftboltdb.BoltStore
	folder string
	fail   context.CancelCauseFunc
}

func openDisk(folder string, fail context.CancelCauseFunc) (*disk, error) {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return nil, err
	}
	store, err := raftboltdb.New(raftboltdb.Options{
		Path: filepath.Join(folder, "log.db"), MsgpackUseNewTimeFormat: true,
		BoltOptions: &bbolt.Options{Timeout: time.Second, NoFreelistSync: true, FreelistType: bbolt.FreelistMapType},
	})
	if errors.Is(err, bbolt.ErrTimeout) {
		return nil, fmt.Errorf("another coordinator is using %s; give each its own --home", folder)
	} else if err != nil {
		return nil, fmt.Errorf("opening the log in %s: %w", folder, err)
	}
	version, err := store.GetUint64(versionKey)
	if errors.Is(err, raftboltdb.ErrKeyNotFound) {
		err = store.SetUint64(versionKey, formatVersion)
	} else if err == nil && version != formatVersion {
		err = fmt.Errorf("%s has format version %d, and this release reads %d", folder, version, formatVersion)
	}
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	return &disk{store, folder, fail}, nil
}

// identity returns the member's name, which is its first address.
func (d *disk) identity(address string) (raft.ServerID, error) {
	stored, err := d.Get(identityKey)
	if errors.Is(err, raftboltdb.ErrKeyNotFound) {
		return raft.ServerID(address), d.Set(identityKey, []byte(address))
	}
	return raft.ServerID(stored), err
}

// StoreLogs implements raft.LogStore.
func (d *disk) StoreLogs(entries []*raft.Log) error {
	defer time.AfterFunc(hungDisk, func() { d.fail(fmt.Errorf("a write to %s has hung for %v", d.folder, hungDisk)) }).Stop()
	err := d.BoltStore.StoreLogs(entries)
	if err != nil {
		d.fail(fmt.Errorf("writing the log in %s: %w", d.folder, err))
	}
	return err
}

func newLogger(log *slog.Logger) hclog.Logger {
	logger := hclog.NewInterceptLogger(&hclog.LoggerOptions{Output: io.Discard, Level: hclog.Off})
	logger.RegisterSink(logSink{log})
	return logger
}

type logSink struct{ log *slog.Logger }

// Accept implements hclog.SinkAdapter. Raft reports a member that is down several
// times a second, so only its errors about snapshots get through at the usual level.
func (s logSink) Accept(_ string, level hclog.Level, message string, attributes ...any) {
	to := slog.LevelDebug
	if level == hclog.Error && strings.Contains(message, "snapshot") && !strings.Contains(message, "send") && !strings.Contains(message, "install") {
		to = slog.LevelError
	}
	s.log.Log(context.Background(), to, "raft: "+message, attributes...)
}
