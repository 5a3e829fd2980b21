#include "dump/outside/surroundings.h"

#include "target/live/live.h"

static void forget_tables(struct surroundings *around)
{
    socket_tables_free(&around->sockets);
    pipe_index_free(&around->pipes);
    idle_clock_free(&around->clock);
    around->file_locks.length = around->family.count = around->described = 0;
    map_free(&around->processes);
    map_free(&around->by_nid);
}

static void free_surroundings(struct surroundings *around)
{
    forget_tables(around);
    map_free(&around->rests);
    text_free(&around->file_locks);
    VEC_FREE(&around->family);
    free(around);
}

struct surroundings *surroundings_of(struct dump_builder *builder)
{
    struct target *target = builder->inspection->target;
    if (!builder->surroundings) {
        builder->surroundings = NEW(struct surroundings);
        builder->free_surroundings = free_surroundings;
        *builder->surroundings =
            (struct surroundings){.target = target,
                                  .directory = target->live ? live_directory(target) : -1,
                                  .tasks = target->live ? live_tasks(target) : -1};
    }
    struct surroundings *around = builder->surroundings;
    if (around->look != builder->look)
        forget_tables(around);
    around->look = builder->look;
    around->arena = &builder->dump.arena;
    return around;
}

size_t thread_with_nid(struct dump_builder *builder, pid_t nid)
{
    struct surroundings *around = surroundings_of(builder);
    if (!around->by_nid.count)
        for (size_t i = 0; i < builder->dump.threads.count; i++) {
            const struct thread *thread = &thread_at(builder, i)->thread;
            if (thread->tid && !thread->is_virtual)
                map_put(&around->by_nid, (uint64_t)thread->nid,
                        arena_copy(around->arena, &i, sizeof i));
        }
    const size_t *index = map_get(&around->by_nid, (uint64_t)nid);
    return index ? *index : NO_THREAD;
}
