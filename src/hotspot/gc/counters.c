#include "hotspot/gc/counters.h"

#include "base/cleanup.h"

uint64_t read_counters(struct vm *vm, struct perf_data *counters)
{
    struct peek peek = vm_peek(vm);
    uint8_t prologue[PERF_PROLOGUE_SIZE];
    uint64_t address = peek_static(&peek, vm->layout.perf_prologue);
    size_t size = address && target_read(vm->target, address, prologue, sizeof prologue)
                      ? perf_data_size(prologue)
                      : 0;
    AUTO_FREE uint8_t *bytes = alloc_bytes(size);
    perf_data_parse(bytes, size && target_read(vm->target, address, bytes, size) ? size : 0,
                    counters);
    return size ? address : 0;
}
