#include "hotspot/code_freeing.h"

bool code_freeing_mark(struct vm *vm, uint64_t *mark)
{
    /* Code is freed by the sweeper where there is one, and by the collector. */
    uint64_t reclaimed_at = vm_symbol(vm, "_ZN14NMethodSweeper28_total_nof_methods_reclaimedE");
    uint64_t cycle_at = vm_symbol(vm, "_ZN9CodeCache16_unloading_cycleE");
    uint32_t reclaimed = 0;
    uint8_t cycle = 0;
    if ((reclaimed_at && !target_read(vm->target, reclaimed_at, &reclaimed, sizeof reclaimed)) ||
        (cycle_at && !target_read(vm->target, cycle_at, &cycle, sizeof cycle)))
        return false;
    *mark = (uint64_t)reclaimed << 8 | cycle;
    return reclaimed_at || cycle_at;
}
