#include "analysis/recorder.h"

#include "stack/symboliser.h"
#include "target/live.h"

enum {
    SAMPLE_WALK_ATTEMPTS = 3
};

void recorder_advance(struct recorder *recorder)
{
    inspection_advance(recorder->inspection);
    recorder->batch++;
    recorder->sites_before_batch = recorder->sites_made;
}

static void walk_once(struct recorder *recorder, struct sampled_thread *thread,
                      const struct snapshot *snapshot)
{
    struct inspection *inspection = recorder->inspection;
    struct stack *stack = &recorder->stack;
    walk_stack(inspection, &thread->thread, snapshot, stack);
    if (snapshot->method != CAPTURE_SAMPLED || stack->end == WALK_COMPLETE || thread->exited)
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
        recorder->incomplete_reason = walk_end_reason(recorder->stack.end);
        if (library_watch_confirms(&recorder->libraries, inspection, &recorder->stack,
                                   recorder->batch))
            return recorder->stack.end == WALK_COMPLETE || live_is_alive(inspection->target);
    }
    return false;
}

void recorder_doubt_new_code(struct recorder *recorder)
{
    struct stack *stack = &recorder->stack;
    if (stack->end == WALK_COMPLETE || stack->end == WALK_STACK_NOT_COPIED)
        return;
    for (size_t i = 0; i < stack->frames.count; i++) {
        const struct frame *frame = &stack->frames.items[i];
        if ((frame->kind == FRAME_COMPILED || frame->kind == FRAME_INTERPRETED) &&
            symbolise(recorder->inspection, frame)->number >= recorder->sites_before_batch) {
            stack->frames.count = i;
            recorder->incomplete_reason = "code may have been replaced since the sample";
        }
    }
}

static const struct profile_call *call_kernel(struct recorder *recorder,
                                              const struct profile_call *caller,
                                              const uint64_t *pcs, size_t count)
{
    if (count && !recorder->kernel_symbols_read) {
        kernel_symbols_load(&recorder->kernel_symbols, "/proc/kallsyms");
        recorder->kernel_symbols_read = true;
    }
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

static const struct profile_call *call_frames(struct recorder *recorder)
{
    static const struct location gap = {
        .kind = LOCATION_STUB,
        .approximate = true,
        .bci = UNKNOWN_BCI,
        .symbol = "[missing frames]",
        .short_symbol = "[missing frames]",
    };
    const struct profile_call *call = NULL;
    for (size_t i = recorder->stack.frames.count; i-- > 0;) {
        const struct frame *frame = &recorder->stack.frames.items[i];
        const struct site *site = symbolise(recorder->inspection, frame);
        if (site->number >= recorder->sites_made)
            recorder->sites_made = site->number + 1;
        call = profile_call_site(recorder->profile, call, site);
        if (frame->flags & FRAME_AFTER_GAP)
            call = profile_call(recorder->profile, call, &gap);
    }
    return call;
}

struct profile_stack *recorder_enter(struct recorder *recorder, struct sampled_thread *thread,
                                     const uint64_t *kernel_pcs, size_t kernel_count)
{
    thread->active = true;
    const struct profile_call *top =
        call_kernel(recorder, call_frames(recorder), kernel_pcs, kernel_count);
    return profile_stack(recorder->profile, top, thread->name, thread->thread.tid,
                         recorder->incomplete_reason);
}

void recorder_use_inspection(struct recorder *recorder, struct inspection *inspection)
{
    recorder->inspection = inspection;
    recorder->sites_made = 0;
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
