package parquet

import (
	"errors"

	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/storage/source"
)

// NewReader implements source.Format.
func (Format) NewReader(*memory.Budget) source.Reader { return reader{} }

type reader struct{ source.Reader }

func (reader) Start(source.File, int, []int) error { return errors.ErrUnsupported }
func (reader) Close()                              {}
