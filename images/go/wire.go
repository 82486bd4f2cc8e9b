package main

import (
	"encoding/binary"
	"iter"
)

// A message is a serialised protobuf. This file reads just enough for those that the C API leaves to its caller.
type message []byte

const (
	wireVarint    = 0
	wireFixed64   = 1
	wireDelimited = 2
	wireFixed32   = 5
)

type field struct {
	number, kind, varint uint64
	bytes                message
}

func (m *message) takeVarint() (uint64, bool) {
	value, size := binary.Uvarint(*m)
	if size <= 0 {
		return 0, false
	}
	*m = (*m)[size:]
	return value, true
}

func (m *message) takeBytes(size uint64) (taken message, ok bool) {
	if size > uint64(len(*m)) {
		return nil, false
	}
	taken, *m = (*m)[:size], (*m)[size:]
	return taken, true
}

func (m *message) takeField() (field, bool) {
	tag, ok := m.takeVarint()
	f := field{number: tag >> 3, kind: tag & 7}
	if !ok || f.number == 0 {
		return f, false
	}
	switch f.kind {
	case wireVarint:
		f.varint, ok = m.takeVarint()
	case wireFixed64:
		f.bytes, ok = m.takeBytes(8)
	case wireDelimited:
		if f.varint, ok = m.takeVarint(); ok {
			f.bytes, ok = m.takeBytes(f.varint)
		}
	case wireFixed32:
		f.bytes, ok = m.takeBytes(4)
	default:
		ok = false
	}
	return f, ok
}

// wellFormed says whether all of the message's own fields are whole. The methods below stop at the first that is not.
func (m message) wellFormed() bool {
	for len(m) > 0 {
		if _, ok := m.takeField(); !ok {
			return false
		}
	}
	return true
}

func (m message) fields(number, kind uint64) iter.Seq[field] {
	return func(yield func(field) bool) {
		for rest := m; ; {
			f, ok := rest.takeField()
			if !ok || f.number == number && f.kind == kind && !yield(f) {
				return
			}
		}
	}
}

// last is the field that protobuf takes for one that is not repeated.
func (m message) last(number, kind uint64) (found field) {
	for found = range m.fields(number, kind) {
	}
	return found
}

// bytes is nil if there is no such field.
func (m message) bytes(number uint64) message { return m.last(number, wireDelimited).bytes }

func (m message) varint(number uint64) uint64 { return m.last(number, wireVarint).varint }

// entries reads a map from strings to messages.
func (m message) entries(number uint64) map[string]message {
	const key, value = 1, 2
	found := map[string]message{}
	for entry := range m.fields(number, wireDelimited) {
		found[string(entry.bytes.bytes(key))] = entry.bytes.bytes(value)
	}
	return found
}

// wrapped is a message whose only field is m.
func (m message) wrapped(number uint64) message {
	header := binary.AppendUvarint(nil, number<<3|wireDelimited)
	return append(binary.AppendUvarint(header, uint64(len(m))), m...)
}
