/* Decodes a class's table of fields, in either of its two encodings. */
#pragma once

#include "vmstructs/unsigned5.h"

struct field_info {
    /* Into the constant pool, or for an injected field into the VM's own symbols. */
    uint32_t name_index, signature_index;
    uint32_t offset;
    uint16_t access;
    bool injected;
    bool flat; /* it holds a value object's fields in place of a reference */
};

/* Masks of a field's flags in the stream. */
struct field_flags {
    uint32_t injected, flat;
    uint32_t optional_items; /* each of these that is set adds one number */
};

struct field_reader {
    struct unsigned5 stream;
    struct field_flags flags;
    bool packed; /* six 16-bit words a field, where later JDKs have a stream */
    uint32_t declared_count;
    uint32_t total_count;
    uint32_t next;
};

void field_reader_open_stream(struct field_reader *reader, struct unsigned5 stream,
                              struct field_flags flags);
void field_reader_open_packed(struct field_reader *reader, const uint8_t *bytes, size_t size,
                              uint32_t declared_count);
/* False at the end, or where the table is damaged. */
bool field_reader_next(struct field_reader *reader, struct field_info *field);
