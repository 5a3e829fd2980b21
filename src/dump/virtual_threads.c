#include "dump/virtual_threads.h"

#include "base/clock.h"
#include "dump/capture.h"
#include "dump/unmounted.h"
#include "hotspot/loom/continuation_layout.h"
#include "hotspot/loom/virtual_thread.h"
#include "target/live/live.h"

enum {
    CHASE_LIMIT = 12,
    /* Beyond the mounted ones, a listing may meet platform threads and threads that have ended. */
    GLANCE_MARGIN = 64,
};

/* Lets a carrier that shares jpns's CPU get on. */
#define CHASE_PAUSE_NS (200 * NS_PER_US)

static bool got_away(const struct dump_builder *builder, const struct dump_thread *thread)
{
    enum walk_end end = capture_of(builder, thread)->end;
    return thread->thread.is_virtual && thread->captured && !thread->partner &&
           (end == WALK_NOT_CAPTURED || end == WALK_CONTINUATION_CHANGED);
}

static bool carries_one_that_got_away(struct dump_builder *builder,
                                      const struct dump_thread *carrier)
{
    struct vm *vm = builder->inspection->vm;
    struct object object;
    int64_t id;
    if (carrier->thread.is_virtual ||
        !mounted_virtual_thread(vm, carrier->thread.java_thread, &object) ||
        !virtual_thread_id(vm, object, &id))
        return false;
    const size_t *index = map_get(&builder->virtual_threads, (uint64_t)id);
    return index && got_away(builder, thread_at(builder, *index));
}

/* Gives whether there were any. Reading the heap stops nothing, so that is tried first. */
static bool chase(struct dump_builder *builder, bool on_carriers)
{
    VEC(size_t) wanted = {0};
    for (size_t i = 0; i < builder->dump.threads.count; i++)
        if (got_away(builder, thread_at(builder, i)))
            VEC_PUSH(&wanted, i);
    bool any = wanted.count > 0;
    if (any) {
        struct timespec pause = timespec_from_ns(CHASE_PAUSE_NS);
        nanosleep(&pause, NULL);
        target_forget_pages(builder->inspection->target);
        for (size_t i = 0; on_carriers && i < builder->dump.threads.count; i++)
            if (carries_one_that_got_away(builder, thread_at(builder, i)))
                VEC_PUSH(&wanted, i);
        dump_capture(builder, wanted.items, wanted.count);
    }
    VEC_FREE(&wanted);
    return any;
}

void dump_add_virtual_threads(struct dump_builder *builder)
{
    dump_add_unmounted(builder);
    if (!builder->inspection->vm || target_stands_still(builder->inspection->target))
        return;
    for (int round = 0; round < CHASE_LIMIT; round++)
        if (!chase(builder, round % 2))
            break;
}

bool dump_omits_virtual_threads(struct dump_builder *builder)
{
    struct vm *vm = builder->inspection->vm;
    if (builder->lists_unmounted || !vm || !continuation_code(vm))
        return false;
    struct virtual_listing listing = {.enough = builder->virtual_threads.count + GLANCE_MARGIN};
    dump_list_virtual(builder, &listing);
    bool omits = false;
    VEC_EACH(&listing.threads, listed) {
        const size_t *index = map_get(&builder->virtual_threads, (uint64_t)listed->id);
        uint32_t status;
        omits |= !(index && thread_at(builder, *index)->captured) &&
                 virtual_thread_status(vm, listed->object, &status) &&
                 !(status & STATUS_TERMINATED);
    }
    VEC_FREE(&listing.threads);
    return omits;
}
