#include "wire.h"

#include <string.h>

#include "transport.h"

enum { VARINT = 0, FIXED64 = 1, DELIMITED = 2, FIXED32 = 5 };
enum { LONGEST_VARINT = 10 };

typedef struct {
    uint64_t tag;
    uint64_t varint;
    Bytes bytes;
} Field;

static uint64_t tag(uint64_t number, int type) { return number << 3 | type; }

static bool take_bytes(Bytes *rest, uint64_t size, Bytes *taken) {
    if (size > rest->size) return false;
    *taken = (Bytes){rest->data, size};
    *rest = (Bytes){rest->data + size, rest->size - size};
    return true;
}

static bool take_varint(Bytes *rest, uint64_t *value) {
    *value = 0;
    Bytes byte;
    for (int i = 0; i < LONGEST_VARINT && take_bytes(rest, 1, &byte); i++) {
        *value |= (uint64_t)(*byte.data & 0x7F) << 7 * i;
        if (*byte.data < 0x80) return true;
    }
    return false;
}

static bool take_field(Bytes *rest, Field *field) {
    *field = (Field){0};
    if (!take_varint(rest, &field->tag) || field->tag >> 3 == 0) return false;
    switch (field->tag & 7) {
        case VARINT: return take_varint(rest, &field->varint);
        case FIXED64: return take_bytes(rest, 8, &field->bytes);
        case DELIMITED: return take_varint(rest, &field->varint) && take_bytes(rest, field->varint, &field->bytes);
        case FIXED32: return take_bytes(rest, 4, &field->bytes);
        default: return false;
    }
}

bool well_formed(Bytes message) {
    for (Field field; message.size;)
        if (!take_field(&message, &field)) return false;
    return true;
}

bool next_bytes(Bytes *message, uint64_t number, Bytes *value) {
    for (Field field; take_field(message, &field);) {
        if (field.tag == tag(number, DELIMITED)) {
            *value = field.bytes;
            return true;
        }
    }
    return false;
}

Bytes bytes_field(Bytes message, uint64_t number) {
    Bytes value = {0};
    while (next_bytes(&message, number, &value)) continue;
    return value;
}

uint64_t varint_field(Bytes message, uint64_t number) {
    uint64_t value = 0;
    for (Field field; take_field(&message, &field);)
        if (field.tag == tag(number, VARINT)) value = field.varint;
    return value;
}

static uint8_t *put_varint(uint8_t *end, uint64_t value) {
    for (; value >= 0x80; value >>= 7) *end++ = value | 0x80;
    *end++ = value;
    return end;
}

uint8_t *wrap_field(uint64_t number, Bytes value, size_t *size) {
    uint8_t *message = allocate(2 * LONGEST_VARINT + value.size, 1);
    uint8_t *end = put_varint(put_varint(message, tag(number, DELIMITED)), value.size);
    memcpy(end, value.data, value.size);
    *size = end - message + value.size;
    return message;
}

char *copy_text(Bytes text) {
    char *copy = allocate(text.size + 1, 1);
    return text.size ? memcpy(copy, text.data, text.size) : copy;
}
