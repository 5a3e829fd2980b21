#include "sampler/modes/lock_wait.h"

#include "dump/mounted.h"
#include "dump/threads/owners.h"
#include "dump/threads/waits.h"
#include "hotspot/heap/guard.h"
#include "model/activity.h"

static bool is_for_lock(const struct wait *wait)
{
    static const char *const ownerless[] = {"java.util.concurrent.locks.StampedLock",
                                            "java.util.concurrent.Semaphore$"};
    for (size_t i = 0; wait->kind == WAIT_PARK && i < COUNT_OF(ownerless); i++)
        if (strncmp(wait->object.class_name, ownerless[i], strlen(ownerless[i])) == 0)
            return true;
    return wait->kind == WAIT_MONITOR || wait->kind == WAIT_LOCK;
}

struct awaited_lock lock_awaited_by(struct sample_walker *walker,
                                    const struct sampled_thread *thread,
                                    const struct snapshot *snapshot)
{
    struct inspection *inspection = walker->inspection;
    struct dump_builder builder = {.inspection = inspection};
    size_t index = builder_add_thread(&builder, thread->thread);
    thread_describe(inspection, &thread_at(&builder, index)->thread, snapshot, &builder.dump.arena);
    dump_set_stacks(&builder, index, &walker->stack, snapshot);
    const struct dump_thread *waiter = thread_at(&builder, dump_topmost(&builder.dump, index));
    const struct wait *wait = waiter->locks.wait;
    struct awaited_lock lock = {0};
    if (wait && is_for_lock(wait) && !is_idle_worker(waiter)) {
        const struct lock_object *object = &wait->object;
        AUTO_TEXT struct text name = {0};
        if (object->mirror_of)
            text_printf(&name, "%s.class", object->mirror_of);
        else
            text_add(&name, object->class_name ? object->class_name : "[unknown]");
        lock =
            (struct awaited_lock){stack_table_string(walker->table, text_string(&name)),
                                  wait->monitor, object->address, heap_last_epoch(inspection->vm)};
    }
    dump_builder_free(&builder);
    return lock;
}

struct sampled_thread *lock_holder(struct sample_walker *walker, const struct awaited_lock *lock,
                                   const char **why_not)
{
    struct vm *vm = walker->inspection->vm;
    struct object object = {0};
    struct lock_owner owner = {OWNER_NONE, 0};
    if (lock->monitor) {
        monitor_object(vm, lock->monitor, &object);
        owner = monitor_owner(vm, lock->monitor);
    } else if (lock->epoch == heap_last_epoch(vm) && object_at(vm, lock->object, &object)) {
        owner = synchronizer_owner(vm, object);
    }
    if (owner.kind != OWNER_NONE)
        VEC_EACH(&walker->threads->threads, thread)
            if (!(*thread)->exited &&
                thread_is_owner(vm, &(*thread)->thread, owner, object.address))
                return *thread;
    if (!object.klass)
        *why_not = "a collection hid the lock's holder";
    else if (owner.kind == OWNER_NONE)
        *why_not = "the lock was changing hands, or records no holder";
    else
        *why_not = "the lock's holder is a virtual thread, or has just begun or ended";
    return NULL;
}
