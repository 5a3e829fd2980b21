#include "hotspot/gc/gc_locker.h"

#include "base/cleanup.h"

size_t threads_in_critical_regions(struct vm *vm, const uint64_t *java_threads, size_t count,
                                   bool *inside)
{
    struct vm_field field = vm->layout.thread_critical_depth;
    AUTO_FREE int32_t *depths = alloc_zeroed(count, sizeof *depths);
    AUTO_FREE struct read_request *requests = alloc_zeroed(count, sizeof *requests);
    size_t asked = 0;
    for (size_t i = 0; i < count && field.present; i++)
        if (java_threads[i])
            requests[asked++] = (struct read_request){java_threads[i] + field.at, &depths[i],
                                                      sizeof *depths, false};
    target_read_many(vm->target, requests, asked);
    size_t found = 0;
    for (size_t i = 0; i < count; i++) {
        inside[i] = depths[i] > 0;
        found += inside[i];
    }
    return found;
}

bool collection_is_locked_out(struct vm *vm)
{
    static const char *const requests[] = {SYMBOLS_GC_LOCKER_REQUEST};
    for (size_t i = 0; i < COUNT_OF(requests); i++) {
        uint8_t is_pending;
        uint64_t address = vm_symbol(vm, requests[i]);
        if (address && target_read(vm->target, address, &is_pending, 1) && is_pending)
            return true;
    }
    int64_t count;
    uint64_t address = vm_flag(vm, "UseZGC") ? vm_symbol(vm, SYMBOL_Z_CRITICAL_COUNT) : 0;
    return address && target_read(vm->target, address, &count, sizeof count) && count < 0;
}
