package storage

import (
	"container/list"
	"sync"
)

const (
	cacheBytes = 16 << 20
	// entryBytes is what an entry costs besides its value.
	entryBytes = 256
)

// cache keeps what is known of file versions, and drops the least recently used.
// Each kind of entry has a key type of its own.
var cache = struct {
	sync.Mutex
	entries map[any]*list.Element
	byUse   list.List
	bytes   int
}{entries: map[any]*list.Element{}}

type cacheEntry struct {
	key, value any
	bytes      int
}

// remember returns the value under key, from compute if the cache lacks it.
func remember[K comparable, V any](key K, compute func() (value V, bytes int, err error)) (V, error) {
	cache.Lock()
	if element, ok := cache.entries[key]; ok {
		defer cache.Unlock()
		cache.byUse.MoveToFront(element)
		return element.Value.(cacheEntry).value.(V), nil
	}
	cache.Unlock()

	value, bytes, err := compute()
	if bytes += entryBytes; err != nil || bytes > cacheBytes {
		return value, err
	}
	cache.Lock()
	defer cache.Unlock()
	if cache.entries[key] == nil {
		cache.entries[key] = cache.byUse.PushFront(cacheEntry{key, value, bytes})
		cache.bytes += bytes
	}
	for cache.bytes > cacheBytes {
		oldest := cache.byUse.Remove(cache.byUse.Back()).(cacheEntry)
		delete(cache.entries, oldest.key)
		cache.bytes -= oldest.bytes
	}
	return value, nil
}
