#include "vmstructs/field_info.h"

#include <string.h>

enum packed_slot {
    SLOT_ACCESS,
    SLOT_NAME,
    SLOT_SIGNATURE,
    SLOT_INITIAL_VALUE,
    SLOT_OFFSET_LOW,
    SLOT_OFFSET_HIGH,
    SLOT_COUNT
};

enum {
    PACKED_HAS_GENERIC_SIGNATURE = 0x800,
    PACKED_TAG_BITS = 2,
};

void field_reader_open_stream(struct field_reader *reader, struct unsigned5 stream,
                              struct field_flags flags)
{
    *reader = (struct field_reader){.stream = stream, .flags = flags};
    reader->declared_count = unsigned5_next(&reader->stream);
    reader->total_count = reader->declared_count + unsigned5_next(&reader->stream);
}

void field_reader_open_packed(struct field_reader *reader, const uint8_t *bytes, size_t size,
                              uint32_t declared_count)
{
    *reader = (struct field_reader){
        .stream = {.bytes = bytes, .size = size},
        .packed = true,
        .declared_count = declared_count,
    };
}

static bool next_packed(struct field_reader *reader, struct field_info *field)
{
    uint16_t slots[SLOT_COUNT];
    struct unsigned5 *table = &reader->stream;
    if (table->position + sizeof slots > table->size)
        return false;
    memcpy(slots, table->bytes + table->position, sizeof slots);
    table->position += sizeof slots;
    /* Generic signatures follow the last field, one word each. */
    if (slots[SLOT_ACCESS] & PACKED_HAS_GENERIC_SIGNATURE)
        table->size -= sizeof slots[0];
    *field = (struct field_info){
        .name_index = slots[SLOT_NAME],
        .signature_index = slots[SLOT_SIGNATURE],
        .offset =
            ((uint32_t)slots[SLOT_OFFSET_HIGH] << 16 | slots[SLOT_OFFSET_LOW]) >> PACKED_TAG_BITS,
        .access = slots[SLOT_ACCESS],
        .injected = reader->next++ >= reader->declared_count,
    };
    return true;
}

bool field_reader_next(struct field_reader *reader, struct field_info *field)
{
    if (reader->packed)
        return next_packed(reader, field);
    if (reader->next >= reader->total_count)
        return false;
    reader->next++;
    field->name_index = unsigned5_next(&reader->stream);
    field->signature_index = unsigned5_next(&reader->stream);
    field->offset = unsigned5_next(&reader->stream);
    field->access = (uint16_t)unsigned5_next(&reader->stream);
    uint32_t flags = unsigned5_next(&reader->stream);
    field->injected = flags & reader->flags.injected;
    field->flat = flags & reader->flags.flat;
    for (int i = __builtin_popcount(flags & reader->flags.optional_items); i > 0; i--)
        unsigned5_next(&reader->stream);
    return !reader->stream.failed;
}
