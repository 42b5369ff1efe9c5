package keyed

import (
	"bytes"
	"context"
	"encoding/json"
	"strconv"

	"github.com/spillway-sql/spillway/catalog"
	"github.com/spillway-sql/spillway/vector/types"
)

// Update sets fields of the document with a key, and keeps all its others as they were written.
// values is an object that has the value for each target under its position, unless that is NULL.
func (w *Write) Update(ctx context.Context, key string, targets []catalog.FieldPath, values []byte) error {
	var document json.RawMessage
	err := w.View.read(func() error {
		return w.View.each(documentRecord, w.table.Keyed.Collection, catalog.OnlyKey(key), func(_, stored []byte) bool {
			document = bytes.Clone(stored)
			return true
		})
	})
	if err != nil {
		return err
	}
	var byPosition object
	if err := json.Unmarshal(values, &byPosition); err != nil {
		return err
	}
	fields := objectOf(document)
	for i, target := range targets {
		if err := fields.set(target.Names, target.Type, byPosition[strconv.Itoa(i)]); err != nil {
			return err
		}
	}
	if document, err = fields.encode(); err != nil {
		return err
	}
	return w.Put(ctx, key, document)
}

type object map[string]json.RawMessage

// objectOf returns an empty object for any other value.
func objectOf(value json.RawMessage) (o object) {
	if json.Unmarshal(value, &o) != nil || o == nil {
		return object{}
	}
	return o
}

func (o object) encode() (json.RawMessage, error) {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(o)
	return bytes.TrimSpace(out.Bytes()), err
}

// set gives the field at path a value of type t, or removes it for nil. A struct is set
// field by field, so that the fields which its type does not name stay.
func (o object) set(path []string, t types.Type, value json.RawMessage) (err error) {
	name := path[0]
	switch {
	case value == nil && (len(path) == 1 || o[name] == nil):
		delete(o, name)
		return nil
	case len(path) == 1 && t.Kind != types.KindStruct:
		o[name] = value
		return nil
	}
	inner := objectOf(o[name])
	if len(path) > 1 {
		err = inner.set(path[1:], t, value)
	} else {
		given := objectOf(value)
		for i := 0; i < len(t.Fields) && err == nil; i++ {
			err = inner.set([]string{t.Fields[i].Name}, t.Fields[i].Type, given[t.Fields[i].Name])
		}
	}
	if err == nil {
		o[name], err = inner.encode()
	}
	return err
}
