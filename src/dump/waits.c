#include "dump/waits.h"

#include "hotspot/threads/class_init.h"
#include "hotspot/threads/java_threads.h"

/* How far below the top the call that began the wait can be. */
enum {
    CALL_DEPTH = 12
};

#define LOCKS "java.util.concurrent.locks."

static bool is_call(const struct location *location, const char *class_name, const char *prefix)
{
    return strncmp(location->method_name, prefix, strlen(prefix)) == 0 &&
           strcmp(location->class_name, class_name) == 0;
}

static bool came_through(const struct dump_thread *thread, const char *class_name,
                         const char *prefix)
{
    struct java_cursor cursor = {0};
    for (int depth = 0; depth < CALL_DEPTH && next_java_location(thread, &cursor); depth++)
        if (is_call(cursor.location, class_name, prefix))
            return true;
    return false;
}

static void take_owner(struct vm *vm, struct wait *wait, struct object thread)
{
    int64_t id;
    if (field_integer(vm, thread, thread_class_field(vm, "tid"), &id)) {
        wait->clue = (struct lock_owner){OWNER_JAVA_ID, (uint64_t)id};
        wait->owner_object = thread.address;
    }
}

static void wait_for_class(struct vm *vm, struct wait *wait, const struct klass *klass)
{
    uint64_t initialiser = klass_initialiser(vm, klass);
    *wait = (struct wait){.kind = WAIT_CLASS,
                          .object.class_name = klass->name,
                          .clue = {initialiser ? OWNER_ADDRESS : OWNER_NONE, initialiser},
                          .owner = NO_THREAD};
}

static struct object wait_for_monitor(struct vm *vm, struct wait *wait, uint64_t monitor)
{
    struct object object = {0};
    monitor_object(vm, monitor, &object);
    wait->kind = WAIT_MONITOR;
    wait->monitor = monitor;
    wait->object = wait->lock = lock_object_of(vm, object);
    wait->clue = monitor_owner(vm, monitor);
    return object;
}

static bool is_joining(struct vm *vm, const struct dump_thread *thread, struct object object)
{
    struct java_cursor cursor = {0};
    while (next_java_location(thread, &cursor) &&
           (cursor.location->hidden || is_call(cursor.location, "java.lang.Object", "wait"))) {
    }
    return cursor.location && is_call(cursor.location, "java.lang.Thread", "join") &&
           klass_extends(vm, object.klass, "java.lang.Thread");
}

static void wait_in_monitor(struct vm *vm, const struct dump_thread *thread, struct wait *wait,
                            uint64_t monitor)
{
    struct object object = wait_for_monitor(vm, wait, monitor);
    wait->reentering = thread->thread.status & STATUS_BLOCKED;
    if (wait->reentering)
        return;
    wait->kind = WAIT_NOTIFICATION;
    wait->timed = thread->thread.status & STATUS_TIMED;
    if (is_joining(vm, thread, object)) {
        wait->kind = WAIT_JOIN;
        wait->clue = (struct lock_owner){OWNER_NONE, 0};
        take_owner(vm, wait, object);
    }
}

/* Of a read lock's holders only the first is recorded. A writer has to wait for it in any case. */
static void find_lock_owner(struct vm *vm, const struct dump_thread *thread, struct wait *wait,
                            struct object lock)
{
    struct object owner;
    wait->lock = lock_object_of(vm, lock);
    if (object_member(vm, lock, "exclusiveOwnerThread", &owner) && !owner.klass &&
        object_member(vm, lock, "firstReader", &owner) && owner.klass) {
        wait->shared = came_through(thread, LOCKS "ReentrantReadWriteLock$WriteLock", "");
        if (!wait->shared)
            return;
    }
    take_owner(vm, wait, owner);
}

static bool is_condition(const struct klass *klass)
{
    return strcmp(klass->name, LOCKS "AbstractQueuedSynchronizer$ConditionObject") == 0 ||
           strcmp(klass->name, LOCKS "AbstractQueuedLongSynchronizer$ConditionObject") == 0;
}

