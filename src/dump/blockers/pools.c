#include "dump/blockers/pools.h"

#include "hotspot/values/collection.h"
#include "model/activity.h"

enum {
    WORKER_LIMIT = 100 * 1000,
    WORKER_COUNT_MASK = (1 << 29) - 1, /* of an executor's ctl */
    PARALLELISM_MASK = 0x7fff,
    QUEUE_SLOT_LIMIT = 1 << 20,
};

static bool is_fork_join(struct vm *vm, struct object executor)
{
    return klass_extends(vm, executor.klass, "java.util.concurrent.ForkJoinPool");
}

/* An executor goes past its core size only when its queue refuses a task. */
static bool queue_never_refuses(struct vm *vm, struct object queue)
{
    static const char *const unbounded[] = {
        "java.util.concurrent.ScheduledThreadPoolExecutor$DelayedWorkQueue",
        "java.util.concurrent.PriorityBlockingQueue", "java.util.concurrent.LinkedTransferQueue"};
    int64_t capacity;
    for (size_t i = 0; i < COUNT_OF(unbounded); i++)
        if (strcmp(queue.klass->name, unbounded[i]) == 0)
            return true;
    return strncmp(queue.klass->name, "java.", strlen("java.")) == 0 &&
           object_integer(vm, queue, "capacity", &capacity) && capacity == INT32_MAX;
}

static bool read_executor(struct blocker_search *search, struct object executor, struct pool *pool,
                          index_list *workers)
{
    struct vm *vm = search->vm;
    AUTO_COLLECTION struct collection set = {0};
    struct object object, queue;
    int64_t control, core, most;
    if (!member_of(vm, executor, "workers", &object) ||
        !collection_read(vm, object, WORKER_LIMIT, &set) || set.damaged ||
        !member_of(vm, executor, "ctl", &object) ||
        !object_integer(vm, object, "value", &control) ||
        !object_integer(vm, executor, "corePoolSize", &core) ||
        !object_integer(vm, executor, "maximumPoolSize", &most) ||
        !member_of(vm, executor, "workQueue", &queue))
        return false;
    VEC_EACH(&set.entries, worker) {
        size_t index = member_of(vm, worker->item, "thread", &object)
                           ? index_of_thread(search, object)
                           : NO_THREAD;
        if (index == NO_THREAD)
            return false;
        VEC_PUSH(workers, index);
    }
    int64_t count = (int64_t)workers->count;
    pool->can_grow =
        control < 0 && (count < core || (count < most && !queue_never_refuses(vm, queue)));
    return count == (control & WORKER_COUNT_MASK);
}

static bool read_parallelism(struct vm *vm, struct object executor, size_t *parallelism)
{
    int64_t value;
    if (!object_integer(vm, executor, "parallelism", &value) &&
        !object_integer(vm, executor, "mode", &value) &&
        !object_integer(vm, executor, "config", &value))
        return false;
    *parallelism = value & PARALLELISM_MASK;
    return true;
}

/* It starts a spare for a worker that has told it of its wait, whenever there is more work. */
static bool read_fork_join(struct blocker_search *search, struct object executor, struct pool *pool,
                           index_list *workers)
{
    size_t parallelism, counted = 0;
    for (size_t i = 0; i < search->builder->dump.threads.count; i++) {
        const struct dump_thread *thread = thread_at(search->builder, i);
        if (!is_current(search, thread) ||
            capture_of(search->builder, thread)->tasks.pool != executor.address)
            continue;
        const struct dump_thread *top =
            thread_at(search->builder, dump_topmost(&search->builder->dump, i));
        VEC_PUSH(workers, (size_t)(top - search->builder->dump.threads.items));
        counted += !find_call(top, "java.util.concurrent.ForkJoinPool", "compensatedBlock") &&
                   !(top->thread.is_virtual && top->thread.status & STATUS_IN_WAIT) &&
                   !(find_call(top, "java.util.concurrent.ForkJoinPool", "managedBlock") &&
                     !top->thread.is_virtual);
    }
    if (!read_parallelism(search->vm, executor, &parallelism))
        return false;
    pool->can_grow = counted < parallelism;
    return workers->count >= parallelism;
}

static int by_index(const void *left, const void *right)
{
    return (*(const size_t *)left > *(const size_t *)right) -
           (*(const size_t *)left < *(const size_t *)right);
}

struct pool *pool_read(struct blocker_search *search, struct object executor)
{
    struct arena *arena = &search->builder->dump.arena;
    struct pool pool = {.class_name = executor.klass->name};
    index_list workers = {0};
    bool whole = (is_fork_join(search->vm, executor) ? read_fork_join : read_executor)(
                     search, executor, &pool, &workers) &&
                 workers.count;
    if (whole) {
        qsort(workers.items, workers.count, sizeof *workers.items, by_index);
        pool.workers = arena_copy(arena, workers.items, workers.count * sizeof *workers.items);
        pool.worker_count = workers.count;
    }
    VEC_FREE(&workers);
    return whole ? arena_copy(arena, &pool, sizeof pool) : NULL;
}

/* Adds the elements of an array that are not null. */
static void add_elements(struct vm *vm, struct object object, size_t limit, object_list *list)
{
    struct array array;
    if (!object.klass || !object_array(vm, object, &array))
        return;
    for (uint64_t i = 0; i < array.length && i < QUEUE_SLOT_LIMIT && list->count < limit; i++)
        if (object_in_slot(vm, array.elements + i * array.element_size, &object) && object.klass)
            VEC_PUSH(list, object);
}

void pool_read_queue(struct vm *vm, struct object executor, size_t limit, struct pool *pool,
                     object_list *tasks)
{
    struct object object;
    tasks->count = 0;
    if (is_fork_join(vm, executor)) {
        object_list queues = {0};
        either_member_of(vm, executor, "queues", "workQueues", &object);
        add_elements(vm, object, WORKER_LIMIT, &queues);
        VEC_EACH(&queues, queue)
            if (member_of(vm, *queue, "array", &object))
                add_elements(vm, object, limit, tasks);
        VEC_FREE(&queues);
        pool->queued = tasks->count;
        return;
    }
    AUTO_COLLECTION struct collection queue = {0};
    if (member_of(vm, executor, "workQueue", &object) && collection_read(vm, object, limit, &queue))
        VEC_EACH(&queue.entries, entry)
            VEC_PUSH(tasks, entry->item);
    pool->queued = queue.size;
}

void link_carriers(struct blocker_search *search)
{
    struct dump *dump = &search->builder->dump;
    struct pool *pool = NULL;
    struct object executor;
    VEC_EACH(&dump->threads, thread)
        if (!pool && is_carrier(thread) && is_current(search, thread) &&
            object_at(search->vm, capture_of(search->builder, thread)->tasks.pool, &executor) &&
            executor.klass && !(pool = pool_read(search, executor)))
            return;
    for (size_t i = 0; pool && i < pool->worker_count; i++) {
        const struct dump_thread *mounted = &dump->threads.items[pool->workers[i]];
        if (!mounted->pinned || !mounted->locks.wait)
            return;
    }
    VEC_EACH(&dump->threads, thread) {
        if (!pool || thread->thread.tid || thread->thread.state != STATE_RUNNABLE ||
            thread->locks.wait)
            continue;
        struct wait wait = {WAIT_CARRIER, .owner = NO_THREAD, .blockers = pool->workers,
                            .blocker_count = pool->worker_count, .pool = pool};
        thread->locks.wait = arena_copy(&dump->arena, &wait, sizeof wait);
        pool->queued++;
    }
}
