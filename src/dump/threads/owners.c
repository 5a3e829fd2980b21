#include "dump/threads/owners.h"

#include "dump/threads/waits.h"
#include "hotspot/heap/guard.h"
#include "hotspot/loom/virtual_thread.h"
#include "hotspot/threads/java_threads.h"
#include "hotspot/values/stack_oops.h"

/* Each maps to a dump_thread. */
struct owners {
    struct dump_builder *builder;
    struct vm *vm;
    uint64_t epoch; /* the heap's, now */
    struct map by_id;
    struct map by_address;    /* JavaThreads, and the places in stacks that were asked for */
    struct map by_frame_lock; /* by object_key */
    struct map by_lock_stack; /* by object; filled on first use */
    bool lock_stacks_read;
    struct map listed;  /* the object_keys among the threads' other locks */
    struct map listers; /* by owner: the first waiter that gave it such a lock */
};

static uint64_t epoch_of(const struct owners *owners, const struct dump_thread *thread)
{
    return capture_of(owners->builder, thread)->heap_epoch;
}

/* After a collection, the same address may be another object's. */
static uint64_t object_key(uint64_t address, uint64_t epoch)
{
    return address ^ epoch << 48;
}

static bool has_id(const struct thread *thread)
{
    return thread->object || (thread->heap_unknown && thread->java_id);
}

static bool is_in_stack(const struct thread *thread, uint64_t address)
{
    return address >= thread->stack_low && address < thread->stack_high;
}

static size_t locked_objects(struct vm *vm, uint64_t java_thread, uint64_t *objects)
{
    size_t count = java_thread ? lock_stack_read(vm, java_thread, objects) : 0;
    for (size_t i = 0; i < count; i++)
        objects[i] = thread_reference(vm, java_thread, objects[i]).object.address;
    return count;
}

bool thread_is_owner(struct vm *vm, const struct thread *thread, struct lock_owner clue,
                     uint64_t object)
{
    uint64_t objects[LOCK_STACK_LIMIT];
    switch (clue.kind) {
    case OWNER_ADDRESS:
        return thread->java_thread &&
               (clue.value == thread->java_thread || is_in_stack(thread, clue.value));
    case OWNER_JAVA_ID:
        return has_id(thread) && clue.value == (uint64_t)thread->java_id;
    case OWNER_LOCK_STACK:
        for (size_t i = locked_objects(vm, thread->java_thread, objects); i-- > 0;)
            if (objects[i] == object)
                return true;
        return false;
    default:
        return false;
    }
}

static void index_threads(struct owners *owners)
{
    VEC_EACH(&owners->builder->dump.threads, thread) {
        /* Without the heap, a carrier has the id of what it carries. */
        if (has_id(&thread->thread) && (thread->thread.object || !is_carrier(thread)))
            map_put(&owners->by_id, (uint64_t)thread->thread.java_id, thread);
        if (thread->thread.java_thread && !is_carrier(thread))
            map_put(&owners->by_address, thread->thread.java_thread, thread);
        for (size_t i = 0; i < thread->locks.count; i++) {
            const struct frame_lock *lock = &thread->locks.items[i];
            if (lock->state == LOCK_HELD && lock->object.address)
                map_put(&owners->by_frame_lock,
                        object_key(lock->object.address, epoch_of(owners, thread)), thread);
        }
    }
}

static struct dump_thread *owner_by_address(struct owners *owners, uint64_t address)
{
    struct dump_thread *owner = map_get(&owners->by_address, address);
    if (owner)
        return owner;
    VEC_EACH(&owners->builder->dump.threads, thread)
        if (is_in_stack(&thread->thread, address) && !is_carrier(thread)) {
            map_put(&owners->by_address, address, thread);
            return thread;
        }
    return NULL;
}

static bool frames_show_all_locks(const struct owners *owners, const struct dump_thread *thread)
{
    for (size_t i = 0; i < thread->locks.count; i++)
        if (!thread->locks.items[i].object.class_name)
            return false;
    return thread->locks.wait && capture_of(owners->builder, thread)->end == WALK_COMPLETE &&
           epoch_of(owners, thread) == owners->epoch;
}

