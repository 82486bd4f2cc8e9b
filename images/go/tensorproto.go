package main

// #include "tensorflow.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
)

// Field numbers from attr_value.proto and tensor.proto.
const (
	attrValueTensor = 8
	tensorDtype     = 1
)

// loadTensorProtos has TensorFlow decode each as the value of a Const, the way that it reads a frozen graph's weights.
func loadTensorProtos(j *job, m *model, request loadRequest) error {
	if request.Outputs == nil {
		return workerFault("The request needs 'outputs' as a list of strings.")
	}
	if err := checkFolder(request.Path); err != nil {
		return err
	}
	for _, name := range request.Outputs {
		if err := m.loadConstant(j, name, request.Path+"/"+name+".pb"); err != nil {
			return err
		}
	}
	return m.startSession(j)
}

func (m *model) loadConstant(j *job, name, path string) error {
	proto, err := readFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return runtimeFault("The artifact has no tensor '%s': there is no %s.", name, path)
	} else if err != nil {
		return err
	}
	defer freeFile(proto)
	return m.addConstant(j, name, proto)
}

func (m *model) addConstant(j *job, name string, proto message) error {
	var texts cStrings
	defer texts.free()
	// The output's own name need not be a valid name for a node.
	node := fmt.Sprintf("constant_%d", len(m.outputs))
	description := C.TF_NewOperation(m.graph, texts.add("Const"), texts.add(node))
	C.TF_SetAttrType(description, texts.add("dtype"), C.TF_DataType(proto.varint(tensorDtype)))

	value := proto.wrapped(attrValueTensor)
	parsing := j.call(func(status *C.TF_Status) {
		C.TF_SetAttrValueProto(description, texts.add("value"), address(value), C.size_t(len(value)), status)
	})
	var operation *C.TF_Operation // finished even after a failure, since nothing else frees the description
	finishing := j.call(func(status *C.TF_Status) { operation = C.TF_FinishOperation(description, status) })
	if err := cmp.Or(parsing, finishing); err != nil {
		return err
	}
	m.outputs = append(m.outputs, port{name, C.TF_Output{oper: operation}})
	return nil
}
