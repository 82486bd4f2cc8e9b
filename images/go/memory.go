package main

/*
#include <stdlib.h>
#include "layout.h"
*/
import "C"

import (
	"io"
	"os"
	"syscall"
	"unsafe"
)

// readFile reads into C memory, which TensorFlow can keep, and which is freed without waiting for the collector.
func readFile(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	facts, err := file.Stat()
	if err != nil {
		return nil, err
	}
	if facts.IsDir() {
		return nil, workerFault("Cannot read %s: %w.", path, syscall.EISDIR)
	}
	memory := C.aligned_memory(C.size_t(facts.Size()))
	if memory == nil {
		return nil, workerFault("Cannot read %s: %w.", path, syscall.ENOMEM)
	}
	// Go does not promise to keep the address of a slice without capacity.
	data := unsafe.Slice((*byte)(memory), max(facts.Size(), 1))[:facts.Size()]
	if _, err := io.ReadFull(file, data); err != nil {
		freeFile(data)
		return nil, workerFault("Cannot read %s: %w.", path, err)
	}
	return data, nil
}

func freeFile(data []byte) { C.free(address(data)) }

// checkFolder keeps a folder that the worker cannot open from being reported as a model that TensorFlow refuses.
func checkFolder(path string) error {
	_, err := os.ReadDir(path)
	return err
}

func address(data []byte) unsafe.Pointer { return unsafe.Pointer(unsafe.SliceData(data)) }

// cStrings makes C strings, and frees them together.
type cStrings []*C.char

func (s *cStrings) add(text string) *C.char {
	copied := C.CString(text)
	*s = append(*s, copied)
	return copied
}

func (s *cStrings) free() {
	for _, each := range *s {
		C.free(unsafe.Pointer(each))
	}
}
