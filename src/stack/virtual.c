#include "stack/virtual.h"

#include "hotspot/loom/continuation_layout.h"
#include "hotspot/loom/virtual_thread.h"
#include "hotspot/threads/java_threads.h"
#include "hotspot/walk/step_continuation.h"

bool stack_split(struct stack *whole, struct stack *mounted, struct stack *carrier)
{
    struct frame *frames = whole->frames.items;
    size_t split = 0;
    bool has_gap = false;
    for (; split < whole->frames.count; split++) {
        has_gap |= frames[split].flags & FRAME_AFTER_GAP;
        if (frames[split].flags & FRAME_CARRIER)
            break;
    }
    if (split == whole->frames.count)
        return false;
    frames[split].flags &= (uint8_t)~FRAME_AFTER_GAP;
    *mounted = (struct stack){.frames = {frames, split, 0}};
    *carrier = (struct stack){.frames = {frames + split, whole->frames.count - split, 0}};
    struct stack *first_to_fail = has_gap ? mounted : carrier;
    first_to_fail->end = whole->end;
    first_to_fail->end_address = whole->end_address;
    if (has_gap && whole->frames_at_last_end > split)
        carrier->end = whole->last_end;
    return true;
}

void stack_leave_thaw_to_carrier(struct stack *stack)
{
    if (stack->end != WALK_THAWING)
        return;
    struct frame *frame = stack->frames.items;
    struct frame *end = frame + stack->frames.count;
    while (frame < end && frame->kind == FRAME_NATIVE && !(frame->flags & FRAME_AFTER_GAP))
        frame++;
    if (end - frame < 2 || frame->kind != FRAME_STUB || !is_continuation_stubs(frame->blob) ||
        !(frame[1].flags & FRAME_CARRIER))
        return;
    frame[1].flags &= (uint8_t) ~(FRAME_AFTER_GAP | FRAME_CARRIER);
    bool fails_again = stack->frames_at_last_end > (size_t)(frame + 1 - stack->frames.items);
    stack->end = fails_again ? stack->last_end : WALK_COMPLETE;
    stack->end_address = 0;
}

bool thread_describe_virtual(struct inspection *inspection, struct object object,
                             struct thread *thread, struct arena *arena)
{
    struct vm *vm = inspection->vm;
    thread->is_virtual = thread->daemon = true;
    if (!virtual_thread_id(vm, object, &thread->java_id) ||
        !virtual_thread_status(vm, object, &thread->status))
        return false;
    thread->object = object.address;
    thread->name = thread_object_name(vm, object, arena);
    thread->state = java_state_of(thread->status);
    return true;
}

struct thread thread_mounted(struct inspection *inspection, const struct thread *carrier,
                             const struct snapshot *snapshot, const struct stack *carrier_stack,
                             struct arena *arena)
{
    struct vm *vm = inspection->vm;
    struct thread thread = *carrier;
    struct object continuation;
    struct object object = {0};
    thread.name = NULL;
    thread.object = 0;
    thread.java_id = 0;
    if (!entry_continuation(vm, carrier->java_thread, snapshot, carrier_stack->frames.items[0].sp,
                            &continuation) ||
        !virtual_thread_of_continuation(vm, continuation, &object))
        object.klass = NULL;
    thread_describe_virtual(inspection, object, &thread, arena);
    /* While it is mounted, the VM notes its waits in the carrier's Thread. */
    thread.status = carrier->status;
    thread.state = carrier->state;
    return thread;
}

bool thread_carries_match(struct inspection *inspection, const struct thread *carrier,
                          const struct selector *selectors, size_t count)
{
    struct object object;
    if (!inspection->vm || !mounted_virtual_thread(inspection->vm, carrier->java_thread, &object))
        return false;
    struct arena arena = {0};
    struct thread thread = {0};
    bool matches = thread_describe_virtual(inspection, object, &thread, &arena) &&
                   thread_matches(&thread, selectors, count);
    arena_free(&arena);
    return matches;
}
