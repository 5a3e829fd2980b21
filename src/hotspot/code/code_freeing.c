#include "hotspot/code/code_freeing.h"

struct code_moment code_moment_now(struct vm *vm)
{
    struct code_moment now = {.code_known = vm->code_known,
                              .metadata_epoch = vm->metadata_epoch,
                              .safepoint_changes = vm->safepoint_counter.changes,
                              .collections = gc_counts_now(vm)};
    /* Code is freed by the sweeper where there is one, and by the collector. */
    uint64_t reclaimed_at = vm_symbol(vm, SYMBOL_SWEPT_METHODS);
    uint64_t cycle_at = vm_symbol(vm, SYMBOL_UNLOADING_CYCLE);
    uint32_t reclaimed = 0;
    uint8_t cycle = 0;
    if ((reclaimed_at && !target_read(vm->target, reclaimed_at, &reclaimed, sizeof reclaimed)) ||
        (cycle_at && !target_read(vm->target, cycle_at, &cycle, sizeof cycle)))
        return now;
    now.counters = (uint64_t)reclaimed << 8 | cycle;
    now.has_counters = reclaimed_at || cycle_at;
    return now;
}