static struct dump_thread *owner_by_lock_stack(struct owners *owners, uint64_t object)
{
    if (!owners->lock_stacks_read)
        VEC_EACH(&owners->builder->dump.threads, thread) {
            if (is_carrier(thread) || frames_show_all_locks(owners, thread))
                continue;
            uint64_t objects[LOCK_STACK_LIMIT];
            size_t count = locked_objects(owners->vm, thread->thread.java_thread, objects);
            for (size_t i = 0; i < count; i++)
                map_put(&owners->by_lock_stack, objects[i], thread);
        }
    owners->lock_stacks_read = true;
    return object ? map_get(&owners->by_lock_stack, object) : NULL;
}

/* For a monitor that does not know its owner. Its object may have moved since the wait was read. */
static struct dump_thread *present_owner(struct owners *owners, const struct wait *wait,
                                         uint64_t epoch)
{
    struct object object = {.address = wait->lock.address};
    if (!owners->epoch ||
        (epoch != owners->epoch &&
         (!monitor_object(owners->vm, wait->monitor, &object) ||
          (wait->lock.class_name && wait->lock.class_name != object.klass->name))))
        return NULL;
    struct dump_thread *holder =
        map_get(&owners->by_frame_lock, object_key(object.address, owners->epoch));
    return holder ? holder : owner_by_lock_stack(owners, object.address);
}

static struct dump_thread *find_owner(struct owners *owners, const struct wait *wait,
                                      struct lock_owner clue, uint64_t epoch)
{
    uint64_t object = wait->lock.address;
    struct dump_thread *holder =
        wait->monitor ? map_get(&owners->by_frame_lock, object_key(object, epoch)) : NULL;
    switch (clue.kind) {
    case OWNER_JAVA_ID:
        return map_get(&owners->by_id, clue.value);
    case OWNER_ADDRESS:
        /* Only the frames tell a carrier's locks from its virtual thread's. */
        if (holder && thread_is_owner(owners->vm, &holder->thread, clue, object))
            return holder;
        return owner_by_address(owners, clue.value);
    case OWNER_LOCK_STACK:
        return holder ? holder : present_owner(owners, wait, epoch);
    default:
        return NULL;
    }
}

/* A thread that has ended, or a virtual one that the dump does not list. */
static void describe_absent_owner(struct owners *owners, struct wait *wait, struct owner_clue clue)
{
    struct vm *vm = owners->vm;
    struct object thread;
    int64_t id;
    bool hides_unmounted = !owners->builder->options.unmounted_virtual;
    wait->owner_absent = true;
    /* Virtual threads have taken their monitors along since owners became ids. */
    wait->owner_may_be_unmounted =
        hides_unmounted && wait->monitor && vm->layout.thread_monitor_owner_id.present;
    if (clue.owner.kind != OWNER_JAVA_ID)
        return;
    wait->owner_id = (int64_t)clue.owner.value;
    wait->owner_name = clue.ended_name;
    wait->owner_ended = clue.ended_name != NULL;
    if (!object_at(vm, clue.thread_object, &thread) ||
        !field_integer(vm, thread, thread_class_field(vm, "tid"), &id) || id != wait->owner_id)
        return;
    wait->owner_name = thread_object_name(vm, thread, &owners->builder->dump.arena);
    wait->owner_may_be_unmounted = hides_unmounted && is_virtual_thread(vm, thread);
    wait->owner_ended = thread_has_ended(vm, thread);
}

static bool may_be_same(const struct lock_object *one, const struct lock_object *other)
{
    return !one->class_name || !other->class_name ||
           strcmp(one->class_name, other->class_name) == 0;
}

