package catalog

import "sync"

// Leases tell whether any running statement uses a table's files. They end with their process.
type Leases interface {
	// Share marks the table with an ID as in use, until release is called.
	Share(id string) (release func(), err error)
	// IfIdle calls work unless the table is in use, and makes Share wait meanwhile.
	// work reports whether the table is gone for good.
	IfIdle(id string, work func() (last bool))
}

// MemoryLeases are the Leases of one process. The zero value has none.
type MemoryLeases struct{ locks sync.Map }

func (m *MemoryLeases) lock(id string) *sync.RWMutex {
	lock, _ := m.locks.LoadOrStore(id, new(sync.RWMutex))
	return lock.(*sync.RWMutex)
}

// Share implements Leases.
func (m *MemoryLeases) Share(id string) (release func(), err error) {
	lock := m.lock(id)
	lock.RLock()
	return lock.RUnlock, nil
}

// IfIdle implements Leases.
func (m *MemoryLeases) IfIdle(id string, work func() (last bool)) {
	if lock := m.lock(id); lock.TryLock() {
		defer lock.Unlock()
		if work() {
			m.locks.Delete(id)
		}
	}
}
