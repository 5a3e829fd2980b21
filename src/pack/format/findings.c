#include "pack/format/findings.h"

#include "model/activity.h"

/* Packs store positions in this list, so a new kind goes to its end whatever its rank. */
static const enum finding_kind kinds[] = {
    FINDING_CRASH,      FINDING_DEADLOCK,   FINDING_STARVATION, FINDING_PROCESS,
    FINDING_EXIT,       FINDING_GC_BLOCKED, FINDING_MEMORY,     FINDING_SAFEPOINT,
    FINDING_BOTTLENECK, FINDING_RUNAWAY,    FINDING_THROTTLED,  FINDING_STOPPED,
};

#define ONE(KIND, name) 1,
_Static_assert(COUNT_OF(kinds) == sizeof((char[]){FINDING_KINDS(ONE)}), "packs store every kind");
_Static_assert(ROOT_INFERRED == 2 && PROCESS_UNREAD_STDOUT == 4 && SHORT_OF_CGROUP_MEMORY == 5 &&
                   SAFEPOINT_HANDSHAKE == 3 && STOPPED_BY_FREEZER == 3,
               "packs store these numbers");

static void transfer_crash(struct model_transfer *model, struct crash *crash)
{
    struct transfer *io = &model->io;
    BELOW(io, crash->thread, model->thread_count);
    NUMBER(io, crash->frame);
    NUMBER(io, crash->pc);
    STRING(io, crash->signal.name);
    NUMBER(io, crash->signal.number);
    NUMBER(io, crash->signal.detailed);
    NUMBER(io, crash->signal.code);
    NUMBER(io, crash->signal.sender);
    NUMBER(io, crash->signal.raised_itself);
    NUMBER(io, crash->signal.has_address);
    NUMBER(io, crash->signal.address);
    STRING(io, crash->last_signal);
    NUMBER(io, crash->handled_by_vm);
    NUMBER(io, crash->from_debugger);
    NUMBER(io, crash->stack_overflow);
    NUMBER(io, crash->internal_error);
    NUMBER(io, crash->out_of_native_memory);
    NUMBER(io, crash->bytes_wanted);
    STRING(io, crash->vm_message);
    STRING(io, crash->vm_detail);
    STRING(io, crash->vm_file);
    NUMBER(io, crash->vm_line);
    STRING(io, crash->libc_message);
    NUMBER(io, crash->may_hide_fault);
}

static void transfer_safepoint(struct model_transfer *model, struct safepoint *safepoint)
{
    struct transfer *io = &model->io;
    BELOW(io, safepoint->phase, SAFEPOINT_HANDSHAKE + 1);
    NUMBER(io, safepoint->lasted);
    EACH_ITEM(io, &safepoint->late, index)
        BELOW(io, *index, model->thread_count);
    STRING(io, safepoint->operation);
    NUMBER(io, safepoint->is_cleanup);
    safepoint->vm_thread = transfer_thread_or_none(model, safepoint->vm_thread);
    safepoint->requester = transfer_thread_or_none(model, safepoint->requester);
}

static bool all_wait(const struct dump *dump, const size_t *threads, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (!dump->threads.items[threads[i]].locks.wait)
            return false;
    return true;
}

static void transfer_crash_frames(struct model_transfer *model, struct finding *finding)
{
    struct transfer *io = &model->io;
    const struct dump *dump = &model->builder->dump;
    if (!require(io, dump->crash))
        return;
    BELOW(io, finding->crash.frame_count, COUNT_OF(finding->crash.frames) + 1);
    for (size_t i = 0; i < finding->crash.frame_count; i++)
        BELOW(io, finding->crash.frames[i], dump->threads.items[dump->crash->thread].frame_count);
    NUMBER(io, finding->crash.left_out);
}

static void transfer_starvation(struct model_transfer *model, struct finding *finding)
{
    struct transfer *io = &model->io;
    __auto_type facts = &finding->starvation;
    facts->cycle = transfer_indexes(model, facts->cycle, &facts->cycle_length);
    const struct pool *pool = facts->pool = transfer_pool(model, facts->pool);
    NUMBER(io, facts->followers);
    NUMBER(io, facts->inferred);
    require(io, pool && pool->worker_count &&
                    (pool->class_name || thread_at(model->builder, pool->workers[0])->pinned));
}

