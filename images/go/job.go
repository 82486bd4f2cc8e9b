package main

/*
#include <time.h>
#include "tensorflow.h"
*/
import "C"

import (
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// A job is one request, and the CPU time that the runtime has spent on it.
type job struct {
	line   []byte
	header struct {
		ID      json.RawMessage
		Command string
	}
	spent time.Duration
}

type reply map[string]any

// A refusal is the runtime's fault, or the artifact's. Every other error is the worker's own.
type refusal string

func (r refusal) Error() string { return string(r) }

func runtimeFault(format string, arguments ...any) error {
	return refusal(fmt.Sprintf(format, arguments...))
}

func workerFault(format string, arguments ...any) error {
	return fmt.Errorf(format, arguments...)
}

func (j *job) decode(fields any) error {
	if err := json.Unmarshal(j.line, fields); err != nil {
		return workerFault("The request is malformed: %v", err)
	}
	return nil
}

func (j *job) answer(fields reply, err error) reply {
	if err != nil {
		// The JSON encoder writes U+FFFD for each byte of the message that is not UTF-8.
		fields = reply{"fault": "worker", "message": err.Error()}
		if errors.As(err, new(refusal)) {
			fields["fault"] = "runtime"
		}
	}
	fields["id"], fields["ok"], fields["seconds"] = j.header.ID, err == nil, j.spent.Seconds()
	return fields
}

// call times a call into TensorFlow, and returns its status as an error.
func (j *job) call(function func(*C.TF_Status)) error {
	status := C.TF_NewStatus()
	defer C.TF_DeleteStatus(status)
	started := cpuTime()
	function(status)
	j.spent += cpuTime() - started
	if C.TF_GetCode(status) != C.TF_OK {
		return refusal(C.GoString(C.TF_Message(status)))
	}
	return nil
}

func cpuTime() time.Duration {
	var now C.struct_timespec
	C.clock_gettime(C.CLOCK_PROCESS_CPUTIME_ID, &now)
	return time.Duration(now.tv_sec)*time.Second + time.Duration(now.tv_nsec)
}
