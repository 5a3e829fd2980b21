/* A ReentrantReadWriteLock records its first reader. Each other one has a count in a ThreadLocal.
 */
#include "dump/blockers/readers.h"

#include "hotspot/threads/java_threads.h"
#include "model/activity.h"

#define LOCK_CLASS "java.util.concurrent.locks.ReentrantReadWriteLock$"

bool waits_at_read_write_lock(const struct wait *wait)
{
    return wait->kind == WAIT_LOCK && wait->lock.class_name &&
           strncmp(wait->lock.class_name, LOCK_CLASS, strlen(LOCK_CLASS)) == 0;
}

static bool has_read_holds(struct vm *vm, struct object thread, struct object key, uint64_t hash)
{
    struct object map, table, entry, referent, counter;
    struct array array;
    int64_t count;
    if (!field_object(vm, thread, thread_class_field(vm, "threadLocals"), &map) ||
        !member_of(vm, map, "table", &table) || !object_array(vm, table, &array))
        return false;
    for (uint64_t step = 0; step < array.length; step++) {
        uint64_t slot = array.elements + (hash + step) % array.length * array.element_size;
        if (!object_in_slot(vm, slot, &entry) || !entry.klass)
            return false;
        if (member_of(vm, entry, "referent", &referent) && referent.address == key.address)
            return member_of(vm, entry, "value", &counter) &&
                   object_integer(vm, counter, "count", &count) && count > 0;
    }
    return false;
}

static bool object_of(struct blocker_search *search, const struct dump_thread *thread,
                      struct object *object)
{
    if (is_current(search, thread))
        return object_at(search->vm, thread->thread.object, object);
    return !thread->thread.is_virtual && thread->thread.java_thread &&
           java_thread_object(search->vm, thread->thread.java_thread, NULL, object);
}

static void note_reader(struct blocker_search *search, struct wait *wait, size_t index)
{
    struct dump_thread *reader = thread_at(search->builder, index);
    add_blocker(search, wait, index);
    for (const struct other_lock *lock = reader->locks.others; lock; lock = lock->next)
        if (lock->object.address == wait->lock.address)
            return;
    struct other_lock lock = {wait->lock, .shared = true, .next = reader->locks.others};
    reader->locks.others = arena_copy(&search->builder->dump.arena, &lock, sizeof lock);
}

static void find_readers(struct blocker_search *search, struct object lock, struct wait *wait)
{
    struct vm *vm = search->vm;
    struct object key, object;
    int64_t hash;
    size_t first =
        member_of(vm, lock, "firstReader", &object) ? index_of_thread(search, object) : NO_THREAD;
    if (first != NO_THREAD)
        note_reader(search, wait, first);
    if (!member_of(vm, lock, "readHolds", &key) ||
        !object_integer(vm, key, "threadLocalHashCode", &hash))
        return;
    for (size_t i = 0; i < search->builder->dump.threads.count; i++)
        if (i != first && object_of(search, thread_at(search->builder, i), &object) &&
            has_read_holds(vm, object, key, (uint32_t)hash))
            note_reader(search, wait, i);
}

static bool wants_to_write(const struct dump_thread *thread)
{
    return find_call(thread, LOCK_CLASS "WriteLock", "") != NULL;
}

static void link_to_first_writer(struct blocker_search *search, struct object lock,
                                 struct wait *wait)
{
    struct object node, thread;
    if (!member_of(search->vm, lock, "head", &node) ||
        !member_of(search->vm, node, "next", &node) ||
        !either_member_of(search->vm, node, "waiter", "thread", &thread))
        return;
    size_t index = index_of_thread(search, thread);
    const struct wait *other =
        index == NO_THREAD ? NULL : thread_at(search->builder, index)->locks.wait;
    if (!other || other->lock.address != wait->lock.address ||
        !wants_to_write(thread_at(search->builder, index)))
        return;
    add_blocker(search, wait, index);
    wait->behind_writer = true;
}

void link_readers(struct blocker_search *search)
{
    struct map linked = {0}; /* the first writer's wait, by lock */
    VEC_EACH(&search->builder->dump.threads, thread) {
        struct wait *wait = thread->locks.wait;
        struct object lock, writer;
        if (!wait || !waits_at_read_write_lock(wait) || !is_current(search, thread) ||
            !object_at(search->vm, wait->lock.address, &lock) ||
            member_of(search->vm, lock, "exclusiveOwnerThread", &writer))
            continue;
        if (!wants_to_write(thread)) {
            link_to_first_writer(search, lock, wait);
            continue;
        }
        const struct wait *first = map_get(&linked, lock.address);
        if (!first) {
            find_readers(search, lock, wait);
            map_put(&linked, lock.address, wait);
        } else if (first->blocker_count) {
            wait->blockers = first->blockers;
            wait->blocker_count = first->blocker_count;
            wait_set_owner(wait, &search->builder->dump, first->blockers[0]);
        }
        wait->shared |= wait->blocker_count > 0;
    }
    map_free(&linked);
}
