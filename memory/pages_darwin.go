package memory

import "golang.org/x/sys/unix"

func preferHugePages([]byte) {}

func discard(b []byte) error { return unix.Madvise(b, unix.MADV_FREE) }
