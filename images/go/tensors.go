package main

// #include "layout.h"
import "C"

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"unsafe"
)

// TensorFlow aborts on a shape with more axes, which would look like its own crash.
const highestRank = 254

// A tensorFile is the protocol's description of a tensor.
type tensorFile struct {
	Name  string  `json:"name"`
	Dtype string  `json:"dtype"`
	Shape []int64 `json:"shape"`
	File  string  `json:"file"`
}

type dtype struct {
	name  string
	code  C.TF_DataType
	width int64
}

var dtypes = []dtype{
	{"float16", C.TF_HALF, 2}, {"float32", C.TF_FLOAT, 4}, {"float64", C.TF_DOUBLE, 8},
	{"int8", C.TF_INT8, 1}, {"int16", C.TF_INT16, 2}, {"int32", C.TF_INT32, 4}, {"int64", C.TF_INT64, 8},
	{"uint8", C.TF_UINT8, 1}, {"uint16", C.TF_UINT16, 2}, {"uint32", C.TF_UINT32, 4}, {"uint64", C.TF_UINT64, 8},
	{"complex64", C.TF_COMPLEX64, 8}, {"complex128", C.TF_COMPLEX128, 16},
	{"bool", C.TF_BOOL, 1}, {"string", C.TF_STRING, 0},
}

func (d dtype) holds(data []byte, count int64) bool {
	if d.code == C.TF_STRING {
		return bool(C.holds_strings(address(data), C.size_t(len(data)), C.size_t(count)))
	}
	size := int64(len(data))
	return size%d.width == 0 && size/d.width == count
}

func elementCount(shape []int64) (count int64, valid bool) {
	count = 1
	for _, length := range shape {
		if length < 0 || length > 0 && count > math.MaxInt64/length {
			return 0, false
		}
		count *= length
	}
	return count, shape != nil && len(shape) <= highestRank
}

func readTensor(t tensorFile) (*C.TF_Tensor, error) {
	found := slices.IndexFunc(dtypes, func(d dtype) bool { return d.name == t.Dtype })
	if found < 0 {
		return nil, workerFault("The protocol has no dtype '%s'.", t.Dtype)
	}
	d := dtypes[found]
	count, valid := elementCount(t.Shape)
	if !valid {
		return nil, workerFault("The request has no valid shape for %s.", t.File)
	}
	data, err := readFile(t.File)
	if err != nil {
		return nil, err
	}
	if !d.holds(data, count) {
		freeFile(data)
		return nil, workerFault("The %d bytes of %s are not %d elements of %s.", len(data), t.File, count, d.name)
	}
	shape, rank := (*C.int64_t)(unsafe.SliceData(t.Shape)), C.int(len(t.Shape))
	var tensor *C.TF_Tensor
	if d.code == C.TF_STRING {
		tensor = C.string_tensor(shape, rank, address(data), C.size_t(count))
		freeFile(data)
	} else {
		tensor = C.adopt_tensor(d.code, shape, rank, address(data), C.size_t(len(data)))
	}
	if tensor == nil {
		return nil, workerFault("Cannot make a tensor of %s.", t.File)
	}
	return tensor, nil
}

func scalarString(text string) (*C.TF_Tensor, error) {
	encoded := append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...)
	if tensor := C.string_tensor(nil, 0, address(encoded), 1); tensor != nil {
		return tensor, nil
	}
	return nil, workerFault("The worker ran out of memory.")
}

// writeElements returns false if the tensor's memory does not match its shape. Errors in writing stay in the writer.
func writeElements(writer *bufio.Writer, d dtype, tensor *C.TF_Tensor) bool {
	count := int64(C.TF_TensorElementCount(tensor))
	if d.code != C.TF_STRING {
		if int64(C.TF_TensorByteSize(tensor)) != count*d.width {
			return false
		}
		writer.Write(unsafe.Slice((*byte)(C.TF_TensorData(tensor)), count*d.width))
		return true
	}
	var text *C.char
	var size C.size_t
	for i := range count {
		if !C.string_at(tensor, C.size_t(i), &text, &size) {
			return false
		}
		writer.Write(binary.LittleEndian.AppendUint64(writer.AvailableBuffer(), uint64(size)))
		writer.Write(unsafe.Slice((*byte)(unsafe.Pointer(text)), size))
	}
	return true
}

func writeFile(path string, d dtype, tensor *C.TF_Tensor) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	writer := bufio.NewWriter(file)
	if !writeElements(writer, d, tensor) {
		err = workerFault("The memory of the tensor for %s does not match its shape.", path)
	}
	return cmp.Or(err, writer.Flush(), file.Close())
}

// writeTensor writes the file output-INDEX in the working directory.
func writeTensor(name string, index int, tensor *C.TF_Tensor) (tensorFile, error) {
	code := C.TF_TensorType(tensor)
	found := slices.IndexFunc(dtypes, func(d dtype) bool { return d.code == code })
	if found < 0 {
		return tensorFile{}, workerFault(
			"The output '%s' has TensorFlow's dtype %d, which the protocol cannot carry.", name, code)
	}
	path, err := filepath.Abs(fmt.Sprintf("output-%d", index))
	if err != nil {
		return tensorFile{}, err
	}
	shape := make([]int64, C.TF_NumDims(tensor))
	for axis := range shape {
		shape[axis] = int64(C.TF_Dim(tensor, C.int(axis)))
	}
	return tensorFile{name, dtypes[found].name, shape, path}, writeFile(path, dtypes[found], tensor)
}
