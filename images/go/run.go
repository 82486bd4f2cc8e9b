package main

// #include "tensorflow.h"
import "C"

import (
	"slices"
	"unsafe"
)

// A side is the feeds or the fetches of a call, in the parallel arrays that TF_SessionRun takes.
type side struct {
	tensors []C.TF_Output
	values  []*C.TF_Tensor
}

func (s *side) add(tensor C.TF_Output, value *C.TF_Tensor) {
	s.tensors, s.values = append(s.tensors, tensor), append(s.values, value)
}

func (s *side) free() {
	for _, value := range s.values {
		if value != nil {
			C.TF_DeleteTensor(value)
		}
	}
}

func (m *model) call(j *job, feeds, fetches side, targets ...*C.TF_Operation) error {
	return j.call(func(status *C.TF_Status) {
		C.TF_SessionRun(m.session, nil,
			unsafe.SliceData(feeds.tensors), unsafe.SliceData(feeds.values), C.int(len(feeds.tensors)),
			unsafe.SliceData(fetches.tensors), unsafe.SliceData(fetches.values), C.int(len(fetches.tensors)),
			unsafe.SliceData(targets), C.int(len(targets)), nil, status)
	})
}

func (s *side) read(ports []port, inputs []tensorFile) error {
	if inputs == nil || len(inputs) != len(ports) {
		return workerFault("The request needs 'inputs' as a list of %d tensor(s).", len(ports))
	}
	for _, each := range ports {
		found := slices.IndexFunc(inputs, func(input tensorFile) bool { return input.Name == each.name })
		if found < 0 {
			return workerFault("The request lacks the input '%s'.", each.name)
		}
		// Two keys of a signature may name one tensor, and TensorFlow refuses to be fed it twice.
		if slices.Contains(s.tensors, each.tensor) {
			continue
		}
		value, err := readTensor(inputs[found])
		if err != nil {
			return err
		}
		s.add(each.tensor, value)
	}
	return nil
}

func run(j *job, m *model) (reply, error) {
	if m.session == nil {
		return nil, workerFault("No model is loaded.")
	}
	var request struct{ Inputs []tensorFile }
	if err := j.decode(&request); err != nil {
		return nil, err
	}
	var feeds, fetches side
	defer feeds.free()
	defer fetches.free()
	if err := feeds.read(m.inputs, request.Inputs); err != nil {
		return nil, err
	}
	for _, each := range m.outputs {
		fetches.add(each.tensor, nil)
	}
	if err := m.call(j, feeds, fetches); err != nil {
		return nil, err
	}
	outputs := make([]tensorFile, len(m.outputs))
	for i, each := range m.outputs {
		var err error
		if outputs[i], err = writeTensor(each.name, i, fetches.values[i]); err != nil {
			return nil, err
		}
	}
	return reply{"outputs": outputs}, nil
}
