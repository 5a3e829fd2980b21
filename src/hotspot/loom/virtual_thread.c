#include "hotspot/loom/virtual_thread.h"

#include "hotspot/loom/continuation_layout.h"
#include "hotspot/loom/stack_chunk.h"
#include "target/live/live.h"
#include "vmstructs/mark_word.h"

enum {
    STATE_SUSPENDED = 1 << 8,
    NESTING_LIMIT = 64,
    CONTINUATION_SIZE_LIMIT = 1024,
};

bool is_virtual_thread(struct vm *vm, struct object object)
{
    return object.klass && strcmp(object.klass->name, "java.lang.VirtualThread") == 0 &&
           continuation_layout(vm);
}

bool mounted_virtual_thread(struct vm *vm, uint64_t java_thread, struct object *thread)
{
    struct vm_field field = vm->layout.thread_virtual_thread;
    struct peek peek = vm_peek(vm);
    return java_thread && field.present &&
           object_from_vm_field(vm, field, peek_field(&peek, java_thread, field), thread) &&
           is_virtual_thread(vm, *thread);
}

/* The continuation's task is a closure over the thread. */
bool virtual_thread_of_continuation(struct vm *vm, struct object continuation,
                                    struct object *thread)
{
    const struct continuation_layout *layout = continuation_layout(vm);
    struct object task;
    struct object own;
    size_t count;
    if (!layout || !field_object(vm, continuation, layout->target, &task) || !task.klass)
        return false;
    for (const struct field *field = klass_fields(vm, task.klass, &count); count > 0;
         field++, count--)
        if (!(field->access & ACCESS_STATIC) && field_object(vm, task, field, thread) &&
            is_virtual_thread(vm, *thread) && field_object(vm, *thread, layout->cont, &own) &&
            own.address == continuation.address)
            return true;
    return false;
}

/* An old copy is marked as forwarded, or its references lead round to the new one. */
bool virtual_thread_has_moved(struct vm *vm, struct object thread)
{
    struct peek peek = vm_peek(vm);
    struct object continuation;
    struct object own;
    return mark_state(peek_word(&peek, thread.address)) == MARK_FORWARDED ||
           !field_object(vm, thread, continuation_layout(vm)->cont, &continuation) ||
           !virtual_thread_of_continuation(vm, continuation, &own) || own.address != thread.address;
}

bool virtual_thread_id(struct vm *vm, struct object thread, int64_t *id)
{
    return is_virtual_thread(vm, thread) &&
           field_integer(vm, thread, continuation_layout(vm)->id, id);
}

static bool status_of(const struct continuation_layout *layout, uint64_t state, uint32_t *status)
{
    state &= ~(uint64_t)STATE_SUSPENDED;
    if (state < VIRTUAL_STATE_LIMIT)
        *status = layout->statuses[state];
    return state < VIRTUAL_STATE_LIMIT;
}

bool virtual_thread_status(struct vm *vm, struct object thread, uint32_t *status)
{
    const struct continuation_layout *layout = continuation_layout(vm);
    int64_t state;
    return layout && field_integer(vm, thread, layout->state, &state) &&
           status_of(layout, (uint64_t)state, status);
}

enum walk_end copy_unmounted(struct vm *vm, struct object thread, struct memory_copy *copy,
                             struct unmounted_state *state)
{
    const struct continuation_layout *layout = continuation_layout(vm);
    struct object nested[NESTING_LIMIT];
    memory_copy_clear(copy);
    if (!layout || !layout->state || !field_object(vm, thread, layout->cont, &nested[0]) ||
        !nested[0].klass)
        return WALK_CONTINUATION;
    const uint8_t *number = memory_copy_add(
        copy, vm->target, thread.address + layout->state->offset, sizeof(uint32_t), BLOCK_WITNESS);
    if (!number || !status_of(layout, load_u32(number), &state->status))
        return WALK_CONTINUATION;
    state->preempted = layout->preempted[load_u32(number) % VIRTUAL_STATE_LIMIT];
    size_t size = (size_t)(layout->continuation_class->layout_helper & ~7);
    const uint8_t *fields =
        size <= CONTINUATION_SIZE_LIMIT && layout->mounted && layout->mounted->offset < size
            ? memory_copy_add(copy, vm->target, nested[0].address, size, BLOCK_WITNESS)
            : NULL;
    if (!fields)
        return WALK_CONTINUATION;
    if (fields[layout->mounted->offset])
        return WALK_NOT_CAPTURED;
    size_t witnesses = copy->blocks.count;
    size_t count = 0;
    for (; nested[count].klass; count++)
        if (count + 1 == NESTING_LIMIT ||
            !field_object(vm, nested[count], layout->child, &nested[count + 1]))
            return WALK_CONTINUATION;
    while (count-- > 0 && !copy->partial)
        if (!copy_chunks(vm, nested[count], FROZEN_BYTES_LIMIT, copy))
            copy->partial = true;
    state->has_run = copy->blocks.count > witnesses;
    return WALK_COMPLETE;
}

/* A mount too short to show in the fields still leaves a chunk without its top frames. */
static bool ends_in_unmount(struct vm *vm, const frame_list *frames, bool preempted)
{
    int bci;
    if (!frames->count)
        return false;
    const struct method *top = innermost_method(vm, frames->items, &bci);
    if (top && is_continuation_method(top, "yield0"))
        return true;
    /* Compiled code is preempted only in a stub or a native wrapper. */
    return preempted && (!top || frames->items[0].kind == FRAME_INTERPRETED);
}

enum walk_end unmounted_frames(struct vm *vm, const struct memory_copy *copy,
                               struct unmounted_state state, frame_list *frames)
{
    frames->count = 0;
    bool whole = chunk_frames(vm, copy, frames);
    if (state.has_run && (whole || frames->count) && !target_stands_still(vm->target) &&
        !ends_in_unmount(vm, frames, state.preempted)) {
        frames->count = 0;
        return WALK_CONTINUATION_CHANGED;
    }
    return whole ? WALK_COMPLETE : WALK_CONTINUATION;
}
