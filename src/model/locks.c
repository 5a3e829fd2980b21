#include "model/locks.h"

const struct frame_lock *locks_at(const struct thread_locks *locks, size_t frame, size_t depth,
                                  size_t *count)
{
    size_t low = 0;
    for (size_t high = locks->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        const struct frame_lock *lock = &locks->items[middle];
        if (lock->frame < frame || (lock->frame == frame && lock->depth < depth))
            low = middle + 1;
        else
            high = middle;
    }
    size_t end = low;
    while (end < locks->count && locks->items[end].frame == frame &&
           locks->items[end].depth == depth)
        end++;
    *count = end - low;
    return *count ? &locks->items[low] : NULL;
}

void wait_clear_owner(struct wait *wait)
{
    wait->owner = NO_THREAD;
    wait->owner_name = NULL;
    wait->owner_id = 0;
    wait->owner_absent = wait->owner_ended = wait->owner_may_be_unmounted = false;
}