static bool read_blocker(struct vm *vm, const struct dump_thread *thread, struct wait *wait)
{
    struct object self;
    struct object blocker;
    struct object lock;
    /* What was copied with a stack is the carrier's, and a pinned thread has its own. */
    bool found = thread->thread.blocker_known && !thread->thread.is_virtual
                     ? object_at(vm, thread->thread.blocker, &blocker)
                     : object_at(vm, thread->thread.object, &self) &&
                           field_object(vm, self, thread_class_field(vm, "parkBlocker"), &blocker);
    if (!found || !blocker.klass)
        return false;
    wait->kind = WAIT_PARK;
    wait->object = lock_object_of(vm, blocker);
    if (is_condition(blocker.klass)) {
        wait->kind = WAIT_CONDITION;
        if (object_member(vm, blocker, "this$0", &lock) && lock.klass)
            find_lock_owner(vm, thread, wait, lock);
    } else if (klass_extends(vm, blocker.klass, LOCKS "AbstractOwnableSynchronizer")) {
        find_lock_owner(vm, thread, wait, blocker);
        /* Latches and semaphores are such synchronizers too, but never have an owner. */
        if (wait->clue.kind != OWNER_NONE ||
            strncmp(blocker.klass->name, LOCKS, strlen(LOCKS)) == 0)
            wait->kind = WAIT_LOCK;
    }
    /* The status is younger than the stack. Where a deadlock could follow, both are asked. */
    wait->timed =
        thread->thread.status & STATUS_TIMED ||
        (wait->clue.kind != OWNER_NONE && (came_through(thread, LOCKS "LockSupport", "parkNanos") ||
                                           came_through(thread, LOCKS "LockSupport", "parkUntil")));
    return true;
}

static bool read_unmounted(struct vm *vm, const struct dump_thread *thread, struct wait *wait)
{
    struct object self;
    uint32_t status = thread->thread.status;
    if (status & STATUS_PARKED)
        return read_blocker(vm, thread, wait);
    uint64_t monitor =
        status & (STATUS_BLOCKED | STATUS_IN_WAIT) && object_at(vm, thread->thread.object, &self)
            ? virtual_thread_monitor(vm, self)
            : 0;
    if (monitor && came_through(thread, "java.lang.Object", "wait"))
        wait_in_monitor(vm, thread, wait, monitor);
    else if (monitor)
        wait_for_monitor(vm, wait, monitor);
    return monitor != 0;
}

/* The VM itself waits on an int[] while another thread initialises a class. */
static bool read_init_lock(struct vm *vm, const struct snapshot *snapshot, uint64_t java_sp,
                           struct wait *wait, uint64_t monitor)
{
    struct object lock;
    if (!monitor_object(vm, monitor, &lock) || strcmp(lock.klass->name, "[I") != 0)
        return false;
    struct klass *klass = class_behind_lock(vm, snapshot, java_sp, lock);
    if (klass)
        wait_for_class(vm, wait, klass);
    return klass != NULL;
}

static bool read_mounted(struct vm *vm, const struct dump_thread *thread,
                         const struct snapshot *snapshot, struct wait *wait)
{
    uint64_t self = thread->thread.java_thread;
    uint64_t pending;
    uint64_t waiting;
    if (!java_thread_field(vm, self, snapshot, vm->layout.thread_pending_monitor, &pending) ||
        !java_thread_field(vm, self, snapshot, vm->layout.thread_waiting_monitor, &waiting))
        return false;
    struct java_cursor top = {0};
    bool has_java = next_java_location(thread, &top);
    if (pending) {
        wait_for_monitor(vm, wait, pending);
        wait->reentering = pending == waiting;
        return true;
    }
    if (waiting) {
        uint64_t java_sp = has_java ? thread->frames[top.frame].sp : UINT64_MAX;
        if ((has_java && is_call(top.location, "java.lang.Object", "wait")) ||
            !read_init_lock(vm, snapshot, java_sp, wait, waiting))
            wait_in_monitor(vm, thread, wait, waiting);
        return true;
    }
    if (!has_java)
        return false;
    if (is_call(top.location, "jdk.internal.misc.Unsafe", "park") ||
        is_call(top.location, "sun.misc.Unsafe", "park"))
        return read_blocker(vm, thread, wait);
    struct klass *klass =
        thread->thread.vm_state == THREAD_BLOCKED && !(thread->thread.status & STATUS_TIMED)
            ? class_awaited_without_lock(vm, snapshot, self)
            : NULL;
    if (klass)
        wait_for_class(vm, wait, klass);
    return klass != NULL;
}

bool read_wait(struct dump *dump, const struct dump_thread *thread, const struct snapshot *snapshot,
               struct wait *wait)
{
    struct vm *vm = dump->inspection->vm;
    if (!thread->thread.java_thread)
        return thread->thread.is_virtual && read_unmounted(vm, thread, wait);
    return snapshot && !is_carrier(thread) && read_mounted(vm, thread, snapshot, wait);
}
