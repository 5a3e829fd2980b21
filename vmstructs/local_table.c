#include "vmstructs/local_table.h"

enum {
    HAS_CHECKED_EXCEPTIONS = 0x2,
    HAS_VARIABLES = 0x4,
    HAS_HANDLERS = 0x8,
    HAS_GENERIC_SIGNATURE = 0x10,
    HAS_PARAMETERS = 0x20,
    ANNOTATION_FLAGS = 0x780, /* one pointer for each */
};

enum {
    CHECKED_EXCEPTION_SIZE = 2,
    PARAMETER_SIZE = 4,
    HANDLER_SIZE = 8,
    VARIABLE_SIZE = 12,
};

/* The tables are laid out from the end, each with its length after it. */
struct backwards {
    const uint8_t *bytes;
    size_t left;
    bool failed;
};

static uint16_t u16_at(const uint8_t *bytes)
{
    return (uint16_t)(bytes[0] | bytes[1] << 8);
}

static const uint8_t *take(struct backwards *reader, size_t size)
{
    reader->failed |= size > reader->left;
    reader->left -= reader->failed ? 0 : size;
    return reader->failed ? NULL : reader->bytes + reader->left;
}

static const uint8_t *take_table(struct backwards *reader, bool present, size_t element_size,
                                 size_t *count)
{
    const uint8_t *length = present ? take(reader, 2) : NULL;
    const uint8_t *table = length ? take(reader, u16_at(length) * element_size) : NULL;
    *count = table ? u16_at(length) : 0;
    return table;
}

bool const_method_has_names(uint32_t flags)
{
    return flags & (HAS_VARIABLES | HAS_PARAMETERS);
}

bool local_tables_open(const uint8_t *bytes, size_t size, uint32_t flags,
                       struct local_tables *tables)
{
    struct backwards reader = {bytes, size, false};
    size_t unused;
    take(&reader, 8 * (size_t)__builtin_popcount(flags & ANNOTATION_FLAGS));
    take(&reader, flags & HAS_GENERIC_SIGNATURE ? 2 : 0);
    tables->parameters =
        take_table(&reader, flags & HAS_PARAMETERS, PARAMETER_SIZE, &tables->parameter_count);
    take_table(&reader, flags & HAS_CHECKED_EXCEPTIONS, CHECKED_EXCEPTION_SIZE, &unused);
    take_table(&reader, flags & HAS_HANDLERS, HANDLER_SIZE, &unused);
    tables->variables =
        take_table(&reader, flags & HAS_VARIABLES, VARIABLE_SIZE, &tables->variable_count);
    return !reader.failed;
}

struct local_entry local_tables_variable(const struct local_tables *tables, size_t index)
{
    const uint8_t *entry = tables->variables + index * VARIABLE_SIZE;
    return (struct local_entry){u16_at(entry), u16_at(entry + 2), u16_at(entry + 4),
                                u16_at(entry + 6), u16_at(entry + 10)};
}

uint16_t local_tables_parameter(const struct local_tables *tables, size_t index)
{
    return index < tables->parameter_count ? u16_at(tables->parameters + index * PARAMETER_SIZE)
                                           : 0;
}
