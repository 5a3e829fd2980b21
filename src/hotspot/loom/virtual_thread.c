#include "hotspot/loom/virtual_thread.h"

#include "hotspot/loom/continuation_layout.h"
#include "hotspot/loom/stack_chunk.h"

enum {
    STATE_SUSPENDED = 1 << 8,
    NESTING_LIMIT = 64,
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

bool virtual_thread_id(struct vm *vm, struct object thread, int64_t *id)
{
    return is_virtual_thread(vm, thread) &&
           field_integer(vm, thread, continuation_layout(vm)->id, id);
}

bool virtual_thread_status(struct vm *vm, struct object thread, uint32_t *status)
{
    const struct continuation_layout *layout = continuation_layout(vm);
    int64_t state;
    if (!layout || !field_integer(vm, thread, layout->state, &state) ||
        (uint64_t)(state & ~STATE_SUSPENDED) >= VIRTUAL_STATE_LIMIT)
        return false;
    *status = layout->statuses[state & ~STATE_SUSPENDED];
    return true;
}

enum walk_end virtual_thread_frames(struct vm *vm, struct object thread, frame_list *frames)
{
    const struct continuation_layout *layout = continuation_layout(vm);
    struct object nested[NESTING_LIMIT];
    int64_t mounted;
    if (!layout || !field_object(vm, thread, layout->cont, &nested[0]) ||
        !field_integer(vm, nested[0], layout->mounted, &mounted))
        return WALK_CONTINUATION;
    if (mounted)
        return WALK_NOT_CAPTURED;
    size_t count = 0;
    for (; nested[count].klass; count++)
        if (count + 1 == NESTING_LIMIT ||
            !field_object(vm, nested[count], layout->child, &nested[count + 1]))
            return WALK_CONTINUATION;
    while (count-- > 0)
        if (!continuation_frames(vm, nested[count], frames))
            return WALK_CONTINUATION;
    return WALK_COMPLETE;
}
