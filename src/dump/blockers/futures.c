/*
 * A waiter seldom points to the task that it waits for. So the search goes the other way: from each
 * task that runs or is queued, through the stages that depend on it, to what some thread waits on.
 */
#include "dump/blockers/futures.h"

#include "dump/blockers/pools.h"
#include "model/activity.h"

#define FUTURE "java.util.concurrent.CompletableFuture"

enum {
    QUEUE_LIMIT = 20 * 1000,
    QUEUE_LIMIT_FOR_WHY = 200 * 1000,
    STAGE_LIMIT = 4096, /* behind one task */
    /* For inferred edges: so many tasks at each end of a queue, and so much of each. */
    SEARCHED_TASKS = 128,
    SEARCHED_OBJECTS = 100,
    SEARCHED_DEPTH = 6,
};

struct waiter {
    struct dump_thread *thread;
    struct waiter *next;
};

struct linker {
    struct blocker_search *search;
    struct map waiters; /* by the object that they wait on */
    struct arena arena;
    object_list pending;
    size_t runner;           /* of the task in hand, or NO_THREAD */
    const struct pool *pool; /* or else where it is queued */
};

static bool is_future(const char *class_name)
{
    return strstr(class_name, "Future") || strstr(class_name, "Task") ||
           strstr(class_name, "Promise");
}

static bool is_joining_task(const struct dump_thread *thread)
{
    return thread->topics & TOPIC_TASKS &&
           find_call(thread, "java.util.concurrent.ForkJoinTask", "") !=
               find_call(thread, "java.util.concurrent.ForkJoinTask", "doExec");
}

bool waits_for_result(const struct dump_builder *builder, const struct dump_thread *thread)
{
    const struct wait *wait = thread->locks.wait;
    const struct thread_capture *capture = capture_of(builder, thread);
    if (!wait || !wait->object.address || capture->clue.owner.kind != OWNER_NONE ||
        (wait->kind != WAIT_PARK && wait->kind != WAIT_NOTIFICATION &&
         wait->kind != WAIT_CONDITION))
        return false;
    /* A worker may wait for its own pool in any way: on a latch, or for a queue of results. */
    return is_future(wait->object.class_name) || (capture->tasks.pool && !is_idle_worker(thread)) ||
           (wait->kind != WAIT_CONDITION && !capture->tasks.pool && is_joining_task(thread));
}

static bool all_workers_wait(const struct dump *dump, const struct pool *pool)
{
    for (size_t i = 0; i < pool->worker_count; i++) {
        const struct dump_thread *worker = &dump->threads.items[pool->workers[i]];
        if (!worker->locks.wait || is_idle_worker(worker))
            return false;
    }
    return true;
}

/* A wait for several tasks hangs on a queued one only if nothing is left to run that. */
static void link_waiters(struct linker *linker, uint64_t awaited, bool inferred)
{
    const struct pool *pool = linker->pool;
    for (struct waiter *waiter = map_get(&linker->waiters, awaited); waiter;
         waiter = waiter->next) {
        struct wait *wait = waiter->thread->locks.wait;
        if (!pool) {
            add_blocker(linker->search, wait, linker->runner);
        } else if (!wait->blocker_count ||
                   (!inferred && !wait->pool &&
                    all_workers_wait(&linker->search->builder->dump, pool))) {
            wait_clear_owner(wait);
            wait->pool = pool;
            wait->blockers = pool->workers;
            wait->blocker_count = pool->worker_count;
            wait->inferred = inferred;
        }
    }
}

/* False if something else may complete the future: a timeout that was set on it. */
static bool add_dependents(struct linker *linker, struct object future)
{
    struct vm *vm = linker->search->vm;
    struct object stage, function;
    member_of(vm, future, "stack", &stage);
    for (int count = 0; stage.klass && count < STAGE_LIMIT && linker->pending.count < STAGE_LIMIT;
         count++, member_of(vm, stage, "next", &stage)) {
        const char *name = stage.klass->name;
        if (member_of(vm, stage, "fn", &function) &&
            strstr(function.klass->name, FUTURE "$Canceller"))
            return false;
        /* These have other sources, which may complete them first. */
        struct object base;
        if (member_of(vm, stage, "base", &base))
            name = base.klass->name;
        if (!strstr(name, FUTURE "$Or") && !strstr(name, FUTURE "$AnyOf"))
            VEC_PUSH(&linker->pending, base.klass ? base : stage);
    }
    return true;
}

static void follow_task(struct linker *linker, struct object task)
{
    static const char *const links[] = {"dep", "task", "runnable", "callable", "outerTask"};
    struct vm *vm = linker->search->vm;
    linker->pending.count = 0;
    VEC_PUSH(&linker->pending, task);
    for (size_t i = 0; i < linker->pending.count && i < STAGE_LIMIT; i++) {
        struct object object = linker->pending.items[i], next;
        size_t before = linker->pending.count;
        if (!object.klass)
            continue;
        if (klass_extends(vm, object.klass, FUTURE)) {
            if (member_of(vm, object, "result", &next) || !add_dependents(linker, object))
                linker->pending.count = before;
            continue;
        }
        link_waiters(linker, object.address, false);
        /* Only the JDK's wrappers are known to run what they wrap. */
        for (size_t j = 0;
             j < COUNT_OF(links) && strncmp(object.klass->name, "java.", strlen("java.")) == 0; j++)
            if (member_of(vm, object, links[j], &next) && next.address != object.address)
                VEC_PUSH(&linker->pending, next);
    }
}

