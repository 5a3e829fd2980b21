#include "dump/threads/builder.h"

void drop_snapshot(struct dump_builder *builder, struct dump_thread *thread)
{
    if (capture_of(builder, thread)->snapshot && !thread->thread.is_virtual)
        snapshot_free(capture_of(builder, thread)->snapshot);
    capture_of(builder, thread)->snapshot = NULL;
}

void dump_builder_free(struct dump_builder *builder)
{
    VEC_EACH(&builder->dump.threads, thread)
        drop_snapshot(builder, thread);
    if (builder->surroundings)
        builder->free_surroundings(builder->surroundings);
    builder->surroundings = NULL;
    VEC_FREE(&builder->captures);
    VEC_FREE(&builder->displaced);
    map_free(&builder->variables);
    map_free(&builder->values);
    map_free(&builder->virtual_threads);
    dump_free(&builder->dump);
}
