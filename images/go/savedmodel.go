package main

// #include "tensorflow.h"
import "C"

import (
	"maps"
	"slices"
	"strings"
	"unsafe"
)

// Field numbers from meta_graph.proto.
const (
	metaGraphSignatures = 5
	signatureInputs     = 1
	signatureOutputs    = 2
	tensorInfoName      = 1
	tensorInfoSparse    = 4
	tensorInfoComposite = 5
)

func loadSavedModel(j *job, m *model, request loadRequest) error {
	named := len(request.Outputs) > 0
	if request.Tags == nil || named && request.Inputs == nil || !named && request.Signature == nil {
		return workerFault("The request needs 'tags', and either 'signature' or 'inputs' and 'outputs'.")
	}
	if err := checkFolder(request.Path); err != nil {
		return err
	}
	var texts cStrings
	defer texts.free()
	path, tags := texts.add(request.Path), make([]*C.char, len(request.Tags))
	for i, tag := range request.Tags {
		tags[i] = texts.add(tag)
	}
	options := C.TF_NewSessionOptions()
	defer C.TF_DeleteSessionOptions(options)
	var metaGraph *C.TF_Buffer // a copy of the whole graph
	if !named {
		metaGraph = C.TF_NewBuffer()
		defer C.TF_DeleteBuffer(metaGraph)
	}
	err := j.call(func(status *C.TF_Status) {
		m.session = C.TF_LoadSessionFromSavedModel(
			options, nil, path, unsafe.SliceData(tags), C.int(len(tags)), m.graph, metaGraph, status)
	})
	if err != nil {
		return err
	}
	if named {
		return m.bindNames(request)
	}
	return m.bindSignature(unsafe.Slice((*byte)(metaGraph.data), metaGraph.length), *request.Signature)
}

func (m *model) bindSignature(metaGraph message, wanted string) (err error) {
	signatures := metaGraph.entries(metaGraphSignatures)
	signature, found := signatures[wanted]
	if !found {
		keys := "none"
		if len(signatures) > 0 {
			keys = "'" + strings.Join(slices.Sorted(maps.Keys(signatures)), "', '") + "'"
		}
		return runtimeFault("The SavedModel has no signature '%s'. It has %s.", wanted, keys)
	}
	if m.inputs, err = m.signaturePorts(signature.entries(signatureInputs)); err != nil {
		return err
	}
	m.outputs, err = m.signaturePorts(signature.entries(signatureOutputs))
	return err
}

// signaturePorts sorts by key, because protobuf writes a map in a different order each time.
func (m *model) signaturePorts(infos map[string]message) ([]port, error) {
	var ports []port
	for _, key := range slices.Sorted(maps.Keys(infos)) {
		info := infos[key]
		if info.bytes(tensorInfoSparse) != nil || info.bytes(tensorInfoComposite) != nil {
			return nil, workerFault(
				"The signature's '%s' is a sparse or composite tensor, which the protocol cannot carry.", key)
		}
		tensor, err := m.findTensor(string(info.bytes(tensorInfoName)))
		if err != nil {
			return nil, err
		}
		ports = append(ports, port{key, tensor})
	}
	return ports, nil
}
