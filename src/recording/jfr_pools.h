/* The constants of the chunk being written. Each is encoded when an event first needs it. */
#pragma once

#include "base/text.h"
#include "recording/jfr_schema.h"

struct jfr_pool {
    struct map keys;     /* by address in the stack table */
    struct text entries; /* not yet written */
    uint64_t count;      /* of those */
    uint64_t last_key;   /* never goes back: the JDK would take a key for the last chunk's value */
};

/* Zero it, then set `table`. */
struct jfr_pools {
    const struct stack_table *table;
    struct jfr_pool pools[JFR_WRITTEN_TYPES];
    VEC(uint32_t) method_of_frame;
    struct map tid_owners, earlier_tid_owners;
};

/* Each gives a key. That of a NULL string is 0. */
uint64_t jfr_symbol_key(struct jfr_pools *pools, const char *string);
uint64_t jfr_class_key(struct jfr_pools *pools, const char *name);
uint64_t jfr_jvm_key(struct jfr_pools *pools, const struct jvm_info *jvm);
uint64_t jfr_thread_key(struct jfr_pools *pools, const struct event_thread *thread);
uint64_t jfr_stack_key(struct jfr_pools *pools, const struct stack_trace *stack);

/* Starts a chunk, which has no constants of the last. */
void jfr_pools_begin_chunk(struct jfr_pools *pools);
/* Adds a checkpoint with the new entries, `distance` after the last. False if there are none. */
bool jfr_add_checkpoint(struct text *text, struct jfr_pools *pools, uint64_t distance);
void jfr_pools_free(struct jfr_pools *pools);
