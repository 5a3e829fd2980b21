#include "model/dump.h"

bool next_java_location(const struct dump_thread *thread, struct java_cursor *cursor)
{
    cursor->depth += cursor->location != NULL;
    for (; cursor->frame < thread->frame_count; cursor->frame++, cursor->depth = 0) {
        const struct site *site = thread->sites[cursor->frame];
        if (cursor->depth < site->count && is_java(site->locations)) {
            cursor->location = &site->locations[cursor->depth];
            return true;
        }
    }
    return false;
}

void dump_free(struct dump *dump)
{
    VEC_FREE(&dump->threads);
    VEC_FREE(&dump->safepoint.late);
    VEC_FREE(&dump->gc_lockout.holders);
    VEC_FREE(&dump->histogram.classes);
    VEC_FREE(&dump->cycles);
    VEC_FREE(&dump->findings);
    map_free(&dump->jstack.class_names);
    arena_free(&dump->arena);
}
