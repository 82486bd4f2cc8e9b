package main

// #include "tensorflow.h"
import "C"

import (
	"strconv"
	"strings"
)

// A port is a tensor of the graph, under the name that the protocol knows it by.
type port struct {
	name   string
	tensor C.TF_Output
}

type model struct {
	graph           *C.TF_Graph
	session         *C.TF_Session
	inputs, outputs []port
}

func names(ports []port) []string {
	found := make([]string, len(ports))
	for i, each := range ports {
		found[i] = each.name
	}
	return found
}

// splitName takes a name such as dense/BiasAdd:0, where :0 may be left out.
func splitName(name string) (operation string, index uint64) {
	if colon := strings.LastIndexByte(name, ':'); colon >= 0 {
		if index, err := strconv.ParseUint(name[colon+1:], 10, 64); err == nil {
			return name[:colon], index
		}
	}
	return name, 0
}

func (m *model) findOperation(name string) (*C.TF_Operation, error) {
	var texts cStrings
	defer texts.free()
	bare, _ := splitName(name)
	if operation := C.TF_GraphOperationByName(m.graph, texts.add(bare)); operation != nil {
		return operation, nil
	}
	return nil, runtimeFault("The graph has no operation '%s', which '%s' refers to.", bare, name)
}

func (m *model) findTensor(name string) (C.TF_Output, error) {
	operation, err := m.findOperation(name)
	if err != nil {
		return C.TF_Output{}, err
	}
	_, index := splitName(name)
	if count := C.TF_OperationNumOutputs(operation); index >= uint64(count) {
		return C.TF_Output{}, runtimeFault("The graph has no tensor '%s': its operation has %d output(s).", name, count)
	}
	return C.TF_Output{oper: operation, index: C.int(index)}, nil
}

func (m *model) startSession(j *job) error {
	options := C.TF_NewSessionOptions()
	defer C.TF_DeleteSessionOptions(options)
	return j.call(func(status *C.TF_Status) { m.session = C.TF_NewSession(m.graph, options, status) })
}

// drop frees whatever the model has so far, and leaves it empty.
func (m *model) drop() {
	if m.session != nil {
		ignored := C.TF_NewStatus() // a failure here says nothing about the next model
		C.TF_CloseSession(m.session, ignored)
		C.TF_DeleteSession(m.session, ignored)
		C.TF_DeleteStatus(ignored)
	}
	if m.graph != nil {
		C.TF_DeleteGraph(m.graph)
	}
	*m = model{}
}