static void transfer_process(struct transfer *io, struct finding *finding)
{
    enum process_cause cause = BELOW(io, finding->process.cause, PROCESS_UNREAD_STDOUT + 1);
    const struct outside_wait *wait = transfer_outside(io, finding->process.wait);
    finding->process.wait = wait;
    NUMBER(io, finding->process.lasted_ms);
    const struct other_process *last = wait ? last_process(wait) : NULL;
    require(io, wait && (cause >= PROCESS_HOLDS_LOCK ||
                         (last && (cause != PROCESS_UNREAD_OUTPUT || last->wait))));
}

static bool held_a_call(const struct dump *dump, const struct dump_thread *thread)
{
    size_t held = thread->history.held_frames;
    return dump->watched_ns && held && held <= thread->frame_count &&
           place_from(thread, thread->frame_count - held).own;
}

/* Gives whether the finding's words can be made of these facts. */
static bool transfer_facts(struct model_transfer *model, struct finding *finding)
{
    struct transfer *io = &model->io;
    const struct dump *dump = &model->builder->dump;
    size_t count = finding->thread_count;
    switch (finding->kind) {
    case FINDING_CRASH:
        transfer_crash_frames(model, finding);
        break;
    case FINDING_DEADLOCK:
        NUMBER(io, finding->deadlock.followers);
        return all_wait(dump, finding->threads, count) && count;
    case FINDING_STARVATION:
        transfer_starvation(model, finding);
        return true;
    case FINDING_PROCESS:
        transfer_process(io, finding);
        break;
    case FINDING_EXIT:
        finding->exit.exiting = transfer_thread_or_none(model, finding->exit.exiting);
        break;
    case FINDING_MEMORY:
        BELOW(io, finding->memory.shortage, SHORT_OF_CGROUP_MEMORY + 1);
        return true;
    case FINDING_STOPPED:
        return BELOW(io, finding->stopped.cause, STOPPED_BY_FREEZER + 1) != NOT_STOPPED;
    case FINDING_BOTTLENECK:
        BELOW(io, finding->bottleneck.root, ROOT_INFERRED + 1);
        BELOW(io, finding->bottleneck.root_count, count + 1);
        return count && (finding->bottleneck.root != ROOT_OWNER ||
                         all_wait(dump, finding->threads + 1, count - 1));
    case FINDING_RUNAWAY:
        return count && held_a_call(dump, &dump->threads.items[finding->threads[0]]);
    case FINDING_GC_BLOCKED:
    case FINDING_SAFEPOINT:
    case FINDING_THROTTLED:
        return true;
    }
    return count;
}

static void transfer_finding(struct model_transfer *model, struct finding *finding)
{
    struct transfer *io = &model->io;
    size_t number = 0;
    while (kinds[number] != finding->kind)
        number++;
    finding->kind = kinds[transfer_below(io, number, COUNT_OF(kinds))];
    finding->threads = transfer_indexes(model, finding->threads, &finding->thread_count);
    NUMBER(io, finding->is_problem);
    NUMBER(io, finding->unconfirmed);
    require(io, transfer_facts(model, finding));
}

/* A later look may have found a cycle with a timeout gone. */
static bool still_stands(const struct dump *dump, const struct cycle *cycle)
{
    for (size_t i = 0; i < cycle->count; i++) {
        const struct wait *wait = dump->threads.items[cycle->threads[i]].locks.wait;
        if (!wait || wait->owner == NO_THREAD)
            return false;
    }
    return true;
}

void transfer_findings(struct model_transfer *model)
{
    struct transfer *io = &model->io;
    struct dump *dump = &model->builder->dump;
    struct crash *crash = OPTIONAL(io, dump->crash);
    if (crash)
        transfer_crash(model, crash);
    transfer_safepoint(model, &dump->safepoint);
    EACH_ITEM(io, &dump->cycles, cycle) {
        cycle->threads = transfer_indexes(model, cycle->threads, &cycle->count);
        NUMBER(io, cycle->timed);
        dump->cycles.count -= is_reading(io) && !still_stands(dump, cycle);
    }
    EACH_ITEM(io, &dump->findings, finding)
        transfer_finding(model, finding);
}
