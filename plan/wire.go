package plan

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"reflect"
	"sync"
)

// wireVersion is the first byte of an encoded fragment. It changes with the meaning of any field.
const wireVersion = 1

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

// Encode returns the fragment's wire form.
func (f *Fragment) Encode() ([]byte, error) {
	registerNodes()
	wire := bytes.NewBuffer([]byte{wireVersion})
	if err := gob.NewEncoder(wire).Encode(f); err != nil {
		return nil, fmt.Errorf("encoding a plan: %w", err)
	}
	return wire.Bytes(), nil
}

// DecodeFragment undoes Encode.
func DecodeFragment(wire []byte) (*Fragment, error) {
	registerNodes()
	if len(wire) == 0 || wire[0] != wireVersion {
		return nil, fmt.Errorf("a plan is not of version %d; run one release of Spillway everywhere", wireVersion)
	}
	f := new(Fragment)
	if err := gob.NewDecoder(bytes.NewReader(wire[1:])).Decode(f); err != nil {
		return nil, fmt.Errorf("decoding a plan: %w", err)
	}
	return f, nil
}
