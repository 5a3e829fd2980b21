#include "dump/threads/locks.h"

#include "dump/threads/owners.h"
#include "dump/threads/tasks.h"
#include "dump/threads/waits.h"
#include "hotspot/threads/java_threads.h"
#include "hotspot/values/frame_values.h"

/*
 * A frame lists a monitor from before it is taken until after it is given up. Only the last one of
 * the innermost Java method can be in between, and there the object itself decides.
 */
static bool holds_last_monitor(struct vm *vm, const struct dump_thread *thread,
                               const struct frame_monitor *monitor)
{
    const struct wait *wait = thread->locks.wait;
    if (monitor->eliminated || thread->thread.vm_state == THREAD_IN_NATIVE ||
        (wait && (wait->kind != WAIT_MONITOR || wait->reentering)))
        return true;
    if (monitor->owner.state != VALUE_KNOWN || !monitor->owner.object.klass)
        return false;
    if (wait && wait->object.address == monitor->owner.object.address)
        return false;
    return thread_is_owner(vm, &thread->thread, object_owner(vm, monitor->owner.object),
                           monitor->owner.object.address);
}

static enum lock_state state_of(const struct frame_monitor *monitor, const struct wait *wait)
{
    if (monitor->eliminated)
        return LOCK_ELIMINATED;
    if (!wait || !wait->monitor || wait->kind == WAIT_CLASS)
        return LOCK_HELD;
    /* Where either object is unknown, this may be the one that Object.wait gave up. */
    uint64_t address = monitor->owner.object.address;
    bool in_wait = wait->kind != WAIT_MONITOR || wait->reentering;
    return (address && wait->object.address ? address == wait->object.address : in_wait)
               ? LOCK_RELEASED
               : LOCK_HELD;
}

static void read_frame_locks(struct dump_builder *builder, struct dump_thread *thread,
                             const struct snapshot *snapshot)
{
    struct vm *vm = builder->inspection->vm;
    struct java_cursor top = {0};
    if (!next_java_location(thread, &top))
        return;
    struct wait *wait = thread->locks.wait;
    /* Object.wait has given up one of the monitors, and only the heap says which. */
    if (vm_heap(vm)->closed && strcmp(top.location->class_name, "java.lang.Object") == 0)
        return;
    frame_monitor_list monitors = {0};
    VEC(struct frame_lock) locks = {0};
    struct frame_view view = {vm, snapshot, capture_of(builder, thread)->frames, top.frame};
    for (; view.index < thread->frame_count; view.index++) {
        monitors.count = 0;
        frame_monitors(&view, &monitors);
        VEC_EACH(&monitors, monitor) {
            if (wait && wait->object.address &&
                wait->object.address == monitor->owner.object.address)
                capture_of(builder, thread)->wait_seen_in_frame = true;
            bool is_last = view.index == top.frame && !monitor->depth && monitor == monitors.items;
            if (monitor->depth >= thread->sites[view.index]->count ||
                (is_last && !holds_last_monitor(vm, thread, monitor)))
                continue;
            VEC_PUSH(&locks, {lock_object_of(vm, monitor->owner.object), (uint32_t)view.index,
                              (uint16_t)monitor->depth, (uint8_t)state_of(monitor, wait)});
        }
    }
    thread->locks.count = locks.count;
    if (locks.count)
        thread->locks.items =
            arena_copy(&builder->dump.arena, locks.items, locks.count * sizeof *locks.items);
    VEC_FREE(&locks);
    VEC_FREE(&monitors);
}

void read_locks(struct dump_builder *builder, struct dump_thread *thread,
                const struct snapshot *snapshot)
{
    thread->locks = (struct thread_locks){0};
    capture_of(builder, thread)->tasks = (struct thread_tasks){0};
    capture_of(builder, thread)->run_count = snapshot ? snapshot->run_count : 0;
    if (!builder->inspection->vm)
        return;
    capture_of(builder, thread)->wait_seen_in_frame = false;
    read_wait(builder, thread, snapshot);
    read_frame_locks(builder, thread, snapshot);
    read_tasks(builder, thread, snapshot);
}
