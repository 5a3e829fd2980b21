#include "report/dump/locks_json.h"

#include "model/outside.h"

static const char *const wait_kinds[] = {
    [WAIT_MONITOR] = "monitor",     [WAIT_NOTIFICATION] = "notification",
    [WAIT_JOIN] = "join",           [WAIT_LOCK] = "lock",
    [WAIT_CONDITION] = "condition", [WAIT_PARK] = "park",
    [WAIT_CLASS] = "class_init",    [WAIT_CARRIER] = "carrier",
    [WAIT_MUTEX] = "mutex",         [WAIT_SOCKET] = "socket",
    [WAIT_PIPE] = "pipe",           [WAIT_PROCESS] = "process",
    [WAIT_FILE_LOCK] = "file_lock", [WAIT_IO] = "io",
};

enum {
    BLOCKERS_SHOWN = 64
};

static void add_object(struct json *json, const struct lock_object *object)
{
    if (object->address)
        json_address(json, "address", object->address);
    json_string(json, "class", object->class_name);
    json_string(json, "mirror_of", object->mirror_of);
}

static void add_outside_keys(struct json *json, const struct outside_wait *wait)
{
    static const char *const actions[] = {
        [IO_READ] = "read",     [IO_WRITE] = "write",   [IO_CONNECT] = "connect",
        [IO_ACCEPT] = "accept", [IO_SELECT] = "select",
    };
    json_string(json, "action", actions[wait->action]);
    if (wait->descriptor >= 0)
        json_number(json, "fd", wait->descriptor);
    json_string(json, "path", wait->path);
    json_string(json, "local", wait->local);
    json_string(json, "peer", wait->peer);
    if (wait->queues_known) {
        json_number(json, "receive_queue", (int64_t)wait->unread);
        json_number(json, "send_queue", (int64_t)wait->unsent);
    }
    if (wait->timeout_ms)
        json_number(json, "timeout_ms", (int64_t)wait->timeout_ms);
    json_mark(json, "uninterruptible", wait->uninterruptible);
    json_mark(json, "other_end_in_jvm", wait->ends_in_jvm);
    if (wait->kind == WAIT_MUTEX)
        json_address(json, "address", wait->address);
    json_string(json, "name", wait->mutex_name);
    if (wait->process) {
        json_number(json, "pid", wait->process->pid);
        json_string(json, "command", wait->process->command);
        if (wait->process->state)
            json_string(json, "process_state", (char[]){wait->process->state, '\0'});
    }
}

static void add_outside(struct json *json, const struct outside_wait *wait)
{
    size_t depth = 0;
    add_outside_keys(json, wait);
    for (; wait->process && wait->process->wait; depth++) {
        wait = wait->process->wait;
        json_begin_object(json, "process_waiting_for");
        json_string(json, "kind", wait_kinds[wait->kind]);
        add_outside_keys(json, wait);
    }
    for (; depth > 0; depth--)
        json_end_object(json);
}

void json_add_wait(struct json *json, const struct dump_order *order,
                   const struct dump_thread *thread)
{
    const struct wait *wait = thread->locks.wait;
    if (!wait)
        return;
    json_begin_object(json, "waiting_for");
    json_string(json, "kind", wait_kinds[wait->kind]);
    add_object(json, &wait->object);
    if (wait->monitor && !wait->object.class_name)
        json_address(json, "monitor", wait->monitor);
    json_boolean(json, "timed", wait->timed);
    json_mark(json, "reentering", wait->reentering);
    if (wait->owner != NO_THREAD && order->positions[wait->owner] != NO_THREAD)
        json_number(json, "owner", (int64_t)order->positions[wait->owner]);
    json_string(json, "owner_name", wait->owner_name);
    if (wait->owner_id)
        json_number(json, "owner_java_id", wait->owner_id);
    if (wait->blocker_count > 1 || wait->pool) {
        json_begin_array(json, wait->pool ? "any_of" : "all_of");
        for (size_t i = 0; i < wait->blocker_count && i < BLOCKERS_SHOWN; i++)
            if (order->positions[wait->blockers[i]] != NO_THREAD)
                json_number(json, NULL, (int64_t)order->positions[wait->blockers[i]]);
        json_end_array(json);
        json_number(json, "blockers", (int64_t)wait->blocker_count);
    }
    json_string(json, "pool", wait->pool ? wait->pool->class_name : NULL);
    json_mark(json, "behind_writer", wait->behind_writer);
    json_mark(json, "inferred", wait->inferred);
    json_mark(json, "owner_ended", wait->owner_ended);
    json_mark(json, "shared", wait->shared);
    json_mark(json, "listening", wait->listening);
    if (wait->outside)
        add_outside(json, wait->outside);
    json_end_object(json);
}

/* Leaves the lock's object open. */
static void begin_lock(struct json *json, size_t *count, const char *kind,
                       const struct lock_object *object)
{
    if ((*count)++)
        json_end_object(json);
    else
        json_begin_array(json, "locks");
    json_begin_object(json, NULL);
    json_string(json, "kind", kind);
    add_object(json, object);
}

static bool begin_frame_lock(struct json *json, size_t *count, const struct frame_lock *lock)
{
    if (lock->state == LOCK_RELEASED)
        return false;
    begin_lock(json, count, "monitor", &lock->object);
    json_mark(json, "eliminated", lock->state == LOCK_ELIMINATED);
    return true;
}

static void end_locks(struct json *json, size_t count)
{
    if (count) {
        json_end_object(json);
        json_end_array(json);
    }
}

void json_add_thread_locks(struct json *json, const struct dump_thread *thread, bool with_frames,
                           bool java_only)
{
    size_t count = 0;
    for (const struct other_lock *lock = thread->locks.others; lock; lock = lock->next) {
        begin_lock(json, &count, lock->is_monitor ? "monitor" : "lock", &lock->object);
        json_mark(json, "shared", lock->shared);
    }
    size_t frame = 0;
    size_t locations_above = 0;
    for (size_t i = 0; with_frames && i < thread->locks.count; i++) {
        const struct frame_lock *lock = &thread->locks.items[i];
        for (; frame < lock->frame; frame++)
            locations_above += java_only && !is_java(thread->sites[frame]->locations)
                                   ? 0
                                   : thread->sites[frame]->count;
        if (begin_frame_lock(json, &count, lock))
            json_number(json, "frame", (int64_t)(locations_above + lock->depth));
    }
    end_locks(json, count);
}

void json_add_location_locks(struct json *json, const struct dump_thread *thread, size_t frame,
                             size_t depth)
{
    size_t total;
    size_t count = 0;
    const struct frame_lock *locks = locks_at(&thread->locks, frame, depth, &total);
    for (size_t i = 0; i < total; i++)
        begin_frame_lock(json, &count, &locks[i]);
    end_locks(json, count);
}
