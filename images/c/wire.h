// Just enough of protobuf's wire format for the messages that the C API leaves to its caller.
#pragma once

#include <stddef.h>
#include <stdint.h>

// A view of memory that something else owns.
typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

// Whether all of the message's own fields are whole. The functions below stop at the first that is not.
bool well_formed(Bytes message);

// Finds the next length-delimited field with this number, and moves `message` past it.
bool next_bytes(Bytes *message, uint64_t number, Bytes *value);

// The last such field, as protobuf reads one that is not repeated. If there is none, `data` is nullptr or the value 0.
Bytes bytes_field(Bytes message, uint64_t number);
uint64_t varint_field(Bytes message, uint64_t number);

// A message with one length-delimited field, which the caller frees.
uint8_t *wrap_field(uint64_t number, Bytes value, size_t *size);

// A copy that ends in NUL, which the caller frees.
char *copy_text(Bytes text);
