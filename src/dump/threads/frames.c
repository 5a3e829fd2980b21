#include "dump/threads/frames.h"

#include "dump/threads/locals.h"
#include "dump/threads/locks.h"
#include "hotspot/heap/guard.h"
#include "stack/symboliser.h"

static const char *explain_end(struct dump_builder *builder, const struct stack *stack,
                               const struct snapshot *snapshot)
{
    const char *reason = walk_end_reason(stack->end);
    if (stack->end == WALK_NOT_CAPTURED && snapshot)
        return arena_printf(&builder->dump.arena, "%s", snapshot->failure);
    if (stack->end == WALK_STACK_NOT_COPIED && !builder->inspection->target->live)
        reason =
            builder->inspection->target->packed ? "stack not in the pack" : "stack not in the core";
    if (stack->end == WALK_UNKNOWN_PC && !builder->inspection->vm)
        reason = "pc in no library, and Java frames cannot be read";
    if (!reason || !stack->end_address)
        return reason;
    return arena_printf(&builder->dump.arena, "%s (at pc %#lx)", reason, stack->end_address);
}

static const struct site *site_of(struct dump_builder *builder, struct frame frame)
{
    if (builder->defers_names && frame.kind == FRAME_NATIVE)
        frame.module = NULL;
    return symbolise(builder->inspection, &frame);
}

void name_native_frames(struct dump_builder *builder)
{
    builder->defers_names = false;
    VEC_EACH(&builder->dump.threads, thread)
        for (size_t i = 0; i < thread->frame_count; i++)
            if (capture_of(builder, thread)->frames[i].kind == FRAME_NATIVE)
                thread->sites[i] = site_of(builder, capture_of(builder, thread)->frames[i]);
}

void dump_set_stack(struct dump_builder *builder, struct dump_thread *thread,
                    const struct stack *stack, const struct snapshot *snapshot)
{
    size_t count = stack->frames.count;
    const struct site **sites =
        arena_alloc(&builder->dump.arena, count * sizeof(const struct site *));
    bool *after_gap = NULL;
    thread->topics = 0;
    for (size_t i = 0; i < count; i++) {
        sites[i] = site_of(builder, stack->frames.items[i]);
        thread->topics |= sites[i]->topics;
        if (stack->frames.items[i].flags & FRAME_AFTER_GAP) {
            after_gap = after_gap ? after_gap
                                  : arena_alloc(&builder->dump.arena, count * sizeof *after_gap);
            after_gap[i] = true;
        }
    }
    thread->after_gap = after_gap;
    capture_of(builder, thread)->frames =
        arena_copy(&builder->dump.arena, stack->frames.items, count * sizeof(struct frame));
    thread->sites = sites;
    thread->frame_count = count;
    capture_of(builder, thread)->end = stack->end;
    thread->incomplete_reason = explain_end(builder, stack, snapshot);
    if (builder->inspection->vm)
        capture_of(builder, thread)->heap_epoch = heap_last_epoch(builder->inspection->vm);
    read_locks(builder, thread, snapshot);
    if (builder->options.locals && (thread->thread.tid || thread->selected))
        locals_read(builder, thread, snapshot);
}
