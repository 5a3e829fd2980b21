#include "hotspot/continuation.h"

bool is_return_barrier(struct vm *vm, const struct code_point *point, uint64_t pc)
{
    if (point->blob->kind != BLOB_STUB_ROUTINES || point->is_call_stub_return ||
        !strstr(point->blob->name, "ontinuation"))
        return false;
    struct peek peek = vm_peek(vm);
    return pc == peek_word(&peek, vm_symbol(vm, "_ZN12StubRoutines19_cont_returnBarrierE"));
}

enum walk_end step_return_barrier(struct java_walk *walk)
{
    walk_add_frame(walk, FRAME_STUB)->blob =
        code_cache_blob_at(walk->vm, walk->cursor.registers.pc);
    return WALK_CONTINUATION;
}
