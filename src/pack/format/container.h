/* A pack as a file: a table of parts, each compressed and checked alone. See docs/cores.md. */
#pragma once

#include "base/span.h"
#include "base/text.h"
#include "base/vec.h"
#include "target/core/input.h"

enum {
    PACK_VERSION = 1,
    /* Of the file, and of all its parts when they are unpacked. */
    PACK_SIZE_LIMIT = 1 << 30,
};

/* Packs store these numbers. */
enum part_kind {
    PART_DUMP = 1,
    PART_PROCESS,
    PART_STACKS,
    PART_LIBRARIES,
    PART_MEMORY,
};

struct part {
    uint32_t kind;
    struct text bytes;
};

/* A zeroed one is empty. */
typedef VEC(struct part) part_list;

/* Gives the text to fill, which moves when the next part is added. */
struct text *parts_add(part_list *parts, enum part_kind kind);
/* The last part if it is of that kind and small, or else a new one: damage costs a whole part. */
struct text *parts_go_on(part_list *parts, enum part_kind kind);
void parts_free(part_list *parts);

static inline struct span part_bytes(const struct part *part)
{
    return (struct span){(const uint8_t *)part->bytes.data, part->bytes.length};
}

/* Appends the whole file. Thorough compression takes twenty times as long. */
bool container_write(const part_list *parts, bool thorough, struct text *file, struct error *error);

bool container_is_pack(struct core_input *input);

struct losses {
    uint64_t whole_size, missing_bytes; /* at the end of the file */
    size_t damaged_parts;
};

/* Adds the parts that are intact. */
bool container_read(struct core_input *input, part_list *parts, struct losses *losses,
                    struct error *error);
