#include "dump/blockers/context.h"

#include "hotspot/threads/java_threads.h"

size_t index_of_thread(const struct blocker_search *search, struct object thread)
{
    int64_t id;
    const struct dump_thread *found =
        field_integer(search->vm, thread, thread_class_field(search->vm, "tid"), &id)
            ? map_get(&search->by_id, (uint64_t)id)
            : NULL;
    return found ? (size_t)(found - search->builder->dump.threads.items) : NO_THREAD;
}

bool member_of(struct vm *vm, struct object holder, const char *name, struct object *value)
{
    if (!object_member(vm, holder, name, value))
        *value = (struct object){0};
    return value->klass != NULL;
}

bool either_member_of(struct vm *vm, struct object holder, const char *name, const char *other_name,
                      struct object *value)
{
    return member_of(vm, holder, klass_find_field(vm, holder.klass, name) ? name : other_name,
                     value);
}

void add_blocker(struct blocker_search *search, struct wait *wait, size_t thread)
{
    struct dump *dump = &search->builder->dump;
    size_t count = wait->blocker_count;
    if (count && wait->blockers[count - 1] == thread)
        return;
    /* The list doubles whenever its length is a power of two. */
    size_t *blockers = (size_t *)wait->blockers;
    if (!(count & (count - 1))) {
        blockers = arena_alloc(&dump->arena, (count ? 2 * count : 1) * sizeof *blockers);
        for (size_t i = 0; i < count; i++)
            blockers[i] = wait->blockers[i];
    }
    blockers[wait->blocker_count++] = thread;
    wait->blockers = blockers;
    if (wait->owner == NO_THREAD && !wait->owner_absent)
        wait_set_owner(wait, dump, thread);
}
