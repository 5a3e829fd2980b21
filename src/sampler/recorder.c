#include "sampler/recorder.h"

#include "stack/symboliser.h"
#include "stack/virtual.h"
#include "target/live/live.h"

enum {
    SAMPLE_WALK_ATTEMPTS = 3
};

void recorder_advance(struct recorder *recorder)
{
    inspection_advance(recorder->inspection);
    recorder->batch++;
}

static void walk_once(struct recorder *recorder, struct sampled_thread *thread,
                      const struct snapshot *snapshot)
{
    struct inspection *inspection = recorder->inspection;
    struct stack *stack = &recorder->stack;
    walk_stack(inspection, &thread->thread, snapshot, stack);
    if (snapshot->method != CAPTURE_SAMPLED || stack->end == WALK_COMPLETE ||
        stack->end == WALK_CONTINUATION_CHANGED || thread->exited)
        return;
    if (stack->end == WALK_STACK_NOT_COPIED)
        stack_tail_bridge_gap(inspection->target, snapshot);
    if (stack_tail_walk(&thread->tail, inspection, &thread->thread, snapshot, recorder->batch,
                        &recorder->completed)) {
        struct stack partial = *stack;
        *stack = recorder->completed;
        recorder->completed = partial;
    }
}

bool recorder_walk(struct recorder *recorder, struct sampled_thread *thread,
                   const struct snapshot *snapshot)
{
    if (snapshot->pause_ns > recorder->profile->longest_pause_ns)
        recorder->profile->longest_pause_ns = snapshot->pause_ns;
    struct inspection *inspection = recorder->inspection;
    /* Only perf events tell whether a library was replaced before the capture or after it. */
    int attempts = snapshot->method == CAPTURE_SAMPLED ? SAMPLE_WALK_ATTEMPTS : 1;
    while (attempts-- > 0) {
        walk_once(recorder, thread, snapshot);
        if (library_watch_confirms(&recorder->libraries, inspection, &recorder->stack,
                                   recorder->batch))
            return recorder->stack.end == WALK_COMPLETE || live_is_alive(inspection->target);
    }
    return false;
}

void recorder_rehearse(struct recorder *recorder, struct sampled_thread *thread,
                       const struct snapshot *snapshot)
{
    if (recorder_walk(recorder, thread, snapshot))
        VEC_EACH(&recorder->stack.frames, frame)
            symbolise(recorder->inspection, frame);
}

void recorder_load_kernel_symbols(struct recorder *recorder)
{
    if (!recorder->kernel_symbols_read)
        kernel_symbols_load(&recorder->kernel_symbols, "/proc/kallsyms");
    recorder->kernel_symbols_read = true;
}

static const struct profile_call *call_kernel(struct recorder *recorder,
                                              const struct profile_call *caller,
                                              const uint64_t *pcs, size_t count)
{
    if (count)
        recorder_load_kernel_symbols(recorder);
    bool in_unnamed_run = false;
    for (size_t i = count; i-- > 0;) {
        /* All but the top pc are return addresses, which may lie just past their function. */
        const char *name = kernel_symbol_at(&recorder->kernel_symbols, pcs[i] - (i > 0));
        struct location location = {.kind = LOCATION_KERNEL, .pc = pcs[i], .bci = UNKNOWN_BCI};
        location.symbol = location.short_symbol = name ? name : "[kernel]";
        if (name || !in_unnamed_run)
            caller = profile_call(recorder->profile, caller, &location);
        in_unnamed_run = !name;
    }
    return caller;
}

static const struct profile_call *call_frames(struct recorder *recorder, const struct stack *stack)
{
    static const struct location gap = {
        .kind = LOCATION_STUB,
        .approximate = true,
        .bci = UNKNOWN_BCI,
        .symbol = "[missing frames]",
        .short_symbol = "[missing frames]",
    };
    const struct profile_call *call = NULL;
    for (size_t i = stack->frames.count; i-- > 0;) {
        const struct frame *frame = &stack->frames.items[i];
        call = profile_call_site(recorder->profile, call, symbolise(recorder->inspection, frame));
        if (frame->flags & FRAME_AFTER_GAP)
            call = profile_call(recorder->profile, call, &gap);
    }
    return call;
}

static struct profile_stack *enter_part(struct recorder *recorder, struct stack part,
                                        const struct thread *thread,
                                        const struct snapshot *snapshot, const uint64_t *kernel_pcs,
                                        size_t kernel_count)
{
    code_reuse_cut_if_likely(snapshot->method == CAPTURE_SAMPLED ? &recorder->sampled_code
                                                                 : &recorder->captured_code,
                             recorder->inspection, &part);
    if (part.end == WALK_CODE_REPLACED)
        recorder->stack.end = part.end;
    const struct profile_call *top =
        call_kernel(recorder, call_frames(recorder, &part), kernel_pcs, kernel_count);
    const char *name = thread->name ? thread->name : "[unnamed]";
    if (thread->is_virtual && (!thread->name || !thread->name[0]))
        name = "[virtual threads]";
    return profile_stack(recorder->profile, top, name, thread->tid, walk_end_reason(part.end));
}

struct profile_stack *recorder_enter(struct recorder *recorder, struct sampled_thread *thread,
                                     const struct snapshot *snapshot, const uint64_t *kernel_pcs,
                                     size_t kernel_count)
{
    thread->active = true;
    struct stack part = recorder->stack, carrier_part;
    struct thread owner = thread->thread;
    struct arena names = {0};
    bool wanted = thread->matches;
    if (stack_split(&recorder->stack, &part, &carrier_part)) {
        owner = thread_mounted(recorder->inspection, &owner, snapshot, &carrier_part, &names);
        wanted |= roster_matches(recorder->roster, &owner);
    }
    struct profile_stack *entry =
        wanted ? enter_part(recorder, part, &owner, snapshot, kernel_pcs, kernel_count)
               : &recorder->profile->unwanted;
    arena_free(&names);
    return entry;
}

void recorder_use_inspection(struct recorder *recorder, struct inspection *inspection)
{
    recorder->inspection = inspection;
    recorder->last_drain = (struct code_moment){0};
    recorder->sampled_code = code_reuse_mark_drain(&recorder->last_drain, inspection);
    library_watch_free(&recorder->libraries);
    profile_forget_sites(recorder->profile);
}

void recorder_free(struct recorder *recorder)
{
    stack_free(&recorder->stack);
    stack_free(&recorder->completed);
    library_watch_free(&recorder->libraries);
    kernel_symbols_free(&recorder->kernel_symbols);
}
