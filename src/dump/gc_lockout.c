#include "dump/gc_lockout.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "dump/capture.h"
#include "dump/safepoint.h"
#include "hotspot/gc/gc_locker.h"
#include "hotspot/heap/gc_counts.h"

static void keep_holders(struct dump_builder *builder, struct gc_lockout *lockout)
{
    struct vm *vm = builder->inspection->vm;
    size_t count = lockout->holders.count;
    AUTO_FREE uint64_t *records = alloc_zeroed(count, sizeof *records);
    AUTO_FREE bool *inside = alloc_zeroed(count, sizeof *inside);
    for (size_t i = 0; i < count; i++)
        records[i] = thread_at(builder, lockout->holders.items[i])->thread.java_thread;
    lockout->holders.count = 0;
    if (!collection_is_locked_out(vm) || !threads_in_critical_regions(vm, records, count, inside))
        return;
    for (size_t i = 0; i < count; i++)
        if (inside[i])
            lockout->holders.items[lockout->holders.count++] = lockout->holders.items[i];
}

static void name_virtual_holders(struct dump_builder *builder, struct gc_lockout *lockout)
{
    VEC_EACH(&lockout->holders, index)
        *index = dump_topmost(&builder->dump, *index);
}

void read_gc_lockout(struct dump_builder *builder)
{
    struct gc_lockout *lockout = &builder->dump.gc_lockout;
    if (!builder->inspection->vm)
        return;
    for (size_t i = 0; i < builder->dump.threads.count; i++) {
        const struct dump_thread *thread = thread_at(builder, i);
        if (thread->thread.java_thread && !thread->thread.is_virtual && !thread->exited)
            VEC_PUSH(&lockout->holders, i);
    }
    keep_holders(builder, lockout);
    if (!lockout->holders.count)
        return;
    builder->gc_lockout.collections = gc_counts_now(builder->inspection->vm).count;
    builder->gc_lockout.first_seen_ns = monotonic_ns();
    VEC_EACH(&lockout->holders, index)
        if (!thread_at(builder, *index)->captured)
            dump_capture(builder, index, 1);
    lockout->may_pass = target_can_move(builder);
    if (!lockout->may_pass)
        name_virtual_holders(builder, lockout);
}

void follow_gc_lockout(struct dump_builder *builder)
{
    struct gc_lockout *lockout = &builder->dump.gc_lockout;
    keep_holders(builder, lockout);
    if (gc_counts_now(builder->inspection->vm).count != builder->gc_lockout.collections)
        lockout->holders.count = 0;
    if (!lockout->holders.count ||
        monotonic_ns() - builder->gc_lockout.first_seen_ns < STALL_MS * NS_PER_MS)
        return;
    lockout->may_pass = false;
    lockout->lasted = target_can_move(builder);
    VEC_EACH(&lockout->holders, index) {
        uint64_t runs = builder->captures.items[*index].run_count;
        uint64_t cpu_ns = thread_at(builder, *index)->cpu_ns;
        dump_capture(builder, index, 1);
        lockout->holder_sleeps |= builder->captures.items[*index].run_count == runs &&
                                  thread_at(builder, *index)->cpu_ns == cpu_ns;
    }
    name_virtual_holders(builder, lockout);
}
