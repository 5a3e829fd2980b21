#include "pack/format/transfer.h"

#include <stdio.h>

#include "base/codec/protobuf.h"
#include "base/escape.h"

void shared_free(struct shared *shared)
{
    map_free(&shared->numbers);
    VEC_FREE(&shared->items);
}

void transfer_free(struct transfer *io)
{
    shared_free(&io->known_strings);
}

/* The sign is the lowest bit, so that -1 and NO_THREAD take one byte. */
uint64_t transfer_number(struct transfer *io, uint64_t value)
{
    if (!is_reading(io)) {
        text_add_varint(io->output, value << 1 ^ -(value >> 63));
        return value;
    }
    value = 0;
    for (unsigned shift = 0; require(io, io->input.size && shift < 64); shift += 7) {
        uint8_t byte = *io->input.bytes++;
        io->input.size--;
        value |= (uint64_t)(byte & 0x7f) << shift;
        if (byte < 0x80)
            return value >> 1 ^ -(value & 1);
    }
    return 0;
}

uint64_t transfer_below(struct transfer *io, uint64_t value, uint64_t limit)
{
    value = transfer_number(io, value);
    return require(io, value < limit) ? value : 0;
}

struct span transfer_bytes(struct transfer *io, struct span bytes)
{
    NUMBER(io, bytes.size);
    if (!is_reading(io)) {
        text_add_bytes(io->output, bytes.bytes, bytes.size);
        return bytes;
    }
    if (!require(io, bytes.size <= io->input.size))
        return (struct span){(const uint8_t *)"", 0};
    bytes.bytes = io->input.bytes;
    io->input = span_from(io->input, bytes.size);
    return bytes;
}

const void *transfer_shared(struct transfer *io, struct shared *shared, const void *item)
{
    uint64_t number = (uintptr_t)map_get(&shared->numbers, (uintptr_t)item);
    BELOW(io, number, shared->items.count + 1);
    return number ? shared->items.items[number - 1] : NULL;
}

void shared_add(struct transfer *io, struct shared *shared, const void *item)
{
    VEC_PUSH(&shared->items, item);
    if (!is_reading(io)) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        map_put(&shared->numbers, (uintptr_t)item, (void *)shared->items.count);
}

static const char *transfer_either(struct transfer *io, const char *string, bool is_lone)
{
    if (!transfer_number(io, string != NULL))
        return NULL;
    const char *known = transfer_shared(io, &io->known_strings, is_lone ? NULL : string);
    if (known)
        return known;
    string = string ? string : "";
    struct span bytes = transfer_bytes(io, (struct span){(const uint8_t *)string, strlen(string)});
    if (is_reading(io))
        string = is_lone ? arena_string(io->arena, (const char *)bytes.bytes, bytes.size)
                         : intern_bytes(io->strings, bytes.bytes, bytes.size);
    if (is_lone)
        VEC_PUSH(&io->known_strings.items, string);
    else
        shared_add(io, &io->known_strings, string);
    return string;
}

const char *transfer_string(struct transfer *io, const char *string)
{
    return transfer_either(io, string, false);
}

const char *transfer_lone_name(struct transfer *io, const char *name)
{
    return transfer_either(io, name, true) ?: "";
}

const char *transfer_name(struct transfer *io, const char *name)
{
    name = transfer_string(io, name);
    return name || !is_reading(io) ? name : "";
}

const char *transfer_words(struct transfer *io, const char *words)
{
    words = transfer_string(io, words);
    if (!words || !is_reading(io))
        return words;
    AUTO_TEXT struct text printable = {0};
    text_add_printable(&printable, words);
    return intern_string(io->strings, text_string(&printable));
}

void transfer_characters(struct transfer *io, char *buffer, size_t size)
{
    const char *string = transfer_name(io, is_reading(io) ? NULL : buffer);
    if (is_reading(io))
        snprintf(buffer, size, "%s", string);
}

void *transfer_array(struct transfer *io, const void *items, size_t *count, size_t item_size)
{
    /* Each item takes a byte at least. */
    BELOW(io, *count, io->input.size);
    return is_reading(io) ? arena_alloc(io->arena, (*count + 1) * item_size) : (void *)items;
}

void *transfer_optional(struct transfer *io, const void *item, size_t size)
{
    if (!transfer_number(io, item != NULL))
        return NULL;
    return is_reading(io) ? arena_alloc(io->arena, size) : (void *)item;
}
