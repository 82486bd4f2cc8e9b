package main

// #include "tensorflow.h"
import "C"

// Field numbers from meta_graph.proto and saver.proto.
const (
	metaGraphGraph        = 2
	metaGraphSaver        = 3
	saverFilenameTensor   = 1
	saverRestoreOperation = 3
)

// readGraph checks the request first, so that a bad one never gets the runtime's verdict.
func readGraph(request loadRequest, path string) (message, error) {
	if request.Inputs == nil || request.Outputs == nil {
		return nil, workerFault("The request needs 'inputs' and 'outputs' as lists of strings.")
	}
	return readFile(path)
}

func loadGraphDef(j *job, m *model, request loadRequest) error {
	graph, err := readGraph(request, request.Path)
	if err != nil {
		return err
	}
	defer freeFile(graph)
	return m.openGraph(j, graph, request)
}

func loadMetaGraph(j *job, m *model, request loadRequest) error {
	path := request.Path + ".meta"
	metaGraph, err := readGraph(request, path)
	if err != nil {
		return err
	}
	defer freeFile(metaGraph)
	graph, saver := metaGraph.bytes(metaGraphGraph), metaGraph.bytes(metaGraphSaver)
	// The C API has no call that reads a MetaGraphDef, so the verdict on a damaged one is given here.
	if !metaGraph.wellFormed() || !saver.wellFormed() {
		return runtimeFault("%s is not a valid MetaGraphDef.", path)
	}
	if graph == nil {
		return runtimeFault("%s has no graph.", path)
	}
	if err := m.openGraph(j, graph, request); err != nil {
		return err
	}
	if len(saver) == 0 {
		return nil // a graph without variables is saved without one
	}
	return m.restore(j, saver, request.Path)
}

// openGraph takes a GraphDef in C memory, since cgo forbids a TF_Buffer that points into Go's.
func (m *model) openGraph(j *job, graph message, request loadRequest) error {
	buffer := C.TF_Buffer{data: address(graph), length: C.size_t(len(graph))}
	options := C.TF_NewImportGraphDefOptions()
	defer C.TF_DeleteImportGraphDefOptions(options)
	err := j.call(func(status *C.TF_Status) { C.TF_GraphImportGraphDef(m.graph, &buffer, options, status) })
	if err != nil {
		return err
	}
	if err := m.bindNames(request); err != nil {
		return err
	}
	return m.startSession(j)
}

// bindNames takes the request's inputs and outputs as tensor names.
func (m *model) bindNames(request loadRequest) (err error) {
	if m.inputs, err = m.namedPorts(request.Inputs); err != nil {
		return err
	}
	m.outputs, err = m.namedPorts(request.Outputs)
	return err
}

func (m *model) namedPorts(names []string) ([]port, error) {
	var ports []port
	for _, name := range names {
		tensor, err := m.findTensor(name)
		if err != nil {
			return nil, err
		}
		ports = append(ports, port{name, tensor})
	}
	return ports, nil
}

func (m *model) restore(j *job, saver message, prefix string) error {
	operation, err := m.findOperation(string(saver.bytes(saverRestoreOperation)))
	if err != nil {
		return err
	}
	filename, err := m.findTensor(string(saver.bytes(saverFilenameTensor)))
	if err != nil {
		return err
	}
	value, err := scalarString(prefix)
	if err != nil {
		return err
	}
	var feeds side
	defer feeds.free()
	feeds.add(filename, value)
	return m.call(j, feeds, side{}, operation)
}
