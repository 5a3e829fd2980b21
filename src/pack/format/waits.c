#include "pack/format/waits.h"

_Static_assert(WAIT_IO == 13 && LOCK_RELEASED == 2 && IO_SELECT == 5, "packs store these numbers");

size_t transfer_thread_or_none(struct model_transfer *model, size_t index)
{
    return transfer_below(&model->io, index + 1, model->thread_count + 1) - 1;
}

const size_t *transfer_indexes(struct model_transfer *model, const size_t *indexes, size_t *count)
{
    size_t *items = transfer_array(&model->io, indexes, count, sizeof *indexes);
    for (size_t i = 0; i < *count; i++)
        BELOW(&model->io, items[i], model->thread_count);
    return items;
}

const struct pool *transfer_pool(struct model_transfer *model, const struct pool *pool)
{
    struct transfer *io = &model->io;
    const struct pool *known = transfer_shared(io, &model->pools, pool);
    struct pool *own = known ? NULL : OPTIONAL(io, pool);
    if (!own)
        return known;
    STRING(io, own->class_name);
    own->workers = transfer_indexes(model, own->workers, &own->worker_count);
    NUMBER(io, own->queued);
    NUMBER(io, own->can_grow);
    shared_add(io, &model->pools, own);
    return own;
}

static void transfer_call(struct transfer *io, struct outside_wait *wait)
{
    BELOW(io, wait->kind, WAIT_IO + 1);
    BELOW(io, wait->action, IO_SELECT + 1);
    NUMBER(io, wait->descriptor);
    NUMBER(io, wait->uninterruptible);
    NUMBER(io, wait->has_no_timeout);
    NUMBER(io, wait->timeout_ms);
    STRING(io, wait->path);
    STRING(io, wait->local);
    STRING(io, wait->peer);
    NUMBER(io, wait->queues_known);
    NUMBER(io, wait->unread);
    NUMBER(io, wait->unsent);
    NUMBER(io, wait->inode);
    NUMBER(io, wait->ends_in_jvm);
    NUMBER(io, wait->never_read);
    NUMBER(io, wait->has_alternatives);
    NUMBER(io, wait->started_it);
    NUMBER(io, wait->address);
    NUMBER(io, wait->owner_nid);
    STRING(io, wait->mutex_name);
}

const struct outside_wait *transfer_outside(struct transfer *io, const struct outside_wait *wait)
{
    enum {
        CHAIN_LIMIT = 32
    };
    struct outside_wait *link = OPTIONAL(io, wait);
    for (int length = 0; link && require(io, length < CHAIN_LIMIT); length++) {
        transfer_call(io, link);
        struct other_process *process = OPTIONAL(io, link->process);
        if (!process)
            break;
        NUMBER(io, process->pid);
        STRING(io, process->command);
        NUMBER(io, process->state);
        NUMBER(io, process->is_child);
        NUMBER(io, process->has_threads);
        NUMBER(io, process->idle_ms);
        link = OPTIONAL(io, process->wait);
    }
    return wait;
}

static void transfer_object(struct transfer *io, struct lock_object *object)
{
    NUMBER(io, object->address);
    STRING(io, object->class_name);
    STRING(io, object->mirror_of);
}

static void transfer_blockers(struct model_transfer *model, struct wait *wait)
{
    struct transfer *io = &model->io;
    const struct pool *pool = wait->pool = transfer_pool(model, wait->pool);
    if (pool && transfer_number(io, wait->blockers == pool->workers &&
                                        wait->blocker_count == pool->worker_count)) {
        wait->blockers = pool->workers;
        wait->blocker_count = pool->worker_count;
    } else {
        wait->blockers = transfer_indexes(model, wait->blockers, &wait->blocker_count);
    }
    require(io, !pool || pool->class_name || wait->kind == WAIT_CARRIER || wait->outside);
}

static void transfer_wait(struct model_transfer *model, struct wait *wait)
{
    struct transfer *io = &model->io;
    BELOW(io, wait->kind, WAIT_IO + 1);
    transfer_object(io, &wait->object);
    transfer_object(io, &wait->lock);
    NUMBER(io, wait->monitor);
    NUMBER(io, wait->timed);
    NUMBER(io, wait->reentering);
    NUMBER(io, wait->shared);
    NUMBER(io, wait->listening);
    wait->outside = transfer_outside(io, wait->outside);
    wait->owner = transfer_thread_or_none(model, wait->owner);
    NUMBER(io, wait->owner_id);
    STRING(io, wait->owner_name);
    NUMBER(io, wait->owner_absent);
    NUMBER(io, wait->owner_ended);
    NUMBER(io, wait->owner_may_be_unmounted);
    NUMBER(io, wait->behind_writer);
    NUMBER(io, wait->inferred);
    transfer_blockers(model, wait);
    require(io, wait->kind < WAIT_MUTEX || is_below_java(wait));
    require(io, wait->kind != WAIT_CLASS || wait->object.class_name);
}

void transfer_locks(struct model_transfer *model, struct dump_thread *thread)
{
    struct transfer *io = &model->io;
    struct thread_locks *locks = &thread->locks;
    ARRAY(io, locks->items, locks->count);
    VEC_EACH(locks, lock) {
        transfer_object(io, &lock->object);
        BELOW(io, lock->frame, thread->frame_count);
        BELOW(io, lock->depth, io->failed ? 0 : thread->sites[lock->frame]->count);
        BELOW(io, lock->state, LOCK_RELEASED + 1);
    }
    for (struct other_lock *lock = OPTIONAL(io, locks->others); lock;
         lock = OPTIONAL(io, lock->next)) {
        transfer_object(io, &lock->object);
        NUMBER(io, lock->is_monitor);
        NUMBER(io, lock->shared);
    }
    if (OPTIONAL(io, locks->wait))
        transfer_wait(model, locks->wait);
}
