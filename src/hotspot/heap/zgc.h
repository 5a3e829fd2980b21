/* ZGC's coloured references, which may still point to where an object was before it moved. */
#pragma once

#include "hotspot/vm.h"

/* NULL if the tables do not describe this ZGC. Lasts as long as the vm. */
struct zgc *zgc_open(struct vm *vm);

bool zgc_is_generational(const struct zgc *zgc);

/* Asks the target, not the page cache. The colour changes when objects begin to move. */
bool zgc_good_colour(struct vm *vm, const struct zgc *zgc, uint64_t *colour);

struct zgc_lookup {
    uint64_t address; /* 0 for null */
    /* If its page is being relocated: the forwarding entry that says, or will say, where to. */
    uint64_t entry;
    bool moved;
};

/* Does what a load barrier would, without writing. */
bool zgc_resolve(struct vm *vm, const struct zgc *zgc, uint64_t reference,
                 struct zgc_lookup *lookup);

bool zgc_entry_is_used(const struct zgc *zgc, uint64_t entry);
