#include "report/dump/locks_json.h"

#include "report/frame_json.h"

static void add_object(struct text *text, const struct lock_object *object)
{
    if (object->address)
        json_add_address(text, "address", object->address);
    json_add_string(text, "class", object->class_name);
    json_add_string(text, "mirror_of", object->mirror_of);
}

static void add_mark(struct text *text, const char *key, bool is_set)
{
    if (is_set)
        json_add_boolean(text, key, true);
}

void json_add_wait(struct text *text, const struct dump *dump, const struct dump_order *order,
                   const struct dump_thread *thread)
{
    static const char *const kinds[] = {
        [WAIT_MONITOR] = "monitor",  [WAIT_NOTIFICATION] = "notification", [WAIT_JOIN] = "join",
        [WAIT_LOCK] = "lock",        [WAIT_CONDITION] = "condition",       [WAIT_PARK] = "park",
        [WAIT_CLASS] = "class_init",
    };
    const struct wait *wait = thread->locks.wait;
    if (!wait)
        return;
    text_add(text, ",\"waiting_for\":{\"kind\":\"");
    text_add(text, kinds[wait->kind]);
    text_add_char(text, '"');
    add_object(text, &wait->object);
    json_add_boolean(text, "timed", wait->timed);
    add_mark(text, "reentering", wait->reentering);
    if (wait->owner != NO_THREAD && dump->threads.items[wait->owner].selected)
        json_add_number(text, "owner", (int64_t)order->positions[wait->owner]);
    json_add_string(text, "owner_name", wait->owner_name);
    if (wait->owner_id)
        json_add_number(text, "owner_java_id", wait->owner_id);
    add_mark(text, "owner_ended", wait->owner_ended);
    add_mark(text, "shared", wait->shared);
    text_add_char(text, '}');
}

/* Leaves the lock's object open. */
static void begin_lock(struct text *text, size_t *count, const char *kind,
                       const struct lock_object *object)
{
    text_add(text, (*count)++ ? "},{\"kind\":\"" : ",\"locks\":[{\"kind\":\"");
    text_add(text, kind);
    text_add_char(text, '"');
    add_object(text, object);
}

static bool begin_frame_lock(struct text *text, size_t *count, const struct frame_lock *lock)
{
    if (lock->state == LOCK_RELEASED)
        return false;
    begin_lock(text, count, "monitor", &lock->object);
    add_mark(text, "eliminated", lock->state == LOCK_ELIMINATED);
    return true;
}

static void end_locks(struct text *text, size_t count)
{
    text_add(text, count ? "}]" : "");
}

void json_add_thread_locks(struct text *text, const struct dump_thread *thread, bool with_frames)
{
    size_t count = 0;
    for (const struct other_lock *lock = thread->locks.others; lock; lock = lock->next) {
        begin_lock(text, &count, lock->is_monitor ? "monitor" : "lock", &lock->object);
        add_mark(text, "shared", lock->shared);
    }
    size_t frame = 0;
    size_t locations_above = 0;
    for (size_t i = 0; with_frames && i < thread->locks.count; i++) {
        const struct frame_lock *lock = &thread->locks.items[i];
        for (; frame < lock->frame; frame++)
            locations_above += thread->sites[frame]->count;
        if (begin_frame_lock(text, &count, lock))
            json_add_number(text, "frame", (int64_t)(locations_above + lock->depth));
    }
    end_locks(text, count);
}

void json_add_location_locks(struct text *text, const struct dump_thread *thread, size_t frame,
                             size_t depth)
{
    size_t total;
    size_t count = 0;
    const struct frame_lock *locks = locks_at(&thread->locks, frame, depth, &total);
    for (size_t i = 0; i < total; i++)
        begin_frame_lock(text, &count, &locks[i]);
    end_locks(text, count);
}
