#include "dump/mounted.h"

#include "dump/pinning.h"
#include "stack/virtual.h"

size_t dump_virtual_index(struct dump *dump, int64_t id)
{
    const size_t *known = id ? map_get(&dump->virtual_threads, (uint64_t)id) : NULL;
    if (known)
        return *known;
    size_t index = dump->threads.count;
    VEC_PUSH(&dump->threads, {.thread = {.java_id = id, .is_virtual = true}});
    if (id)
        map_put(&dump->virtual_threads, (uint64_t)id,
                arena_copy(&dump->arena, &index, sizeof index));
    return index;
}

/* A carrier has one virtual thread. What was read of an earlier one is dropped. */
static void part(struct dump *dump, struct dump_thread *thread)
{
    struct dump_thread *other = dump_partner(dump, thread);
    if (!other)
        return;
    struct dump_thread *mounted = thread->thread.is_virtual ? thread : other;
    other->partner = thread->partner = 0;
    *mounted = (struct dump_thread){.thread = {.name = mounted->thread.name,
                                               .object = mounted->thread.object,
                                               .java_id = mounted->thread.java_id,
                                               .daemon = true,
                                               .is_virtual = true}};
}

void dump_mark_captured(const struct dump *dump, struct dump_thread *thread)
{
    thread->captured = true;
    thread->selected |=
        thread_matches(&thread->thread, dump->options.selectors, dump->options.selector_count);
}

void dump_set_stacks(struct dump *dump, size_t index, struct stack *stack,
                     const struct snapshot *snapshot)
{
    struct stack upper;
    struct stack lower;
    struct dump_thread *carrier = &dump->threads.items[index];
    carrier->thread.carried_id = 0;
    if (!stack_split(stack, &upper, &lower)) {
        part(dump, carrier);
        dump_set_stack(dump, carrier, stack, snapshot);
        return;
    }
    struct thread identity =
        thread_mounted(dump->inspection, &carrier->thread, snapshot, &lower, &dump->arena);
    size_t mounted_index = dump_virtual_index(dump, identity.java_id);
    struct dump_thread *mounted = &dump->threads.items[mounted_index];
    carrier = &dump->threads.items[index];
    if (carrier->partner != mounted_index + 1) {
        part(dump, carrier);
        part(dump, mounted);
    }
    carrier->partner = mounted_index + 1;
    carrier->thread.carried_id = identity.java_id ? identity.java_id : -1;
    mounted->partner = index + 1;
    mounted->thread = identity;
    dump_mark_captured(dump, mounted);
    dump_set_stack(dump, carrier, &lower, snapshot);
    dump_set_stack(dump, mounted, &upper, snapshot);
    mounted->pinned = why_pinned(dump, mounted, snapshot, lower.frames.items[0].sp);
}
