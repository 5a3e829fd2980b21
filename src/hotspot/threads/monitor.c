#include "hotspot/threads/monitor.h"

#include "vmstructs/mark_word.h"

enum {
    ANONYMOUS_OWNER = 1,
    DEFLATER_MARKER = 2,
    LOCKING_MODE_LOCK_STACKS = 2,
    MONITOR_LIMIT = 16 * 1000 * 1000,
};

struct lock_owner monitor_owner(struct vm *vm, uint64_t monitor)
{
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    uint64_t owner = peek_field(&peek, monitor, layout->monitor_owner);
    if (peek.failed || !owner || owner == UINT64_MAX)
        return (struct lock_owner){OWNER_NONE, 0};
    if (owner == ANONYMOUS_OWNER && layout->thread_lock_stack.present) {
        uint64_t locker = peek_field(&peek, monitor, layout->monitor_stack_locker);
        return (struct lock_owner){locker ? OWNER_ADDRESS : OWNER_LOCK_STACK, locker};
    }
    if (owner <= DEFLATER_MARKER)
        return (struct lock_owner){OWNER_NONE, 0};
    return (struct lock_owner){
        layout->thread_monitor_owner_id.present ? OWNER_JAVA_ID : OWNER_ADDRESS, owner};
}

bool monitor_object(struct vm *vm, uint64_t monitor, struct object *object)
{
    struct vm_field field = vm->layout.monitor_object;
    struct peek peek = vm_peek(vm);
    uint64_t value = peek_field(&peek, monitor, field);
    return object_from_vm_field(vm, field, value, object) && object->klass;
}

bool is_raw_monitor(struct vm *vm, uint64_t monitor)
{
    struct peek peek = vm_peek(vm);
    return !vm->layout.monitor_object.is_handle &&
           !peek_field(&peek, monitor, vm->layout.monitor_object) && !peek.failed;
}

static bool uses_lock_stacks(struct vm *vm)
{
    const struct flag *mode = flags_find(&vm->flags, "LockingMode");
    struct peek peek = vm_peek(vm);
    return mode ? peek_unsigned(&peek, mode->address, 4) == LOCKING_MODE_LOCK_STACKS
                : vm->layout.thread_lock_stack.present;
}

static bool is_monitor_of(struct vm *vm, uint64_t monitor, struct object object)
{
    struct object owned;
    return monitor_object(vm, monitor, &owned) && owned.address == object.address;
}

/* The VM's table is not exported. Its list is read once in each epoch, and only as far as needed.
 */
static uint64_t search_monitors(struct vm *vm, struct object object)
{
    const struct vm_layout *layout = &vm->layout;
    __auto_type index = &vm->monitor_index;
    struct peek peek = vm_peek(vm);
    if (index->epoch != vm->code_epoch) {
        map_free(&index->monitors);
        index->epoch = vm->code_epoch;
        index->unread =
            peek_static(&peek, nested_field(layout->monitors_in_use, layout->monitor_list_head));
    }
    while (!map_get(&index->monitors, object.address) && index->unread &&
           !map_get(&index->monitors, index->unread) &&
           index->monitors.count < 2 * (size_t)MONITOR_LIMIT) {
        struct object owned;
        void *monitor = (void *)(uintptr_t)index->unread;
        map_put(&index->monitors, index->unread, monitor);
        /* An object's newest monitor comes first. */
        if (monitor_object(vm, index->unread, &owned) && !map_get(&index->monitors, owned.address))
            map_put(&index->monitors, owned.address, monitor);
        index->unread = peek_field(&peek, index->unread, layout->monitor_next);
    }
    uint64_t monitor = (uintptr_t)map_get(&index->monitors, object.address);
    return is_monitor_of(vm, monitor, object) ? monitor : 0;
}

struct lock_owner object_owner(struct vm *vm, struct object object)
{
    struct peek peek = vm_peek(vm);
    uint64_t mark = peek_word(&peek, object.address);
    if (peek.failed)
        return (struct lock_owner){OWNER_NONE, 0};
    if (mark_state(mark) == MARK_FAST_LOCKED)
        return (struct lock_owner){uses_lock_stacks(vm) ? OWNER_LOCK_STACK : OWNER_ADDRESS, mark};
    if (mark_state(mark) == MARK_INFLATED)
        return monitor_owner(vm, is_monitor_of(vm, mark_pointer(mark), object)
                                     ? mark_pointer(mark)
                                     : search_monitors(vm, object));
    uint64_t favoured = mark_bias_owner(&vm->layout, mark);
    return (struct lock_owner){favoured ? OWNER_ADDRESS : OWNER_NONE, favoured};
}

uint64_t virtual_thread_monitor(struct vm *vm, struct object thread)
{
    int64_t waiter;
    struct object object;
    if (!object_integer(vm, thread, "objectWaiter", &waiter) || !waiter)
        return 0;
    struct peek peek = vm_peek(vm);
    uint64_t monitor = peek_field(&peek, (uint64_t)waiter, vm->layout.waiter_monitor);
    return monitor_object(vm, monitor, &object) ? monitor : 0;
}

size_t lock_stack_read(struct vm *vm, uint64_t java_thread, uint64_t entries[LOCK_STACK_LIMIT])
{
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    /* The top is an offset from the thread, not an index. */
    uint64_t base =
        peek_layout(&peek, nested_field(layout->thread_lock_stack, layout->lock_stack_base));
    uint64_t top = peek_field(&peek, java_thread,
                              nested_field(layout->thread_lock_stack, layout->lock_stack_top));
    uint64_t count = (top - base) / sizeof *entries;
    if (count > LOCK_STACK_LIMIT ||
        !peek_bytes(&peek, java_thread + base, entries, count * sizeof *entries))
        return 0;
    return peek.failed ? 0 : count;
}
