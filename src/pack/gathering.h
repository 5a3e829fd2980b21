/*
 * A pack takes its memory by being used: what the REPL may later ask for is asked for now, through
 * an inspection of the pack itself.
 */
#pragma once

#include "dump/threads/builder.h"
#include "pack/format/memory.h"

struct gathering {
    struct dump_builder *builder; /* of the source */
    struct inspection *inspection;
    struct memory_recorder *recorder;
    uint64_t heap_epoch; /* the source's, in which the pack's objects were taken; or 0 */
    struct text ignored;
};

/* Takes these bytes, as far as there are any. */
void gather_bytes(struct gathering *gathering, uint64_t address, size_t size);

/* Call after any reading of objects. False if they may have moved, and were dropped. */
bool confirm_objects(struct gathering *gathering);

static inline bool has_current_objects(const struct gathering *gathering,
                                       const struct dump_thread *thread)
{
    return gathering->heap_epoch &&
           capture_of(gathering->builder, thread)->heap_epoch == gathering->heap_epoch;
}