static bool leads_everywhere(struct vm *vm, struct klass *klass)
{
    return klass->layout_helper < 0 || klass_find_field(vm, klass, "workQueue") ||
           klass_extends(vm, klass, "java.lang.Thread") ||
           klass_extends(vm, klass, "java.lang.ClassLoader") ||
           strcmp(klass->name, "java.lang.Class") == 0 ||
           strcmp(klass->name, "java.lang.String") == 0 ||
           klass_extends(vm, klass, "java.util.concurrent.ForkJoinPool");
}

static void add_referents(struct vm *vm, struct object object, object_list *list)
{
    for (struct klass *klass = object.klass; klass; klass = klass_super(vm, klass)) {
        size_t count;
        struct object value;
        for (const struct field *field = klass_fields(vm, klass, &count);
             count > 0 && list->count < SEARCHED_OBJECTS; field++, count--)
            if (!(field->access & ACCESS_STATIC) && field_object(vm, object, field, &value) &&
                value.klass && !leads_everywhere(vm, value.klass))
                VEC_PUSH(list, value);
    }
}

/* A task that refers to a latch is likely to be the one that counts it down. */
static void search_task(struct linker *linker, struct object task)
{
    object_list *pending = &linker->pending;
    pending->count = 0;
    VEC_PUSH(pending, task);
    for (size_t depth = 0, i = 0; depth < SEARCHED_DEPTH; depth++) {
        for (size_t end = pending->count; i < end; i++) {
            link_waiters(linker, pending->items[i].address, true);
            if (klass_extends(linker->search->vm, pending->items[i].klass, FUTURE))
                add_dependents(linker, pending->items[i]);
            else
                add_referents(linker->search->vm, pending->items[i], pending);
        }
    }
}

static void follow_queue(struct linker *linker, struct object executor, bool awaits_futures)
{
    struct dump_builder *builder = linker->search->builder;
    struct pool *pool = pool_read(linker->search, executor);
    bool is_saturated = pool && all_workers_wait(&builder->dump, pool);
    if (!pool || (!is_saturated && !awaits_futures))
        return;
    object_list tasks = {0};
    pool_read_queue(linker->search->vm, executor,
                    builder->options.for_why ? QUEUE_LIMIT_FOR_WHY : QUEUE_LIMIT, pool, &tasks);
    linker->pool = pool;
    VEC_EACH(&tasks, task)
        follow_task(linker, *task);
    for (size_t i = 0; is_saturated && i < tasks.count; i++)
        if (tasks.items[i].klass && (i < SEARCHED_TASKS || tasks.count - i <= SEARCHED_TASKS))
            search_task(linker, tasks.items[i]);
    VEC_FREE(&tasks);
}

void link_futures(struct blocker_search *search)
{
    struct dump_builder *builder = search->builder;
    struct linker linker = {.search = search};
    struct map pools = {0};
    bool awaits_futures = false;
    struct object object;
    VEC_EACH(&builder->dump.threads, thread) {
        if (!is_current(search, thread) || !waits_for_result(builder, thread))
            continue;
        const struct lock_object *awaited = &thread->locks.wait->object;
        struct waiter waiter = {thread, map_get(&linker.waiters, awaited->address)};
        map_put(&linker.waiters, awaited->address,
                arena_copy(&linker.arena, &waiter, sizeof waiter));
        awaits_futures |= is_future(awaited->class_name) || is_joining_task(thread);
    }
    for (size_t i = 0; linker.waiters.count && i < builder->captures.count; i++) {
        const struct thread_tasks *tasks = &builder->captures.items[i].tasks;
        linker.runner = i;
        for (size_t j = 0; j < tasks->count && is_current(search, thread_at(builder, i)); j++)
            if (object_at(search->vm, tasks->running[j], &object))
                follow_task(&linker, object);
    }
    for (size_t i = 0; linker.waiters.count && i < builder->captures.count; i++) {
        uint64_t pool = builder->captures.items[i].tasks.pool;
        const struct dump_thread *worker = thread_at(builder, i);
        if (!pool || map_get(&pools, pool) || !is_current(search, worker) || is_carrier(worker) ||
            is_idle_worker(worker))
            continue;
        map_put(&pools, pool, search);
        if (object_at(search->vm, pool, &object))
            follow_queue(&linker, object, awaits_futures);
    }
    map_free(&pools);
    map_free(&linker.waiters);
    arena_free(&linker.arena);
    VEC_FREE(&linker.pending);
}
