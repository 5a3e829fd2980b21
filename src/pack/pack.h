/*
 * A pack as a target. It holds a finished dump, which is never put together anew from memory of
 * several moments, and beside it the memory that the REPL and another walk need.
 */
#pragma once

#include "pack/format/libraries.h"
#include "pack/format/memory.h"
#include "stack/inspection.h"

typedef VEC(const char *) remark_list;

struct pack {
    struct target target;
    struct libraries libraries;
    struct memory_recorder recorder; /* has a source while the pack is made */

    /* Of one that was read from a file */
    char *path;
    part_list parts;
    memory_runs memory;
    struct intern_pool strings;
};

static inline struct pack *pack_of(struct target *target)
{
    return (struct pack *)target;
}

/* Tells the user of any losses, and repeats what was said while it was made. */
struct target *pack_open(struct core_input *input, struct error *error);

/* An empty pack, which takes from the source whatever it is asked for. */
struct target *pack_new(struct inspection *source);

/* Owns the target. It has no vm if the pack lacks that memory. */
struct inspection *pack_inspect(struct target *target, enum debuginfo_level debuginfo);

/* The pack's description of its process, and what was said to the user while it was made. */
void pack_write_process(struct target *target, const remark_list *remarks, struct text *part);

/* NULL if the part was lost. */
const struct part *pack_part(const struct pack *pack, enum part_kind kind);

/* Fails for a pack, which has only some objects. */
bool target_has_heap(const struct target *target, struct error *error);
