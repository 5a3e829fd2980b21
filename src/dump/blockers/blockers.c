#include "dump/blockers/blockers.h"

#include "dump/blockers/futures.h"
#include "dump/blockers/pools.h"
#include "dump/blockers/readers.h"
#include "hotspot/heap/guard.h"

static bool needs_linking(const struct dump_builder *builder, const struct dump_thread *thread)
{
    const struct wait *wait = thread->locks.wait;
    return wait &&
           (thread->pinned || waits_at_read_write_lock(wait) || waits_for_result(builder, thread));
}

static bool any_needs_linking(const struct dump_builder *builder)
{
    VEC_EACH(&builder->dump.threads, thread)
        if (needs_linking(builder, thread))
            return true;
    return false;
}

void list_outdated_threads(struct dump_builder *builder, index_list *threads)
{
    struct vm *vm = builder->inspection->vm;
    uint64_t epoch = vm && vm->target->live && any_needs_linking(builder) ? heap_epoch(vm) : 0;
    for (size_t i = 0; epoch && i < builder->captures.count; i++) {
        const struct thread_capture *capture = &builder->captures.items[i];
        if (capture->heap_epoch != epoch && thread_at(builder, i)->thread.tid &&
            (capture->tasks.pool || capture->tasks.count ||
             needs_linking(builder, thread_at(builder, i))))
            VEC_PUSH(threads, i);
    }
}

static void unlink_blockers(struct dump_builder *builder)
{
    VEC_EACH(&builder->dump.threads, thread) {
        struct wait *wait = thread->locks.wait;
        if (!wait || !wait->blocker_count)
            continue;
        if (capture_of(builder, thread)->clue.owner.kind == OWNER_NONE)
            wait_clear_owner(wait);
        wait->blocker_count = 0;
        wait->pool = NULL;
        wait->inferred = wait->behind_writer = false;
        thread->locks.wait = wait->kind == WAIT_CARRIER ? NULL : wait;
    }
}

void link_blockers(struct dump_builder *builder)
{
    struct blocker_search search = {builder, builder->inspection->vm, 0, {0}};
    unlink_blockers(builder);
    if (!search.vm || !any_needs_linking(builder))
        return;
    VEC_EACH(&builder->dump.threads, thread)
        if (thread->thread.object)
            map_put(&search.by_id, (uint64_t)thread->thread.java_id, thread);
    struct heap_guard guard = {.vm = search.vm};
    while (heap_guard_next(&guard)) {
        search.epoch = guard.epoch;
        unlink_blockers(builder);
        link_readers(&search);
        link_futures(&search);
        link_carriers(&search);
    }
    map_free(&search.by_id);
}
