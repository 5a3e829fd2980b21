#pragma once

#include "dump/findings/finder.h"

/* Whether it waited throughout the watch. Without one, and for unmounted threads, it is assumed. */
static inline bool has_stayed(const struct dump *dump, const struct dump_thread *thread)
{
    return !dump->watched_ns || !thread->thread.tid || thread->history.unmoved;
}

/* The bottlenecks whose owners nothing records: semaphores, and pools of connections. */
void find_resource_waits(struct search *search);
