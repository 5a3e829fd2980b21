#include "sampler/sample_walker.h"

#include <sys/param.h>

#include "base/clock.h"
#include "stack/capture.h"
#include "stack/symboliser.h"
#include "stack/virtual.h"
#include "target/live/live.h"

enum {
    SAMPLE_WALK_ATTEMPTS = 3,
    /* Haste is dear, so it is brief unless more than one stack in CUT_COST is cut. */
    CUT_COST = 400,
    CUT_DEBT_LIMIT = 20 * CUT_COST,
};

#define BRIEF_HURRY_NS (150 * NS_PER_MS)
#define LONG_HURRY_NS NS_PER_SECOND

static void hurry_for(struct sample_walker *walker, uint64_t time_ns)
{
    walker->hurry_until_ns = MAX(walker->hurry_until_ns, monotonic_ns() + time_ns);
}

/* Code is mostly freed in several steps, so one cut foretells more. */
static void note_cut(struct sample_walker *walker)
{
    walker->stack.end = WALK_CODE_REPLACED;
    walker->cut_debt = MIN(walker->cut_debt + CUT_COST, CUT_DEBT_LIMIT);
    hurry_for(walker, walker->cut_debt == CUT_DEBT_LIMIT ? LONG_HURRY_NS : BRIEF_HURRY_NS);
}

void sample_walker_expect(struct sample_walker *walker)
{
    library_reuse_catch_up(&walker->libraries, walker->inspection);
    walker->before_batch = capture_begin_batch(walker->inspection);
}

void sample_walker_advance(struct sample_walker *walker)
{
    code_reuse_advance(&walker->before_batch, walker->inspection);
    walker->batch++;
}

static void walk_once(struct sample_walker *walker, struct sampled_thread *thread,
                      const struct snapshot *snapshot)
{
    struct inspection *inspection = walker->inspection;
    struct stack *stack = &walker->stack;
    walk_stack(inspection, &thread->thread, snapshot, stack);
    stack_leave_thaw_to_carrier(stack);
    /* A virtual thread's frozen frames last only until it yields. */
    if (stack->end == WALK_CONTINUATION_CHANGED)
        hurry_for(walker, LONG_HURRY_NS);
    walker->needed_more = stack->end != WALK_COMPLETE;
    if (snapshot->method != CAPTURE_SAMPLED || stack->end == WALK_COMPLETE ||
        stack->end == WALK_CONTINUATION_CHANGED || thread->exited)
        return;
    if (stack->end == WALK_STACK_NOT_COPIED)
        stack_tail_bridge_gap(inspection->target, snapshot);
    if (stack_tail_walk(&thread->tail, inspection, &thread->thread, snapshot, walker->batch,
                        &walker->completed)) {
        struct stack partial = *stack;
        *stack = walker->completed;
        walker->completed = partial;
    }
}

bool sample_walker_walk(struct sample_walker *walker, struct sampled_thread *thread,
                        const struct snapshot *snapshot)
{
    if (snapshot->pause_ns > walker->longest_pause_ns)
        walker->longest_pause_ns = snapshot->pause_ns;
    struct inspection *inspection = walker->inspection;
    /* Only perf events tell whether a library was replaced before the capture or after it. */
    int attempts = snapshot->method == CAPTURE_SAMPLED ? SAMPLE_WALK_ATTEMPTS : 1;
    while (attempts-- > 0) {
        walk_once(walker, thread, snapshot);
        if (library_reuse_confirms(&walker->libraries, inspection, &walker->stack, walker->batch))
            return walker->stack.end == WALK_COMPLETE || live_is_alive(inspection->target);
        if (snapshot->method != CAPTURE_SAMPLED)
            hurry_for(walker, LONG_HURRY_NS);
    }
    return false;
}

void sample_walker_rehearse(struct sample_walker *walker, struct sampled_thread *thread,
                            const struct snapshot *snapshot)
{
    if (sample_walker_walk(walker, thread, snapshot))
        VEC_EACH(&walker->stack.frames, frame)
            symbolise(walker->inspection, frame);
}

static const struct call *call_kernel(struct sample_walker *walker, const struct call *caller,
                                      const uint64_t *pcs, size_t count)
{
    if (count && !walker->kernel_symbols_read) {
        kernel_symbols_load(&walker->kernel_symbols, "/proc/kallsyms");
        walker->kernel_symbols_read = true;
    }
    bool in_unnamed_run = false;
    for (size_t i = count; i-- > 0;) {
        /* All but the top pc are return addresses, which may lie just past their function. */
        const char *name = kernel_symbol_at(&walker->kernel_symbols, pcs[i] - (i > 0));
        struct location location = {.kind = LOCATION_KERNEL, .pc = pcs[i], .bci = UNKNOWN_BCI};
        location.symbol = location.short_symbol = name ? name : "[kernel]";
        if (name || !in_unnamed_run)
            caller = stack_table_call(walker->table, caller,
                                      stack_table_frame(walker->table, &location));
        in_unnamed_run = !name;
    }
    return caller;
}

