package udf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/expr/kernel"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/memory"
	"github.com/spillway-sql/spillway/sql/analyzer"
	"github.com/spillway-sql/spillway/udf/hive"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/arrowbridge"
	"github.com/spillway-sql/spillway/vector/types"
)

// Host is the expr.Host of a worker's task.
type Host struct {
	// Ctx is the task's.
	Ctx  context.Context
	Go   *Registry
	Hive *hive.Task
	// Worker is the address that errors name.
	Worker string
}

// Compile implements expr.Host.
func (h Host) Compile(callee expr.External, call *expr.Expr, args []types.Type) (expr.Kernel, error) {
	if callee.Class != "" {
		return h.Hive.Compile(callee, call, args)
	}
	const advice = "Run the same program on every worker."
	f, ok := h.Go.byName[callee.Name]
	if !ok {
		return nil, sqlerr.New("UNRESOLVED_ROUTINE", "The worker at %s has no function `%s`, which another has. %s", h.Worker, callee.Name, advice)
	}
	parameters := catalog.Fields(f.declared.Parameters)
	if f.Volatile != callee.Volatile || !f.declared.Returns.Equal(call.Type) ||
		!slices.EqualFunc(parameters, args, func(p types.Field, t types.Type) bool { return p.Type.Equal(t) }) {
		return nil, sqlerr.New("DATATYPE_MISMATCH", "The worker at %s has %s, which another declares differently. %s", h.Worker, analyzer.Usage(f.declared), advice)
	}
	schema := arrowbridge.Schema(parameters)
	return func(a *vector.Arena, columns []*vector.Vector, n int) (*vector.Vector, error) {
		var parts []*vector.Vector
		scratch := a.Sibling()
		defer scratch.Release()
		err := arrowbridge.Export(scratch, schema, &vector.Batch{Columns: columns, Len: n}, func(record arrow.RecordBatch) error {
			return f.call(h.Ctx, scratch, record, func(result *vector.Batch) error {
				parts = append(parts, kernel.Retype(a, vector.DeepCopy(a, result.Columns[0]), call.Type))
				return nil
			})
		})
		if err != nil {
			return nil, cmp.Or(context.Cause(h.Ctx), err)
		}
		return vector.Concat(a, call.Type, parts...), nil
	}, nil
}

// call blames the function for any error or panic but the engine's want of memory.
func (f registered) call(ctx context.Context, a *vector.Arena, args arrow.RecordBatch, emit func(*vector.Batch) error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = f.failure(fmt.Sprint("panic: ", cause))
		}
	}()
	defer memory.Recover(&err)
	if err := f.run(ctx, a, args, emit); err != nil {
		return f.failure(err.Error())
	}
	return nil
}

func (f registered) failure(cause string) error {
	return sqlerr.New(hive.Failed, "The function `%s` failed: %s.", f.Name, strings.TrimSuffix(cause, "."))
}

func (f registered) run(ctx context.Context, a *vector.Arena, args arrow.RecordBatch, emit func(*vector.Batch) error) error {
	rows := args.NumRows()
	result, err := f.Call(ctx, args)
	if err != nil {
		return err
	} else if result == nil {
		return errors.New("it returned no array")
	}
	defer result.Release()
	if int64(result.Len()) != rows {
		return fmt.Errorf("it returned %d values for %d rows", result.Len(), rows)
	}
	schema := arrow.NewSchema([]arrow.Field{{Name: "result", Type: result.DataType(), Nullable: true}}, nil)
	given, err := arrowbridge.Columns(schema)
	if err != nil {
		return err
	}
	// Arrow does not tell an interval's fields, so the types are compared in its terms.
	if wanted := f.declared.Returns.Type; !arrowbridge.Schema(given).Equal(arrowbridge.Schema([]types.Field{{Name: "result", Type: wanted}})) {
		return fmt.Errorf("it returned %s, not %s", given[0].Type, wanted)
	}
	record := array.NewRecordBatch(schema, []arrow.Array{result}, rows)
	defer record.Release()
	return arrowbridge.Import(a, record, emit)
}
