#include "sampler/stack_tail.h"

#include "base/cleanup.h"
#include "base/hash.h"

enum {
    LARGEST_COPY = 64 * 1024,
    OVERLAP_BYTES = 1024,
    STACK_LIMIT = 32 << 20,
    READINGS_AT_FIRST = 12,
    READINGS_AFTER_A_CHANGE = 32,
};

struct stack_tail {
    VEC(uint64_t) outer_frames; /* fingerprints from the last reading, root first */
    uint64_t batch;             /* in which that was made */
    unsigned readings_wanted;
};

void stack_tail_free(struct stack_tail *tail)
{
    if (tail)
        VEC_FREE(&tail->outer_frames);
    free(tail);
}

void stack_tail_bridge_gap(struct target *target, const struct snapshot *sample)
{
    if (sample->stack_size >= LARGEST_COPY)
        return;
    size_t size = LARGEST_COPY - sample->stack_size;
    AUTO_FREE void *ignored = alloc_bytes(size);
    target->operations->read(target, sample->stack_address + sample->stack_size, ignored, size);
}

static bool join_with_live_stack(struct target *target, const struct snapshot *sample,
                                 uint64_t stack_high, struct snapshot *joined)
{
    size_t size = stack_high - sample->stack_address;
    size_t seam = sample->stack_size - OVERLAP_BYTES;
    *joined = *sample;
    joined->stack = alloc_bytes(size);
    joined->stack_size = size;
    memcpy(joined->stack, sample->stack, seam);
    return target_read(target, sample->stack_address + seam, joined->stack + seam, size - seam) &&
           memcmp(joined->stack + seam, sample->stack + seam, OVERLAP_BYTES) == 0;
}

/* The index of the first frame that does not lie wholly in the copy. */
static size_t first_outer_frame(const struct stack *stack, uint64_t copy_end)
{
    size_t first = 0;
    while (first + 1 < stack->frames.count && stack->frames.items[first + 1].sp <= copy_end)
        first++;
    return first;
}

static uint64_t fingerprint(const struct frame *frame)
{
    uint64_t hash = hash_mix(hash_mix(0, frame->pc), frame->sp);
    if (frame->kind == FRAME_INTERPRETED)
        hash = hash_mix(hash_mix(hash, (uintptr_t)frame->method), (uint64_t)frame->bci);
    return hash;
}

/* Samples differ in depth, so two readings agree if one's outer frames begin the other's. */
static bool agrees_with_last_reading(struct stack_tail *tail, const struct stack *stack,
                                     size_t outer_count)
{
    bool agrees = true;
    VEC_RESERVE(&tail->outer_frames, outer_count);
    for (size_t i = 0; i < outer_count; i++) {
        uint64_t print = fingerprint(&stack->frames.items[stack->frames.count - 1 - i]);
        agrees &= i >= tail->outer_frames.count || tail->outer_frames.items[i] == print;
        tail->outer_frames.items[i] = print;
    }
    tail->outer_frames.count = outer_count;
    return agrees;
}

static bool trust(struct stack_tail *tail, const struct stack *stack, size_t outer_count,
                  uint64_t batch)
{
    if (!agrees_with_last_reading(tail, stack, outer_count))
        tail->readings_wanted = READINGS_AFTER_A_CHANGE;
    else if (tail->readings_wanted && batch != tail->batch)
        tail->readings_wanted--;
    tail->batch = batch;
    return tail->readings_wanted == 0;
}

bool stack_tail_walk(struct stack_tail **tail, struct inspection *inspection,
                     const struct thread *thread, const struct snapshot *sample, uint64_t batch,
                     struct stack *stack)
{
    uint64_t copy_end = sample->stack_address + sample->stack_size;
    if (sample->stack_size < OVERLAP_BYTES || sample->stack_address < thread->stack_low ||
        copy_end >= thread->stack_high || thread->stack_high - copy_end > STACK_LIMIT)
        return false;
    if (!*tail) {
        *tail = NEW(struct stack_tail);
        (*tail)->readings_wanted = READINGS_AT_FIRST;
    }

    struct snapshot joined;
    bool seamless = join_with_live_stack(inspection->target, sample, thread->stack_high, &joined);
    if (seamless)
        walk_stack(inspection, thread, &joined, stack);
    free(joined.stack);
    if (!seamless || stack->end != WALK_COMPLETE)
        return false;

    size_t first = first_outer_frame(stack, copy_end);
    if (!trust(*tail, stack, stack->frames.count - first, batch))
        return false;
    for (size_t i = first; i < stack->frames.count; i++)
        stack->frames.items[i].flags |= FRAME_APPROXIMATE;
    return true;
}
