package vector

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
)

// valueHead is the part of a Value's wire form that its text and its parts follow.
type valueHead struct {
	Null             bool
	Int, High        int64
	Float            uint64
	TextBytes, Parts uint32
}

// GobEncode keeps every bit of v. Gob's own form would lose the sign of -0.0.
// It is on the pointer, since gob leaves out a value that equals zero.
func (v *Value) GobEncode() ([]byte, error) { return v.appendWire(nil) }

func (v *Value) appendWire(wire []byte) ([]byte, error) {
	wire, err := binary.Append(wire, binary.LittleEndian,
		valueHead{v.Null, v.Int, v.High, math.Float64bits(v.Float), uint32(len(v.Text)), uint32(len(v.Parts))})
	wire = append(wire, v.Text...)
	for i := 0; i < len(v.Parts) && err == nil; i++ {
		wire, err = v.Parts[i].appendWire(wire)
	}
	return wire, err
}

// GobDecode undoes GobEncode.
func (v *Value) GobDecode(wire []byte) error { return v.readWire(bytes.NewBuffer(wire)) }

func (v *Value) readWire(wire *bytes.Buffer) error {
	var head valueHead
	if err := binary.Read(wire, binary.LittleEndian, &head); err != nil {
		return err
	}
	if int(head.TextBytes)+int(head.Parts) > wire.Len() {
		return io.ErrUnexpectedEOF
	}
	*v = Value{
		Null: head.Null, Int: head.Int, High: head.High,
		Float: math.Float64frombits(head.Float), Text: string(wire.Next(int(head.TextBytes))),
	}
	for range head.Parts {
		v.Parts = append(v.Parts, Value{})
		if err := v.Parts[len(v.Parts)-1].readWire(wire); err != nil {
			return err
		}
	}
	return nil
}
