#include "hotspot/heap/gc_counts.h"

struct gc_counts gc_counts_now(struct vm *vm)
{
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    uint64_t heap = peek_static(&peek, layout->collected_heap);
    uint8_t header[256];
    uint64_t count;
    uint64_t full_count;
    uint64_t in_pause;
    if (peek.failed || !target_read(vm->target, heap, header, sizeof header) ||
        !copied_field(header, sizeof header, layout->collection_count, &count) ||
        !copied_field(header, sizeof header, layout->full_collection_count, &full_count) ||
        !copied_field(header, sizeof header, layout->collector_is_active, &in_pause))
        return (struct gc_counts){.in_pause = true, .unreadable = true};
    return (struct gc_counts){(uint32_t)count, (uint32_t)full_count, in_pause != 0, false};
}

const char *gc_counts_obstacle(struct gc_counts counts)
{
    if (counts.unreadable)
        return "the collector's state cannot be read";
    return counts.in_pause ? "a collection was under way" : NULL;
}
