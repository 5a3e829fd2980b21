#include "sampler/engine.h"

#include <sys/stat.h>

#include "base/clock.h"
#include "target/live/live.h"
#include "target/live/poll.h"

#define COUNT_INTERVAL_NS (5 * NS_PER_MS)

void emit_event(const struct sampled_jvm *jvm, struct event event)
{
    event.jvm = jvm->walker.jvm;
    event.time_ns += jvm->unix_offset_ns;
    jvm->options.sink.add(jvm->options.sink.context, &event);
}

void emit_samples(const struct sampled_jvm *jvm, struct event sample, uint64_t time_ns,
                  uint64_t count)
{
    sample.time_ns = time_ns;
    sample.weight = sample.count = count;
    if (count && sample.thread)
        emit_event(jvm, sample);
}

const struct stack_trace *stack_from_java(struct stack_table *table,
                                          const struct stack_trace *stack)
{
    const struct call *top = stack->top;
    while (top && !is_java(table->frames.items[top->frame]))
        top = top->caller;
    return top ? stack_table_stack(table, top, stack->incomplete_reason) : stack;
}

void engine_count_threads(struct engine *engine)
{
    struct sampled_jvm *jvm = engine->jvm;
    uint64_t now = monotonic_ns();
    if (now < jvm->next_count_ns)
        return;
    jvm->next_count_ns = now + COUNT_INTERVAL_NS;
    /* A task directory has one link for each thread, besides the usual two. */
    struct stat status;
    jvm->threads.outdated |= fstat(live_tasks(sampled_target(jvm)), &status) == 0 &&
                             status.st_nlink != jvm->threads.listed_count + 2;
}

void engine_follow_threads(struct engine *engine)
{
    engine_count_threads(engine);
    struct sampled_jvm *jvm = engine->jvm;
    uint64_t now = monotonic_ns();
    bool lists = thread_table_listing_due(&jvm->threads, now);
    if (!lists && !thread_table_describing_due(&jvm->threads, now))
        return;
    sample_walker_advance(&jvm->walker);
    if (!lists) {
        thread_table_describe(&jvm->threads, jvm->walker.inspection);
        return;
    }
    struct error ignored; /* the threads that are known still get sampled */
    thread_table_list(&jvm->threads, jvm->walker.inspection, &ignored);
    VEC_EACH(&jvm->threads.threads, thread) {
        if ((*thread)->exited && engine->settle)
            engine->settle(engine, *thread, SETTLE_ALL);
        if ((*thread)->exited)
            live_end_polls(sampled_target(jvm), (*thread)->thread.tid);
    }
}
