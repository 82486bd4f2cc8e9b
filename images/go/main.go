// A reader that calls TensorFlow's C API through cgo. docs/protocol.md is its specification.
package main

/*
#include <signal.h>
#include "tensorflow.h"

static void restore_abort(void) { signal(SIGABRT, SIG_DFL); }
*/
import "C"

import (
	"bufio"
	"encoding/json"
	"io"
	"log"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
)

const protocol = 1

// In a loadRequest, a field that the request lacks is nil or empty.
type loadRequest struct {
	Format, Loader, Path  string
	Signature             *string
	Tags, Inputs, Outputs []string
}

type loader struct {
	Format string `json:"format"`
	Name   string `json:"name"`
	Binds  string `json:"binds"`
	// load fills in a model whose graph is empty. If it fails, the caller drops what there is.
	load func(*job, *model, loadRequest) error
}

var loaders = []loader{
	{"savedmodel", "TF_LoadSessionFromSavedModel", "name", loadSavedModel},
	{"graphdef", "TF_GraphImportGraphDef", "name", loadGraphDef},
	{"metagraph", "SaverDef", "name", loadMetaGraph},
	{"tensorproto", "Const", "name", loadTensorProtos},
}

func hello() reply {
	versions := map[string]string{
		"tensorflow": C.GoString(C.TF_Version()),
		"go":         strings.TrimPrefix(runtime.Version(), "go"),
	}
	return reply{"protocol": protocol, "versions": versions, "loaders": loaders}
}

func load(j *job, m *model) (reply, error) {
	m.drop()
	var request loadRequest
	if err := j.decode(&request); err != nil {
		return nil, err
	}
	found := slices.IndexFunc(loaders, func(l loader) bool {
		return l.Format == request.Format && l.Name == request.Loader
	})
	if found < 0 {
		return nil, workerFault("This worker has no loader '%s' for the format '%s'.", request.Loader, request.Format)
	}
	if request.Path == "" {
		return nil, workerFault("The request needs 'path' as a string.")
	}
	m.graph = C.TF_NewGraph()
	if err := loaders[found].load(j, m, request); err != nil {
		m.drop()
		return nil, err
	}
	return reply{"inputs": names(m.inputs), "outputs": names(m.outputs)}, nil
}

func dispatch(j *job, m *model) (fields reply, err error) {
	// A crash would be blamed on the runtime.
	defer func() {
		if reason := recover(); reason != nil {
			err = workerFault("The worker panicked: %v\n%s", reason, debug.Stack())
		}
	}()
	if err := j.decode(&j.header); err != nil {
		return nil, err
	}
	switch j.header.Command {
	case "hello":
		return hello(), nil
	case "load":
		return load(j, m)
	case "run":
		return run(j, m)
	}
	return nil, workerFault("This worker has no command '%s'.", j.header.Command)
}

// openReplies keeps standard output for replies, and sends whatever else is printed to standard error.
func openReplies() *json.Encoder {
	descriptor, err := syscall.Dup(syscall.Stdout)
	if err == nil {
		err = syscall.Dup3(syscall.Stderr, syscall.Stdout, 0)
	}
	if err != nil {
		log.Fatalf("Cannot set aside standard output: %v", err)
	}
	syscall.CloseOnExec(descriptor)
	return json.NewEncoder(os.NewFile(uintptr(descriptor), "replies"))
}

func main() {
	// When TensorFlow aborts, Go's dump of goroutines would bury the reason at the end of standard error.
	C.restore_abort()

	replies, requests := openReplies(), bufio.NewReader(os.Stdin)
	var m model
	defer m.drop()
	for {
		line, err := requests.ReadBytes('\n')
		if err != nil && err != io.EOF {
			log.Fatalf("Cannot read a request: %v", err)
		}
		if len(line) == 0 {
			return
		}
		j := job{line: line}
		if err := replies.Encode(j.answer(dispatch(&j, &m))); err != nil {
			log.Fatalf("Cannot write a reply: %v", err)
		}
	}
}
