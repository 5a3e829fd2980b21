#include "analysis/code_watch.h"

#include "hotspot/blob.h"
#include "hotspot/code_freeing.h"

/* NULL for a frame that is not Java. The inspection never gives two of these the same address. */
static const void *java_code_of(const struct frame *frame)
{
    if (frame->kind == FRAME_COMPILED)
        return frame->blob;
    return frame->kind == FRAME_INTERPRETED ? frame->method : NULL;
}

void code_watch_note(struct code_watch *watch, const struct frame *frame, const struct site *site)
{
    if (site->number < watch->sites_made)
        return;
    watch->sites_made = site->number + 1;
    uintptr_t code = (uintptr_t)java_code_of(frame);
    if (code && !map_get(&watch->first_sites, code))
        map_put(&watch->first_sites, code, (void *)site);
    if (code && frame->kind == FRAME_COMPILED)
        map_put(&watch->blobs, frame->blob->code_begin, (void *)frame->blob);
}

void code_watch_mark_drain(struct code_watch *watch, struct inspection *inspection)
{
    watch->before_samples = watch->at_last_drain;
    struct code_moment *now = &watch->at_last_drain;
    now->sites_made = watch->sites_made;
    if (inspection->vm) {
        now->metadata_epoch = inspection->vm->metadata_epoch;
        now->has_mark = code_freeing_mark(inspection->vm, &now->freeing_mark);
    }
    /* What was seen while nothing was freed is as good as what was seen before the samples. */
    if (now->has_mark && now->freeing_mark == watch->before_samples.freeing_mark)
        watch->before_samples.sites_made = now->sites_made;
}

/* Code that was there before the sample, and is there still, was there in between. */
static bool is_new(const struct code_watch *watch, const struct frame *frame)
{
    const void *code = java_code_of(frame);
    if (!code)
        return false;
    const struct site *first = map_get(&watch->first_sites, (uintptr_t)code);
    return !first || first->number >= watch->before_samples.sites_made;
}

static bool took_over_an_address(const struct code_watch *watch, const struct frame *frame)
{
    const struct blob *former =
        frame->kind == FRAME_COMPILED ? map_get(&watch->blobs, frame->blob->code_begin) : NULL;
    return former && former != frame->blob;
}

size_t code_watch_trusted_frames(const struct code_watch *watch, struct inspection *inspection,
                                 const struct stack *stack)
{
    size_t first_new = 0;
    while (first_new < stack->frames.count && !is_new(watch, &stack->frames.items[first_new]))
        first_new++;
    if (first_new == stack->frames.count)
        return first_new;

    const struct code_moment *then = &watch->before_samples;
    uint64_t mark;
    if (then->has_mark && code_freeing_mark(inspection->vm, &mark) && mark != then->freeing_mark)
        return first_new;

    /* Any safepoint may unload classes, but most do not: that takes a further sign. */
    bool suspicious = stack->end != WALK_COMPLETE && stack->end != WALK_STACK_NOT_COPIED &&
                      stack->end != WALK_CONTINUATION_CHANGED;
    for (size_t i = first_new; !then->has_mark && i < stack->frames.count; i++)
        suspicious |= took_over_an_address(watch, &stack->frames.items[i]);
    bool had_safepoint = inspection->vm->metadata_epoch != then->metadata_epoch;
    return had_safepoint && suspicious ? first_new : stack->frames.count;
}

void code_watch_free(struct code_watch *watch)
{
    map_free(&watch->first_sites);
    map_free(&watch->blobs);
    *watch = (struct code_watch){0};
}
