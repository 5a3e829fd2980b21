#include "hotspot/heap/extent.h"

bool heap_extent(struct vm *vm, uint64_t *start, uint64_t *end)
{
    struct peek peek = vm_peek(vm);
    uint64_t region = peek_static(&peek, vm->layout.collected_heap) +
                      peek_layout(&peek, vm_find_field(vm, "CollectedHeap::_reserved"));
    *start = peek_field(&peek, region, vm_find_field(vm, "MemRegion::_start"));
    *end = *start + 8 * peek_field(&peek, region, vm_find_field(vm, "MemRegion::_word_size"));
    return !peek.failed && *end > *start;
}
