#include "dump/threads/waits.h"

#include "hotspot/loom/virtual_thread.h"
#include "hotspot/threads/class_init.h"
#include "hotspot/threads/java_threads.h"
#include "hotspot/values/frame_values.h"
#include "hotspot/values/java_value.h"
#include "model/activity.h"

/* How far below the top the call that began the wait can be. */
enum {
    CALL_DEPTH = 12,
    QUEUE_LIMIT = 100 * 1000,
};

#define LOCKS "java.util.concurrent.locks."

struct reader {
    struct vm *vm;
    const struct dump_thread *thread;
    const struct frame *frames;
    const struct snapshot *snapshot;
    bool wants_node;
    struct wait wait;
    struct owner_clue clue;
};

struct lock_object lock_object_of(struct vm *vm, struct object object)
{
    if (!object.klass)
        return (struct lock_object){0};
    bool is_mirror = object.address && strcmp(object.klass->name, "java.lang.Class") == 0;
    const struct klass *mirrored = is_mirror ? mirrored_klass(vm, object) : NULL;
    return (struct lock_object){object.address, object.klass->name,
                                mirrored ? mirrored->name : NULL};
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

bool thread_has_ended(struct vm *vm, struct object thread)
{
    uint32_t status;
    bool daemon;
    bool known = is_virtual_thread(vm, thread) ? virtual_thread_status(vm, thread, &status)
                                               : thread_object_status(vm, thread, &status, &daemon);
    return known && status & STATUS_TERMINATED;
}

static void take_owner(struct reader *reader, struct object thread)
{
    int64_t id;
    if (field_integer(reader->vm, thread, thread_class_field(reader->vm, "tid"), &id)) {
        reader->clue.owner = (struct lock_owner){OWNER_JAVA_ID, (uint64_t)id};
        reader->clue.thread_object = thread.address;
    }
}

static void wait_for_class(struct reader *reader, const struct klass *klass)
{
    uint64_t initialiser = klass_initialiser(reader->vm, klass);
    reader->wait =
        (struct wait){.kind = WAIT_CLASS, .object.class_name = klass->name, .owner = NO_THREAD};
    reader->clue.owner = (struct lock_owner){initialiser ? OWNER_ADDRESS : OWNER_NONE, initialiser};
}

static struct object wait_for_monitor(struct reader *reader, uint64_t monitor)
{
    struct vm *vm = reader->vm;
    struct object object = {0};
    monitor_object(vm, monitor, &object);
    reader->wait.kind = WAIT_MONITOR;
    reader->wait.monitor = monitor;
    reader->wait.object = reader->wait.lock = lock_object_of(vm, object);
    reader->clue.owner = monitor_owner(vm, monitor);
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

static void wait_in_monitor(struct reader *reader, uint64_t monitor)
{
    const struct dump_thread *thread = reader->thread;
    struct object object = wait_for_monitor(reader, monitor);
    reader->wait.reentering = thread->thread.status & STATUS_BLOCKED;
    if (reader->wait.reentering)
        return;
    reader->wait.kind = WAIT_NOTIFICATION;
    reader->wait.timed = thread->thread.status & STATUS_TIMED;
    if (is_joining(reader->vm, thread, object)) {
        reader->wait.kind = WAIT_JOIN;
        reader->clue.owner = (struct lock_owner){OWNER_NONE, 0};
        take_owner(reader, object);
    }
}

/* Of a read lock's holders only the first is recorded. A writer has to wait for it in any case. */
static void find_lock_owner(struct reader *reader, struct object lock)
{
    struct vm *vm = reader->vm;
    struct object owner;
    reader->wait.lock = lock_object_of(vm, lock);
    if (object_member(vm, lock, "exclusiveOwnerThread", &owner) && !owner.klass &&
        object_member(vm, lock, "firstReader", &owner) && owner.klass) {
        reader->wait.shared =
            came_through(reader->thread, LOCKS "ReentrantReadWriteLock$WriteLock", "");
        if (!reader->wait.shared)
            return;
    }
    take_owner(reader, owner);
}

struct lock_owner synchronizer_owner(struct vm *vm, struct object lock)
{
    struct reader reader = {.vm = vm};
    struct object owner;
    if ((object_member(vm, lock, "exclusiveOwnerThread", &owner) && owner.klass) ||
        object_member(vm, lock, "firstReader", &owner))
        take_owner(&reader, owner);
    return reader.clue.owner;
}

static bool is_condition(const struct klass *klass)
{
    return strcmp(klass->name, LOCKS "AbstractQueuedSynchronizer$ConditionObject") == 0 ||
           strcmp(klass->name, LOCKS "AbstractQueuedLongSynchronizer$ConditionObject") == 0;
}

static uint64_t find_queue_node(struct vm *vm, struct object lock, uint64_t thread)
{
    struct object node, waiter;
    bool found = object_member(vm, lock, "tail", &node);
    for (int count = 0; found && node.klass && count < QUEUE_LIMIT; count++) {
        if ((object_member(vm, node, "waiter", &waiter) ||
             object_member(vm, node, "thread", &waiter)) &&
            waiter.address == thread)
            return node.address;
        found = object_member(vm, node, "prev", &node);
    }
    return 0;
}

/* Some JDKs park for a ForkJoinTask without naming it as the blocker. */
static struct object joined_task(struct reader *reader)
{
    struct java_cursor cursor = {0};
    for (int depth = 0; depth < CALL_DEPTH && next_java_location(reader->thread, &cursor);
         depth++) {
        struct frame_view view = {reader->vm, reader->snapshot, reader->frames, cursor.frame};
        if (!is_call(cursor.location, "java.util.concurrent.ForkJoinTask", "awaitDone"))
            continue;
        struct java_value task = frame_local(&view, (uint32_t)cursor.depth, 0, TYPE_REFERENCE);
        if (task.state == VALUE_KNOWN)
            return task.object;
    }
    return (struct object){0};
}

static bool read_blocker(struct reader *reader)
{
    struct vm *vm = reader->vm;
    const struct dump_thread *thread = reader->thread;
    struct object self;
    struct object blocker;
    struct object lock;
    /* What was copied with a stack is the carrier's, and a pinned thread has its own. */
    bool found = thread->thread.blocker_known && !thread->thread.is_virtual
                     ? object_at(vm, thread->thread.blocker, &blocker)
                     : object_at(vm, thread->thread.object, &self) &&
                           field_object(vm, self, thread_class_field(vm, "parkBlocker"), &blocker);
    if (found && !blocker.klass)
        blocker = joined_task(reader);
    if (!found || !blocker.klass)
        return false;
    reader->wait.kind = WAIT_PARK;
    reader->wait.object = lock_object_of(vm, blocker);
    if (is_condition(blocker.klass)) {
        reader->wait.kind = WAIT_CONDITION;
        if (object_member(vm, blocker, "this$0", &lock) && lock.klass)
            find_lock_owner(reader, lock);
    } else if (klass_extends(vm, blocker.klass, LOCKS "AbstractOwnableSynchronizer")) {
        find_lock_owner(reader, blocker);
        /* Latches and semaphores are such synchronizers too, but never have an owner. */
        if (reader->clue.owner.kind != OWNER_NONE ||
            strncmp(blocker.klass->name, LOCKS, strlen(LOCKS)) == 0)
            reader->wait.kind = WAIT_LOCK;
        if (reader->wants_node)
            reader->clue.queue_node = find_queue_node(vm, blocker, thread->thread.object);
    } else if (klass_extends(vm, blocker.klass, "java.util.concurrent.FutureTask") &&
               object_member(vm, blocker, "runner", &lock)) {
        take_owner(reader, lock);
    }
    /* The status is younger than the stack, so both are asked. */
    reader->wait.timed = thread->thread.status & STATUS_TIMED ||
                         came_through(thread, LOCKS "LockSupport", "parkNanos") ||
                         came_through(thread, LOCKS "LockSupport", "parkUntil");
    return true;
}

static bool read_unmounted(struct reader *reader)
{
    const struct dump_thread *thread = reader->thread;
    struct object self;
    uint32_t status = thread->thread.status;
    if (status & STATUS_PARKED)
        return read_blocker(reader);
    uint64_t monitor = status & (STATUS_BLOCKED | STATUS_IN_WAIT) &&
                               object_at(reader->vm, thread->thread.object, &self)
                           ? virtual_thread_monitor(reader->vm, self)
                           : 0;
    if (monitor && came_through(thread, "java.lang.Object", "wait"))
        wait_in_monitor(reader, monitor);
    else if (monitor)
        wait_for_monitor(reader, monitor);
    return monitor != 0;
}

/* The VM itself waits on an int[] while another thread initialises a class. */
static bool read_init_lock(struct reader *reader, uint64_t java_sp, uint64_t monitor)
{
    struct object lock;
    if (!monitor_object(reader->vm, monitor, &lock) || strcmp(lock.klass->name, "[I") != 0)
        return false;
    struct klass *klass = class_behind_lock(reader->vm, reader->snapshot, java_sp, lock);
    if (klass)
        wait_for_class(reader, klass);
    return klass != NULL;
}

static bool read_mounted(struct reader *reader)
{
    struct vm *vm = reader->vm;
    const struct dump_thread *thread = reader->thread;
    uint64_t self = thread->thread.java_thread;
    uint64_t pending;
    uint64_t waiting;
    if (!java_thread_field(vm, self, reader->snapshot, vm->layout.thread_pending_monitor,
                           &pending) ||
        !java_thread_field(vm, self, reader->snapshot, vm->layout.thread_waiting_monitor, &waiting))
        return false;
    struct java_cursor top = {0};
    bool has_java = next_java_location(thread, &top);
    if (pending && is_raw_monitor(vm, pending))
        return false;
    if (pending) {
        wait_for_monitor(reader, pending);
        reader->wait.reentering = pending == waiting;
        return true;
    }
    /* Only the heap tells the other waits apart, and whether they are over. */
    if (vm_heap(vm)->closed)
        return false;
    if (waiting) {
        uint64_t java_sp = has_java ? reader->frames[top.frame].sp : UINT64_MAX;
        if ((has_java && is_call(top.location, "java.lang.Object", "wait")) ||
            !read_init_lock(reader, java_sp, waiting))
            wait_in_monitor(reader, waiting);
        return true;
    }
    if (!has_java)
        return false;
    if (is_call(top.location, "jdk.internal.misc.Unsafe", "park") ||
        is_call(top.location, "sun.misc.Unsafe", "park"))
        return read_blocker(reader);
    struct klass *klass =
        thread->thread.vm_state == THREAD_BLOCKED && !(thread->thread.status & STATUS_TIMED)
            ? class_awaited_without_lock(vm, reader->snapshot, self)
            : NULL;
    if (klass)
        wait_for_class(reader, klass);
    return klass != NULL;
}

static bool is_inside_lock(const struct dump_thread *thread)
{
    struct java_cursor cursor = {0};
    for (int depth = 0; depth < CALL_DEPTH && next_java_location(thread, &cursor) &&
                        origin_of(cursor.location) == ORIGIN_JDK;
         depth++)
        if (strncmp(cursor.location->class_name, LOCKS "AbstractQueued",
                    strlen(LOCKS "AbstractQueued")) == 0 &&
            strcasestr(cursor.location->method_name, "acquire"))
            return true;
    return false;
}

/* Until a woken thread gets a CPU, it has the state of its wait, but no stack without a stop. */
static bool is_just_woken(const struct dump_thread *thread)
{
    return !thread->frame_count && !thread->exited &&
           (thread->thread.state == STATE_WAITING || thread->thread.state == STATE_BLOCKED);
}

void read_wait(struct dump_builder *builder, struct dump_thread *thread,
               const struct snapshot *snapshot)
{
    struct thread_capture *capture = capture_of(builder, thread);
    struct reader reader = {
        builder->inspection->vm, thread, capture->frames, snapshot, .wants_node = builder->look > 0,
        .wait.owner = NO_THREAD};
    if (thread->thread.java_thread ? snapshot && !is_carrier(thread) && read_mounted(&reader)
                                   : thread->thread.is_virtual && read_unmounted(&reader))
        thread->locks.wait = arena_copy(&builder->dump.arena, &reader.wait, sizeof reader.wait);
    struct object owner;
    if (object_at(reader.vm, reader.clue.thread_object, &owner) && owner.klass &&
        thread_has_ended(reader.vm, owner))
        reader.clue.ended_name = thread_object_name(reader.vm, owner, &builder->dump.arena);
    capture->clue = reader.clue;
    thread->evidence.elusive =
        thread->thread.java_thread &&
        (is_just_woken(thread) || (!thread->locks.wait && is_inside_lock(thread)));
}
