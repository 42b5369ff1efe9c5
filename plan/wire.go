package plan

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"fmt"
	"reflect"
	"slices"
	"sync"
)

// wireVersion is the first byte of an encoded fragment. It changes with the meaning of any field.
const wireVersion = 4

// wireNodes has one of each node that can reach a worker.
var wireNodes = []Node{
	&Aggregate{}, &Exchange{}, &Expand{}, &Filter{}, &Generate{}, &ImportFilter{}, &Join{}, &Limit{}, &Project{},
	&Range{}, &Receive{}, &Recursive{}, &Scan{}, &SharedScan{}, &Sort{}, &Union{}, &Values{}, &Window{}, &With{},
	&Write{},
}

var registerNodes = sync.OnceFunc(func() {
	for _, node := range wireNodes {
		gob.RegisterName(reflect.TypeOf(node).String(), node)
	}
})

// Describing the types costs gob far more than a plan does. So an encoded fragment starts with a primer
// that describes them all, and encoders and decoders that have already been through it are used again.
var encoders, decoders sync.Pool

type primed struct {
	primer  []byte
	buffer  bytes.Buffer
	encoder *gob.Encoder
	decoder *gob.Decoder
}

// Encode returns the fragment's wire form: the version, the primer's length, the primer and a gob.
func (f *Fragment) Encode() (wire []byte, err error) {
	p, ok := encoders.Get().(*primed)
	if !ok {
		registerNodes()
		p = &primed{}
		p.encoder = gob.NewEncoder(&p.buffer)
		err = p.encoder.Encode(&Fragment{Root: &Union{Arms: wireNodes}})
		p.primer = bytes.Clone(p.buffer.Bytes())
	}
	if p.buffer.Reset(); err == nil {
		err = p.encoder.Encode(f)
	}
	if err != nil {
		return nil, fmt.Errorf("encoding a plan: %w", err)
	}
	defer encoders.Put(p)
	return slices.Concat(binary.BigEndian.AppendUint32([]byte{wireVersion}, uint32(len(p.primer))), p.primer, p.buffer.Bytes()), nil
}

// DecodeFragment undoes Encode.
func DecodeFragment(wire []byte) (f *Fragment, err error) {
	const header = 5
	if len(wire) < header || wire[0] != wireVersion {
		return nil, fmt.Errorf("a plan is not of version %d; run one release of Spillway everywhere", wireVersion)
	}
	end := min(header+int(binary.BigEndian.Uint32(wire[1:])), len(wire))
	p, ok := decoders.Get().(*primed)
	// Each process numbers the types in its own way.
	if !ok || !bytes.Equal(p.primer, wire[header:end]) {
		registerNodes()
		p = &primed{primer: bytes.Clone(wire[header:end])}
		p.decoder = gob.NewDecoder(&p.buffer)
		_, err = p.decode(p.primer)
	}
	if err == nil {
		f, err = p.decode(wire[end:])
	}
	if err != nil {
		return nil, fmt.Errorf("decoding a plan: %w", err)
	}
	decoders.Put(p)
	return f, nil
}

func (p *primed) decode(encoded []byte) (*Fragment, error) {
	p.buffer.Reset()
	p.buffer.Write(encoded)
	f := new(Fragment)
	return f, p.decoder.Decode(f)
}
