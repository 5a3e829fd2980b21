/* ZGC's coloured references, which may still point to where an object was before it moved. */
#pragma once

#include "hotspot/vm.h"

/* NULL if the tables do not describe this ZGC. Lasts as long as the vm. */
struct zgc *zgc_open(struct vm *vm);

bool zgc_is_generational(const struct zgc *zgc);

/* Does what a load barrier would, without writing. Null gives 0. */
bool zgc_resolve(struct vm *vm, const struct zgc *zgc, uint64_t reference, uint64_t *address);
