/* The JDK's two kinds of executor, their subclasses, and the copies that servers have of them. */
#pragma once

#include "dump/blockers/context.h"

/* NULL unless every one of its workers is in the dump. It lasts as long as the dump. */
struct pool *pool_read(struct blocker_search *search, struct object executor);

typedef VEC(struct object) object_list;

/* Replaces the list with the first queued tasks, and sets the pool's count of them. */
void pool_read_queue(struct vm *vm, struct object executor, size_t limit, struct pool *pool,
                     object_list *tasks);

/* If every carrier is pinned by a thread that waits, the runnable virtual threads wait for them. */
void link_carriers(struct blocker_search *search);
