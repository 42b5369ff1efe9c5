package coordinator

import (
	"errors"
	"slices"
	"strings"

	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/storage"
)

// noticingSink adds to a result's header what the statement has found in its files.
type noticingSink struct {
	Sink
	files   *storage.Directory
	started bool
}

// Start implements Sink.
func (s *noticingSink) Start(header Header) error {
	s.started = true
	header.Notices = slices.Concat(header.Notices, s.files.Notices())
	return s.Sink.Start(header)
}

// annotate adds the notices to a failure that came before the header, since they may be its cause.
func (s *noticingSink) annotate(err error) error {
	failure, ok := errors.AsType[*sqlerr.Error](err)
	if !ok || s.started || len(s.files.Notices()) == 0 {
		return err
	}
	annotated := *failure
	annotated.Message += " Notice: " + strings.Join(s.files.Notices(), " Notice: ")
	return &annotated
}

// reviewFiles gathers the notices of the files that are left to read once partitions are pruned.
func (s *statement) reviewFiles(root plan.Node) {
	plan.Walk(root, func(n plan.Node) {
		if scan, ok := n.(*plan.Scan); ok {
			s.files.Review(scan.Table)
		}
	})
}
