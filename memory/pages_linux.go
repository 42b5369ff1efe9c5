package memory

import "golang.org/x/sys/unix"

func preferHugePages(b []byte) {
	_ = unix.Madvise(b, unix.MADV_HUGEPAGE) // a kernel without huge pages is only slower
}

func discard(b []byte) error { return unix.Madvise(b, unix.MADV_DONTNEED) }
