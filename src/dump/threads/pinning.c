#include "dump/threads/pinning.h"

#include "hotspot/loom/continuation_layout.h"
#include "hotspot/threads/java_threads.h"

static void add_reason(struct text *reasons, const char *reason)
{
    text_printf(reasons, "%s%s", reasons->length ? "; " : "", reason);
}

static bool is_call_into_java(struct vm *vm, const struct frame *frame)
{
    if (frame->kind != FRAME_STUB)
        return false;
    const struct code_point *point = code_point_at(vm, frame->pc);
    return frame->blob->kind == BLOB_UPCALL || (point && point->is_call_stub_return);
}

/* Frames of the VM or of native code cannot be moved to the heap. */
static void add_pinning_calls(const struct dump_builder *builder, const struct dump_thread *thread,
                              uint32_t pin_count, struct text *reasons)
{
    uint32_t initialisers = 0;
    uint32_t under_native = 0;
    for (size_t i = 1; i < thread->frame_count; i++) {
        const char *called = physical_location(thread, i - 1)->method_name;
        if (!is_call_into_java(builder->inspection->vm, &capture_of(builder, thread)->frames[i]))
            continue;
        ++*(called && strcmp(called, "<clinit>") == 0 ? &initialisers : &under_native);
    }
    if (pin_count > (builder->inspection->vm->layout.initialisers_pin ? initialisers : 0))
        add_reason(reasons, "is in a critical section");
    if (initialisers)
        add_reason(reasons, "runs a class initialiser");
    if (under_native)
        add_reason(reasons, "has a native frame on its stack");
    else if (thread->thread.vm_state == THREAD_IN_NATIVE)
        add_reason(reasons, "is in native code");
}

/* The VM counts only those that pin: all in older VMs, and later those of JNI or legacy locking. */
static bool holds_pinning_monitor(struct vm *vm, const struct dump_thread *thread,
                                  const struct snapshot *snapshot)
{
    uint64_t count;
    if (!java_thread_field(vm, thread->thread.java_thread, snapshot,
                           continuation_code(vm)->thread_monitor_count, &count) ||
        !count)
        return false;
    if (!thread->locks.wait || !thread->locks.wait->monitor)
        return true;
    /* The count includes the one that it is entering, or waits on. */
    for (size_t i = 0; i < thread->locks.count; i++)
        if (thread->locks.items[i].state == LOCK_HELD)
            return true;
    return false;
}

static const char *why_it_blocks_its_carrier(const struct dump_thread *thread)
{
    const struct wait *wait = thread->locks.wait;
    if (wait && wait->kind == WAIT_CLASS)
        return "waits for a class to be initialised";
    /* JDKs that can unmount here pass through the same state first, for a moment. */
    if (thread->thread.vm_state != THREAD_BLOCKED)
        return NULL;
    if (thread->thread.status & STATUS_BLOCKED)
        return "waits for a monitor";
    return thread->thread.status & STATUS_IN_WAIT ? "is in Object.wait" : NULL;
}

const char *why_pinned(struct dump_builder *builder, const struct dump_thread *thread,
                       const struct snapshot *snapshot, uint64_t entry)
{
    struct vm *vm = builder->inspection->vm;
    AUTO_TEXT struct text reasons = {0};
    const uint8_t *pin_count = snapshot_bytes(snapshot, entry + vm->layout.entry_pin_count.at, 4);
    add_pinning_calls(builder, thread, pin_count ? load_u32(pin_count) : 0, &reasons);
    if (holds_pinning_monitor(vm, thread, snapshot))
        add_reason(&reasons, "holds a monitor");
    const char *blocked = why_it_blocks_its_carrier(thread);
    if (blocked)
        add_reason(&reasons, blocked);
    return reasons.length ? arena_string(&builder->dump.arena, reasons.data, reasons.length) : NULL;
}
