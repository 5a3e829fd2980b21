#include "vmstructs/scope_value.h"

enum tag {
    TAG_LOCATION,
    TAG_INT,
    TAG_OOP,
    TAG_LONG,
    TAG_DOUBLE,
    TAG_OBJECT,
    TAG_OBJECT_ID,
    TAG_BOX,
    TAG_MARKER,
    TAG_MERGE,
};

enum location_type {
    TYPE_INVALID,
    TYPE_NORMAL,
    TYPE_OOP,
    TYPE_INT_IN_LONG,
    TYPE_LONG,
    TYPE_FLOAT_IN_DOUBLE,
    TYPE_DOUBLE,
};

enum {
    TYPE_MASK = 15,
    IN_REGISTER = 16,
    OFFSET_SHIFT = 5,
    STACK_SLOT_SIZE = 4,
    NESTING_LIMIT = 64,
};

struct decoder {
    struct unsigned5 *stream;
    struct scope_dialect dialect;
    unsigned depth;
    uint64_t wanted_id;
    struct scope_value *wanted; /* receives that id's definition; may be NULL */
};

static enum scope_content content_of(uint32_t type, struct scope_dialect dialect)
{
    switch (type) {
    case TYPE_NORMAL:
    case TYPE_INT_IN_LONG:
        return CONTENT_32_BITS;
    case TYPE_LONG:
    case TYPE_DOUBLE:
        return CONTENT_64_BITS;
    case TYPE_OOP:
        return CONTENT_OOP;
    default:
        return type == dialect.narrow_oop_type ? CONTENT_NARROW_OOP : CONTENT_OTHER;
    }
}

static struct scope_value decode_location(struct unsigned5 *stream, struct scope_dialect dialect)
{
    uint32_t word = unsigned5_next(stream);
    if ((word & TYPE_MASK) == TYPE_INVALID)
        return (struct scope_value){.kind = SCOPE_DEAD};
    bool in_register = word & IN_REGISTER;
    return (struct scope_value){
        .kind = in_register ? SCOPE_IN_REGISTER : SCOPE_ON_STACK,
        .content = content_of(word & TYPE_MASK, dialect),
        .number = (uint64_t)(word >> OFFSET_SHIFT) * (in_register ? 1 : STACK_SLOT_SIZE),
    };
}

static uint64_t reversed(uint32_t bits)
{
    uint32_t result = 0;
    for (int i = 0; i < 32; i++, bits >>= 1)
        result = result << 1 | (bits & 1);
    return result;
}

static struct scope_value decode_constant(struct unsigned5 *stream, enum tag tag)
{
    struct scope_value value = {.kind = SCOPE_CONSTANT, .content = CONTENT_64_BITS};
    if (tag == TAG_DOUBLE) {
        value.number = reversed(unsigned5_next(stream)) << 32;
        value.number |= reversed(unsigned5_next(stream));
        return value;
    }
    value.number = (uint32_t)unsigned5_next_signed(stream);
    if (tag == TAG_LONG)
        value.number |= (uint64_t)(uint32_t)unsigned5_next_signed(stream) << 32;
    else
        value.content = CONTENT_32_BITS;
    return value;
}

static struct scope_value decode(struct decoder *decoder);

/* Every value takes a byte, so the stream's size bounds the count. */
static void skip_values(struct decoder *decoder, uint32_t count) /* NOLINT(misc-no-recursion) */
{
    decoder->stream->failed |= ++decoder->depth > NESTING_LIMIT;
    for (; count > 0 && !decoder->stream->failed; count--)
        decode(decoder);
    decoder->depth--;
}

/* NOLINTNEXTLINE(misc-no-recursion) */
static struct scope_value decode_definition(struct decoder *decoder, enum scope_value_kind kind)
{
    struct unsigned5 *stream = decoder->stream;
    struct scope_value value = {kind, CONTENT_OOP, unsigned5_next(stream), 0, 0};
    if (kind == SCOPE_OBJECT && decoder->dialect.objects_have_flag)
        unsigned5_byte(stream);
    value.parts = stream->position;
    skip_values(decoder, kind == SCOPE_MERGE || decoder->dialect.objects_have_properties ? 2 : 1);
    value.list = stream->position;
    skip_values(decoder, unsigned5_next(stream));
    if (decoder->wanted && value.number == decoder->wanted_id && !stream->failed)
        *decoder->wanted = value;
    return value;
}

static struct scope_value decode(struct decoder *decoder) /* NOLINT(misc-no-recursion) */
{
    struct unsigned5 *stream = decoder->stream;
    uint32_t tag = unsigned5_next(stream);
    switch (tag) {
    case TAG_LOCATION:
        return decode_location(stream, decoder->dialect);
    case TAG_INT:
    case TAG_LONG:
    case TAG_DOUBLE:
        return decode_constant(stream, tag);
    case TAG_OOP:
        return (struct scope_value){SCOPE_CONSTANT_OOP, CONTENT_OOP, unsigned5_next(stream), 0, 0};
    case TAG_OBJECT_ID:
        return (struct scope_value){SCOPE_OBJECT_ID, CONTENT_OOP, unsigned5_next(stream), 0, 0};
    case TAG_OBJECT:
    case TAG_BOX:
        return decode_definition(decoder, SCOPE_OBJECT);
    case TAG_MERGE:
        return decode_definition(decoder, SCOPE_MERGE);
    default:
        stream->failed |= tag != TAG_MARKER;
        return (struct scope_value){.kind = SCOPE_DEAD};
    }
}

uint32_t scope_list_open(struct unsigned5 *stream, size_t position)
{
    stream->position = position;
    return position ? unsigned5_next(stream) : 0;
}

bool scope_value_decode(struct unsigned5 *stream, struct scope_dialect dialect,
                        struct scope_value *value)
{
    *value = decode(&(struct decoder){.stream = stream, .dialect = dialect});
    return !stream->failed;
}

bool scope_monitor_decode(struct unsigned5 *stream, struct scope_dialect dialect,
                          struct scope_monitor *monitor)
{
    monitor->lock = decode_location(stream, dialect);
    scope_value_decode(stream, dialect, &monitor->owner);
    monitor->eliminated = unsigned5_byte(stream);
    return !stream->failed;
}

bool scope_pool_find(struct unsigned5 stream, struct scope_dialect dialect, size_t pool,
                     uint64_t id, struct scope_value *definition)
{
    struct decoder decoder = {&stream, dialect, 0, id, definition};
    *definition = (struct scope_value){.kind = SCOPE_DEAD};
    for (uint32_t count = scope_list_open(&stream, pool);
         count > 0 && !stream.failed && definition->kind == SCOPE_DEAD; count--)
        decode(&decoder);
    return definition->kind != SCOPE_DEAD;
}
