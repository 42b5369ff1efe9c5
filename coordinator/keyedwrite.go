package coordinator

import (
	"context"
	"strconv"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/expr"
	"github.com/spillway-sql/spillway/internal/sqlerr"
	"github.com/spillway-sql/spillway/plan"
	"github.com/spillway-sql/spillway/sql/analyzer"
	"github.com/spillway-sql/spillway/sql/ast"
	"github.com/spillway-sql/spillway/storage/keyed"
	"github.com/spillway-sql/spillway/vector"
	"github.com/spillway-sql/spillway/vector/types"
)

// drop is a warehouse.DropDocuments.
func (k *Keyed) drop(ctx context.Context, table *catalog.Table) error {
	w, err := k.Store.Begin(ctx, k.Log, table)
	if err != nil {
		return ignoring(true, tableNotFound, err)
	}
	defer w.Close()
	return w.Drop(ctx)
}

// writeDocuments commits what fill does to a keyed table. With replace, that is all that the table is left with.
func (s *statement) writeDocuments(ctx context.Context, d *catalog.Definition, replace bool, fill func(*keyed.Write) error) error {
	k := s.session.coordinator.keyed
	if k == nil {
		return errNoKeyed
	}
	if err := s.enterWorkload(ctx); err != nil {
		return err
	}
	// The statement takes its view later, and so sees every write that came before this one.
	w, err := k.Store.Begin(ctx, k.Log, d.Table(s.env.Settings.TimeZone))
	if err != nil {
		return err
	}
	defer w.Close()
	if err := fill(w); err != nil {
		return err
	}
	return w.Commit(ctx, replace)
}

// insertDocuments writes rows, which have the table's columns.
func (s *statement) insertDocuments(ctx context.Context, rows *plan.Query, d *catalog.Definition, replace bool) error {
	columns := rows.Root.Columns()
	return s.writeDocuments(ctx, d, replace, func(w *keyed.Write) error {
		return s.eachDocument(ctx, rows, columns[d.Keyed.ID], rows.Names, columns, func(key string, document []byte) error {
			return w.Put(ctx, key, document)
		})
	})
}

func (s *statement) loadDocuments(ctx context.Context, files []catalog.File, d *catalog.Definition, replace bool) error {
	s.affected.Store(UnknownRows)
	return s.writeDocuments(ctx, d, replace, func(w *keyed.Write) (err error) {
		for i := 0; i < len(files) && err == nil; i++ {
			err = w.Load(ctx, s.env, files[i])
		}
		return err
	})
}

func (s *statement) analyzeChange(n *ast.Change, d *catalog.Definition) (*plan.Query, []catalog.FieldPath, error) {
	if d.Keyed == nil {
		return nil, nil, sqlerr.New("UNSUPPORTED_FEATURE", "UPDATE and DELETE need a table USING keyed, which `%s` is not. INSERT OVERWRITE rewrites any table.", d.FullName())
	}
	return analyzer.AnalyzeChange(n, d, s.scope)
}

// change runs UPDATE and DELETE.
func (s *statement) change(ctx context.Context, n *ast.Change, d *catalog.Definition) error {
	rows, fields, err := s.analyzeChange(n, d)
	if err != nil {
		return err
	}
	columns, positions := rows.Root.Columns(), make([]string, len(fields))
	for i := range positions {
		positions[i] = strconv.Itoa(i)
	}
	return s.writeDocuments(ctx, d, false, func(w *keyed.Write) error {
		return s.eachDocument(ctx, rows, columns[0], positions, columns[1:], func(key string, values []byte) error {
			if len(fields) == 0 {
				return w.Put(ctx, key, nil)
			}
			return w.Update(ctx, key, fields, values)
		})
	})
}

// eachDocument runs rows, and passes on each row's key with the JSON object of the named fields.
func (s *statement) eachDocument(ctx context.Context, rows *plan.Query, id expr.Column, names []string, fields []expr.Column, take func(string, []byte) error) error {
	binder, wide := expr.NewBinder(s.env), types.Binary
	if id.Type.IsIntegral() {
		wide = types.BigInt
	}
	document, err := keyed.Encode(binder, names, expr.Refs(fields))
	if err == nil {
		// Bytes reach the coordinator as they are, even if they are no UTF-8.
		document, err = binder.Cast(document, types.Binary)
	}
	if err != nil {
		return err
	}
	key, err := binder.Cast(id.Ref(), wide)
	if err != nil {
		return err
	}
	rows.Names, rows.Root = []string{"id", "document"}, &plan.Project{Unary: plan.Over(rows.Root), Bindings: []plan.Binding{
		{Column: rows.NewColumn(id.Name, wide), Expr: key}, {Column: rows.NewColumn("document", types.Binary), Expr: document},
	}}
	return s.perform(ctx, work{query: rows}, Typed, documentSink{id, take, &s.affected})
}

// documentSink is the Sink of eachDocument.
type documentSink struct {
	id    expr.Column
	take  func(key string, document []byte) error
	count *atomic.Int64
}

func (documentSink) Start(Header) error { return nil }

func (s documentSink) Rows(record arrow.RecordBatch) error {
	ids, documents := record.Column(0), record.Column(1).(*array.Binary)
	if ids.NullN() > 0 {
		return sqlerr.New("NOT_NULL_ASSERT_VIOLATION", "The id `%s` of a document cannot be NULL.", s.id.Name)
	}
	s.count.Add(record.NumRows())
	for i := range ids.Len() {
		var id vector.Value
		if numbers, ok := ids.(*array.Int64); ok {
			id.Int = numbers.Value(i)
		} else {
			id.Text = ids.(*array.Binary).ValueString(i)
		}
		if err := s.take(catalog.KeyOf(s.id.Type, id), documents.Value(i)); err != nil {
			return err
		}
	}
	return nil
}
