/* Locks and waits in a pack, and what the parts of its model share. */
#pragma once

#include "dump/threads/builder.h"
#include "model/outside.h"
#include "pack/format/transfer.h"

struct model_transfer {
    struct transfer io;
    struct dump_builder *builder;
    size_t thread_count;
    struct shared sites, pools;
    uint64_t heap_epoch; /* as model_write was given it */
};

/* Each gives what was read, or else its argument. */
size_t transfer_thread_or_none(struct model_transfer *model, size_t index);
const size_t *transfer_indexes(struct model_transfer *model, const size_t *indexes, size_t *count);
const struct pool *transfer_pool(struct model_transfer *model, const struct pool *pool);
const struct outside_wait *transfer_outside(struct transfer *io, const struct outside_wait *wait);

/* The thread has its sites. */
void transfer_locks(struct model_transfer *model, struct dump_thread *thread);
