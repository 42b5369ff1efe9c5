package consensus

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"sync"

	"github.com/hashicorp/raft"
)

// Machine is a state that every member builds from the same commands. Its methods are called one at a time.
type Machine interface {
	// Apply must depend on nothing but the state and the command; its error goes to whoever
	// proposed that. A restart restores a snapshot and repeats the later commands, so a machine
	// that has its own files must store index with each change, and skip what it has seen.
	Apply(index uint64, command []byte) error
	// Snapshot captures the state. Later, beside further commands, write encodes it as any number of values.
	Snapshot() (write func(*gob.Encoder) error)
	// Restore replaces the state with what write encoded.
	Restore(from *gob.Decoder) error
}

// office stands for the machine in a term's first command.
const office = ""

// machines is the raft.FSM that hands each command to its Machine.
type machines struct {
	byName map[string]Machine

	mu    sync.Mutex
	state machinesState
	// advanced is closed, and replaced, when state changes.
	advanced chan struct{}
}

type machinesState struct {
	Cluster string
	// Term is the latest whose first command has been applied.
	Term uint64
}

func newMachines(byName map[string]Machine) *machines {
	return &machines{byName: byName, advanced: make(chan struct{})}
}

func (m *machines) status() machinesState {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.state
}

func (m *machines) advance(next machinesState) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.state = next
	close(m.advanced)
	m.advanced = make(chan struct{})
}

// awaitEndOf reports whether all of term's commands that will ever be applied have been, before ctx ends.
func (m *machines) awaitEndOf(ctx context.Context, term uint64) bool {
	for {
		m.mu.Lock()
		over, advanced := m.state.Term > term, m.advanced
		m.mu.Unlock()
		if over {
			return true
		}
		select {
		case <-advanced:
		case <-ctx.Done():
			return false
		}
	}
}

// encodeCommand gives a version byte, the term, the machine's name, a zero and the command.
func encodeCommand(term uint64, machine string, command []byte) []byte {
	return slices.Concat(binary.BigEndian.AppendUint64([]byte{formatVersion}, term), []byte(machine+"\x00"), command)
}

// Apply implements raft.FSM.
func (m *machines) Apply(entry *raft.Log) any {
	name, command, _ := bytes.Cut(entry.Data[1+8:], []byte{0})
	machine := m.byName[string(name)]
	switch {
	case entry.Data[0] != formatVersion || machine == nil && string(name) != office:
		// To go on without the command would be to differ from the other members.
		panic(fmt.Sprintf("entry %d of the log is for %q in format %d, which this release cannot apply", entry.Index, name, entry.Data[0]))
	case binary.BigEndian.Uint64(entry.Data[1:]) != entry.Term:
		return ErrNotLeader
	case machine != nil:
		return machine.Apply(entry.Index, command)
	}
	next := m.status()
	if next.Term = entry.Term; next.Cluster == "" {
		next.Cluster = string(command)
	}
	m.advance(next)
	return nil
}

// snapshotHeader is the first value of a snapshot. The named machines' values follow in order.
type snapshotHeader struct {
	Version  int
	State    machinesState
	Machines []string
}

type snapshot struct {
	header snapshotHeader
	writes []func(*gob.Encoder) error
}

// Snapshot implements raft.FSM.
func (m *machines) Snapshot() (raft.FSMSnapshot, error) {
	s := &snapshot{header: snapshotHeader{formatVersion, m.status(), slices.Sorted(maps.Keys(m.byName))}}
	for _, name := range s.header.Machines {
		s.writes = append(s.writes, m.byName[name].Snapshot())
	}
	return s, nil
}

// Persist implements raft.FSMSnapshot. Raft closes or cancels the sink.
func (s *snapshot) Persist(sink raft.SnapshotSink) error {
	encoder := gob.NewEncoder(sink)
	err := encoder.Encode(s.header)
	for _, write := range s.writes {
		err = errors.Join(err, write(encoder))
	}
	return err
}

// Release implements raft.FSMSnapshot.
func (*snapshot) Release() {}

// Restore implements raft.FSM.
func (m *machines) Restore(from io.ReadCloser) error {
	decoder, header := gob.NewDecoder(bufio.NewReader(from)), snapshotHeader{}
	if err := decoder.Decode(&header); err != nil {
		return err
	}
	if header.Version != formatVersion {
		return fmt.Errorf("the snapshot has format version %d, and this release reads %d", header.Version, formatVersion)
	}
	for _, name := range header.Machines {
		if m.byName[name] == nil {
			return fmt.Errorf("the snapshot holds %q, which this release does not know", name)
		}
		if err := m.byName[name].Restore(decoder); err != nil {
			return fmt.Errorf("restoring %s: %w", name, err)
		}
	}
	m.advance(header.State)
	return nil
}

// Encode returns a command that is a plain struct as bytes.
func Encode[Command any](command Command) []byte {
	var encoded bytes.Buffer
	if err := gob.NewEncoder(&encoded).Encode(command); err != nil {
		panic(err) // Only the type can be at fault.
	}
	return encoded.Bytes()
}

// Decode undoes Encode.
func Decode[Command any](encoded []byte) (command Command, err error) {
	err = gob.NewDecoder(bytes.NewReader(encoded)).Decode(&command)
	return command, err
}