/* One lock under its addresses of two epochs would look like two. */
static bool may_have_moved_twin(const struct owners *owners, const struct dump_thread *owner,
                                const struct dump_thread *waiter)
{
    const struct wait *wait = waiter->locks.wait;
    uint64_t epoch = epoch_of(owners, waiter);
    if (wait->monitor && epoch_of(owners, owner) != epoch)
        for (size_t i = 0; i < owner->locks.count; i++)
            if (may_be_same(&owner->locks.items[i].object, &wait->lock))
                return true;
    const struct dump_thread *first = map_get(&owners->listers, (uintptr_t)owner);
    return first && epoch_of(owners, first) != epoch;
}

static void list_lock(struct owners *owners, struct dump_thread *owner,
                      const struct dump_thread *waiter)
{
    const struct wait *wait = waiter->locks.wait;
    uint64_t object = wait->lock.address;
    uint64_t epoch = epoch_of(owners, waiter);
    uint64_t key = object_key(object, epoch);
    if (!object || wait->kind == WAIT_JOIN || wait->kind == WAIT_PARK ||
        map_get(&owners->listed, key) || (wait->monitor && map_get(&owners->by_frame_lock, key)))
        return;
    if (may_have_moved_twin(owners, owner, waiter))
        return;
    /* It has taken the lock since it was seen waiting for it. */
    if (owner->locks.wait && owner->locks.wait->lock.address == object)
        return;
    map_put(&owners->listed, key, owner);
    map_put(&owners->listers, (uintptr_t)owner, (void *)waiter);
    struct other_lock *lock = ARENA_NEW(&owners->builder->dump.arena, struct other_lock);
    *lock = (struct other_lock){wait->lock, wait->monitor != 0, wait->shared, owner->locks.others};
    owner->locks.others = lock;
}

static void resolve(struct owners *owners, const struct dump_thread *thread)
{
    struct wait *wait = thread->locks.wait;
    struct owner_clue clue = capture_of(owners->builder, thread)->clue;
    struct dump_thread *owner = find_owner(owners, wait, clue.owner, epoch_of(owners, thread));
    if (epoch_of(owners, thread) != owners->epoch)
        clue.thread_object = 0;
    wait_clear_owner(wait);
    /* Only these can a thread wait for in vain while it is the owner itself. */
    if (owner == thread && wait->kind != WAIT_LOCK && wait->kind != WAIT_JOIN &&
        wait->kind != WAIT_PARK)
        return;
    if (owner) {
        wait_set_owner(wait, &owners->builder->dump,
                       (size_t)(owner - owners->builder->dump.threads.items));
        list_lock(owners, owner, thread);
    } else {
        describe_absent_owner(owners, wait, clue);
    }
}

static void resolve_all(struct dump_builder *builder, uint64_t epoch)
{
    struct owners owners = {.builder = builder, .vm = builder->inspection->vm, .epoch = epoch};
    bool indexed = false;
    VEC_EACH(&builder->dump.threads, thread)
        thread->locks.others = NULL;
    VEC_EACH(&builder->dump.threads, thread) {
        if (!thread->locks.wait || capture_of(builder, thread)->clue.owner.kind == OWNER_NONE)
            continue;
        if (!indexed)
            index_threads(&owners);
        indexed = true;
        resolve(&owners, thread);
    }
    map_free(&owners.by_id);
    map_free(&owners.by_address);
    map_free(&owners.by_frame_lock);
    map_free(&owners.by_lock_stack);
    map_free(&owners.listed);
    map_free(&owners.listers);
}

void resolve_owners(struct dump_builder *builder)
{
    struct heap_guard guard = heap_guard(builder->inspection->vm, &builder->heap_patience_ns);
    while (heap_guard_next(&guard))
        resolve_all(builder, guard.epoch);
}

void drop_false_self_waits(struct dump_builder *builder)
{
    struct map confirmed = {0};
    VEC_EACH(&builder->dump.cycles, cycle)
        map_put(&confirmed, cycle->threads[0], cycle);
    for (size_t i = 0; i < builder->dump.threads.count; i++) {
        struct wait *wait = thread_at(builder, i)->locks.wait;
        if (wait && wait->owner == i && !map_get(&confirmed, i))
            wait_clear_owner(wait);
    }
    map_free(&confirmed);
}
