#include "hotspot/threads/allocated.h"

#include "hotspot/threads/java_threads.h"

#define LARGEST_TLAB (UINT64_C(1) << 34)

bool vm_counts_allocations(const struct vm *vm)
{
    const struct vm_layout *layout = &vm->layout;
    return layout->thread_allocated_bytes.present && layout->thread_tlab.present &&
           layout->tlab_start.present && layout->tlab_top.present;
}

bool thread_allocated_bytes(struct vm *vm, const struct thread *thread, uint64_t *bytes)
{
    if (!thread->java_thread)
        return false;
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    uint64_t tlab = thread->java_thread + peek_layout(&peek, layout->thread_tlab);
    uint64_t start = peek_field(&peek, tlab, layout->tlab_start);
    uint64_t used = peek_field(&peek, tlab, layout->tlab_top) - start;
    *bytes = peek_field(&peek, thread->java_thread, layout->thread_allocated_bytes) +
             (start && used < LARGEST_TLAB ? used : 0);

    /* The record of a thread that has ended is freed, or is another thread's. */
    java_thread_list found = {0};
    java_threads_locate(vm, &thread->java_thread, 1, &found);
    bool is_own = found.count && found.items[0].nid == thread->nid;
    VEC_FREE(&found);
    return is_own && !peek.failed;
}
