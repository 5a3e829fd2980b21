#include "stack/code_reuse.h"

#include "hotspot/code/blob.h"
#include "stack/symboliser.h"

struct code_moment code_reuse_mark_drain(struct code_moment *last_drain,
                                         struct inspection *inspection)
{
    struct code_moment before = *last_drain;
    if (inspection->vm)
        *last_drain = code_moment_now(inspection->vm);
    /* What was seen while nothing was freed is as good as what was seen before the samples. */
    if (last_drain->has_counters && !code_was_freed(&before, last_drain))
        before.code_known = last_drain->code_known;
    return before;
}

void code_reuse_advance(const struct code_moment *before, struct inspection *inspection)
{
    inspection_advance(inspection);
    struct vm *vm = inspection->vm;
    if (vm && vm->safepoint_counter.changes != before->safepoint_changes)
        vm->safepoint_counter.needs_one_more_epoch = true;
}

static bool is_new(const struct code_moment *before, const struct frame *frame)
{
    uint64_t known = before->code_known;
    return (frame->kind == FRAME_COMPILED && frame->blob->number >= known) ||
           (frame->kind == FRAME_INTERPRETED && frame->method->number >= known);
}

/* Also reads the names and scopes of the new frames, so that a check after this covers those. */
static size_t first_new_frame(const struct code_moment *before, struct inspection *inspection,
                              const struct stack *stack)
{
    size_t first = stack->frames.count;
    for (size_t i = first; i-- > 0;) {
        if (is_new(before, &stack->frames.items[i])) {
            symbolise(inspection, &stack->frames.items[i]);
            first = i;
        }
    }
    return first;
}

static bool may_have_met_freed_code(const struct stack *stack)
{
    return stack->end == WALK_UNKNOWN_PC || stack->end == WALK_BAD_INTERPRETER_FRAME ||
           stack->end == WALK_BAD_COMPILED_FRAME || stack->end == WALK_BAD_STUB_FRAME;
}

static bool is_broken(const struct stack *stack)
{
    return stack->end != WALK_COMPLETE && stack->end != WALK_STACK_NOT_COPIED &&
           stack->end != WALK_CONTINUATION_CHANGED;
}

static bool took_over_an_address(const struct code_moment *before, const struct stack *stack)
{
    VEC_EACH(&stack->frames, frame)
        if (frame->kind == FRAME_COMPILED && frame->blob->has_predecessor && is_new(before, frame))
            return true;
    return false;
}

static void cut(struct stack *stack, size_t trusted)
{
    stack->frames.count = stack->frames_at_last_end = trusted;
    stack->end = stack->last_end = WALK_CODE_REPLACED;
    stack->end_address = 0;
}

void code_reuse_cut_if_likely(const struct code_moment *before, struct inspection *inspection,
                              struct stack *stack)
{
    size_t trusted = first_new_frame(before, inspection, stack);
    bool has_new_code = trusted < stack->frames.count;
    if (!inspection->vm || (!has_new_code && !may_have_met_freed_code(stack)))
        return;
    struct code_moment now = code_moment_now(inspection->vm);
    /* Any safepoint may unload classes, but most do not: that takes a further sign. */
    bool suspicious = has_new_code && (is_broken(stack) ||
                                       (!now.has_counters && took_over_an_address(before, stack)));
    if (code_was_freed(before, &now) ||
        (suspicious && now.metadata_epoch != before->metadata_epoch))
        cut(stack, trusted);
}

bool code_reuse_cut_if_possible(struct code_moment *before, struct inspection *inspection,
                                struct stack *stack)
{
    if (!inspection->vm || !inspection->target->live)
        return false;
    size_t trusted = first_new_frame(before, inspection, stack);
    if (trusted == stack->frames.count && !may_have_met_freed_code(stack))
        return false;
    struct code_moment now = code_moment_now(inspection->vm);
    if (!code_may_be_freed(before, &now)) {
        before->code_known = now.code_known;
        return false;
    }
    if (trusted < stack->frames.count)
        cut(stack, trusted);
    return true;
}
