#include "dump/locks.h"

#include "dump/lock_owners.h"
#include "dump/waits.h"
#include "hotspot/threads/java_threads.h"
#include "hotspot/values/frame_values.h"

bool next_java_location(const struct dump_thread *thread, struct java_cursor *cursor)
{
    cursor->depth += cursor->location != NULL;
    for (; cursor->frame < thread->frame_count; cursor->frame++, cursor->depth = 0) {
        const struct site *site = thread->sites[cursor->frame];
        if (cursor->depth < site->count && is_java(site->locations)) {
            cursor->location = &site->locations[cursor->depth];
            return true;
        }
    }
    return false;
}

bool is_carrier(const struct dump_thread *thread)
{
    return thread->thread.carried_id != 0;
}

struct lock_object lock_object_of(struct vm *vm, struct object object)
{
    if (!object.klass)
        return (struct lock_object){0};
    bool is_mirror = object.address && strcmp(object.klass->name, "java.lang.Class") == 0;
    const struct klass *mirrored = is_mirror ? mirrored_klass(vm, object) : NULL;
    return (struct lock_object){object.address, object.klass->name,
                                mirrored ? mirrored->name : NULL};
}

const struct frame_lock *locks_at(const struct thread_locks *locks, size_t frame, size_t depth,
                                  size_t *count)
{
    size_t low = 0;
    for (size_t high = locks->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const struct frame_lock *lock = &locks->items[middle];
        if (lock->frame < frame || (lock->frame == frame && lock->depth < depth))
            low = middle + 1;
        else
            high = middle;
    }
    size_t end = low;
    while (end < locks->count && locks->items[end].frame == frame &&
           locks->items[end].depth == depth)
        end++;
    *count = end - low;
    return *count ? &locks->items[low] : NULL;
}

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

static void read_frame_locks(struct dump *dump, struct dump_thread *thread,
                             const struct snapshot *snapshot)
{
    struct vm *vm = dump->inspection->vm;
    struct java_cursor top = {0};
    if (!next_java_location(thread, &top))
        return;
    struct wait *wait = thread->locks.wait;
    frame_monitor_list monitors = {0};
    VEC(struct frame_lock) locks = {0};
    struct frame_view view = {vm, snapshot, thread->frames, top.frame};
    for (; view.index < thread->frame_count; view.index++) {
        monitors.count = 0;
        frame_monitors(&view, &monitors);
        VEC_EACH(&monitors, monitor) {
            if (wait && wait->object.address &&
                wait->object.address == monitor->owner.object.address)
                wait->seen_in_frame = true;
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
            arena_copy(&dump->arena, locks.items, locks.count * sizeof *locks.items);
    VEC_FREE(&locks);
    VEC_FREE(&monitors);
}

void read_locks(struct dump *dump, struct dump_thread *thread, const struct snapshot *snapshot)
{
    thread->locks = (struct thread_locks){0};
    thread->run_count = snapshot ? snapshot->run_count : 0;
    if (!dump->inspection->vm)
        return;
    struct wait wait = {.owner = NO_THREAD};
    if (read_wait(dump, thread, snapshot, &wait))
        thread->locks.wait = arena_copy(&dump->arena, &wait, sizeof wait);
    read_frame_locks(dump, thread, snapshot);
}

static void forget_moved_objects(struct vm *vm, struct dump_thread *thread)
{
    for (size_t i = 0; i < thread->locks.count; i++) {
        struct lock_object *locked = &thread->locks.items[i].object;
        struct object object;
        if (locked->address &&
            !(object_at(vm, locked->address, &object) &&
              thread_is_owner(vm, &thread->thread, object_owner(vm, object), object.address)))
            *locked = (struct lock_object){0};
    }
}

/*
 * A stack that was copied before a collection names its objects by their old addresses. And once a
 * thread has gone on, the monitor that it waited for may be given to another object.
 */
static bool may_be_stale(const struct dump_thread *thread)
{
    const struct wait *wait = thread->locks.wait;
    return (thread->heap_moved && thread->locks.count) ||
           (wait && wait->monitor && !wait->seen_in_frame);
}

void link_locks(struct dump *dump)
{
    VEC(size_t) stale = {0};
    for (size_t i = 0; i < dump->threads.count; i++)
        if (may_be_stale(&dump->threads.items[i]))
            VEC_PUSH(&stale, i);
    if (stale.count && dump->inspection->target->live)
        dump_capture(dump, stale.items, stale.count);
    VEC_EACH(&stale, index)
        if (dump->threads.items[*index].heap_moved)
            forget_moved_objects(dump->inspection->vm, &dump->threads.items[*index]);
    VEC_FREE(&stale);
    resolve_owners(dump);
}