static const struct call *call_site(struct sample_walker *walker, const struct call *caller,
                                    const struct site *site)
{
    while (walker->frames_of_site.count <= site->number)
        VEC_PUSH(&walker->frames_of_site, NULL);
    const uint32_t **cached = &walker->frames_of_site.items[site->number];
    if (!*cached) {
        uint32_t *frames = arena_alloc(&walker->site_arena, site->count * sizeof *frames);
        for (size_t i = 0; i < site->count; i++)
            frames[i] = stack_table_frame(walker->table, &site->locations[i]);
        *cached = frames;
        walker->sites_used++;
    }
    for (size_t i = site->count; i-- > 0;)
        caller = stack_table_call(walker->table, caller, (*cached)[i]);
    return caller;
}

static bool is_named_alike(const struct frame *a, const struct frame *b)
{
    return a->pc == b->pc && a->blob == b->blob && a->bci == b->bci && a->kind == b->kind &&
           a->flags == b->flags;
}

static const struct call *call_stack(struct sample_walker *walker, const struct stack *stack,
                                     interned_stack *recent)
{
    static const struct location gap = {
        .kind = LOCATION_STUB,
        .approximate = true,
        .bci = UNKNOWN_BCI,
        .symbol = "[missing frames]",
        .short_symbol = "[missing frames]",
    };
    size_t count = stack->frames.count;
    size_t same = 0;
    while (same < count && same < recent->count &&
           is_named_alike(&stack->frames.items[count - 1 - same], &recent->items[same].frame))
        same++;
    recent->count = same;
    const struct call *call = same ? recent->items[same - 1].call : NULL;
    for (size_t i = count - same; i-- > 0;) {
        const struct frame *frame = &stack->frames.items[i];
        call = call_site(walker, call, symbolise(walker->inspection, frame));
        if (frame->flags & FRAME_AFTER_GAP)
            call = stack_table_call(walker->table, call, stack_table_frame(walker->table, &gap));
        VEC_PUSH(recent, {*frame, call});
    }
    return call;
}

static const struct stack_trace *intern_stack(struct sample_walker *walker, pid_t tid,
                                              struct stack part, const uint64_t *kernel_pcs,
                                              size_t kernel_count)
{
    code_reuse_cut_if_likely(&walker->before_batch, walker->inspection, &part);
    if (part.end == WALK_CODE_REPLACED)
        note_cut(walker);
    else if (walker->cut_debt)
        walker->cut_debt--;
    const struct call *top =
        call_stack(walker, &part, &walker->recent[(size_t)tid % RECENT_STACKS]);
    top = call_kernel(walker, top, kernel_pcs, kernel_count);
    return stack_table_stack(walker->table, top, walk_end_reason(part.end));
}

static const struct event_thread *intern_thread(struct sample_walker *walker,
                                                const struct thread *thread)
{
    struct event_thread named = {walker->jvm,     thread->name ? thread->name : "[unnamed]",
                                 thread->tid,     thread->nid,
                                 thread->java_id, thread->is_virtual};
    if (thread->is_virtual && (!thread->name || !thread->name[0]))
        named.name = "[virtual threads]";
    return stack_table_thread(walker->table, &named);
}

struct event sample_walker_event(struct sample_walker *walker, struct sampled_thread *thread,
                                 const struct snapshot *snapshot, const uint64_t *kernel_pcs,
                                 size_t kernel_count)
{
    thread->active = true;
    struct stack part = walker->stack, carrier_part;
    struct thread owner = thread->thread;
    struct arena names = {0};
    bool wanted = thread->matches;
    if (stack_split(&walker->stack, &part, &carrier_part)) {
        owner = thread_mounted(walker->inspection, &owner, snapshot, &carrier_part, &names);
        wanted |= thread_table_matches(walker->threads, &owner);
    }
    struct event sample = {.kind = EVENT_SAMPLE, .jvm = walker->jvm, .state = STATE_RUNNABLE};
    if (wanted) {
        sample.stack = intern_stack(walker, thread->thread.tid, part, kernel_pcs, kernel_count);
        sample.thread = intern_thread(walker, &owner);
    }
    arena_free(&names);
    return sample;
}

struct event sample_walker_intern(struct sample_walker *walker, const struct thread *thread,
                                  struct stack stack)
{
    return (struct event){.jvm = walker->jvm,
                          .thread = intern_thread(walker, thread),
                          .stack = intern_stack(walker, thread->tid, stack, NULL, 0)};
}

void sample_walker_forget_sites(struct sample_walker *walker)
{
    for (size_t i = 0; i < RECENT_STACKS; i++)
        VEC_FREE(&walker->recent[i]);
    VEC_FREE(&walker->frames_of_site);
    arena_free(&walker->site_arena);
    walker->sites_used = 0;
}

void sample_walker_use_inspection(struct sample_walker *walker, struct inspection *inspection)
{
    walker->inspection = inspection;
    walker->last_drain = (struct code_moment){0};
    code_reuse_mark_drain(&walker->last_drain, inspection);
    library_reuse_free(&walker->libraries);
    sample_walker_forget_sites(walker);
}

void sample_walker_free(struct sample_walker *walker)
{
    sample_walker_forget_sites(walker);
    stack_free(&walker->stack);
    stack_free(&walker->completed);
    library_reuse_free(&walker->libraries);
    kernel_symbols_free(&walker->kernel_symbols);
}
