/* What the tables do not say. Whoever reads such a field checks what it finds there. */
#pragma once

#include "vmstructs/layout.h"

/* Offsets and bits that are the same in every release. */
enum {
    /* In a debug build some structures begin with a vtable, which moves their fields this far. */
    DEBUG_VTABLE_SIZE = 8,
    /* A ContinuationEntry fills the frame of Continuation.enterSpecial. */
    ENTRY_PARENT = 8,
    ENTRY_CONTINUATION = 16,
    ENTRY_IS_VIRTUAL_THREAD = 32,
    LAYOUT_HELPER_FLAT = 1 << 29, /* an array that holds value objects in place */
    /* Generational ZGC's StackWatermark, and its iterator. */
    WATERMARK_STATE = 8, /* the colour, above a bit that says that every frame has it */
    WATERMARK_THREAD = 32,
    WATERMARK_ITERATOR = 40,
    ITERATOR_LAST_SP = 8,
};

/*
 * Where a Mutex is built on a pthread mutex, its owner is the word before that, and its name
 * follows a pthread_cond_t. These are the distances to the name, for both sizes of a
 * pthread_mutex_t.
 */
#define MUTEX_OWNER_BEFORE 8
#define MUTEX_NAME_DISTANCES                                                                       \
    {                                                                                              \
        88, 96                                                                                     \
    }

/* Adds those that follow from an exported neighbour, or else from the release. */
void vm_layout_add_unexported(struct vm_layout *layout);

/* Of the words at thread_poll_word. Only the exact value counts, in case the offset is wrong. */
bool poll_is_armed(const struct vm_layout *layout, uint64_t word, uint64_t next_word);
