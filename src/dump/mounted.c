#include "dump/mounted.h"

#include "dump/threads/frames.h"
#include "dump/threads/pinning.h"
#include "stack/virtual.h"

size_t dump_virtual_index(struct dump_builder *builder, int64_t id)
{
    const size_t *known = id ? map_get(&builder->virtual_threads, (uint64_t)id) : NULL;
    if (known)
        return *known;
    size_t index = builder_add_thread(builder, (struct thread){.java_id = id, .is_virtual = true});
    if (id)
        map_put(&builder->virtual_threads, (uint64_t)id,
                arena_copy(&builder->dump.arena, &index, sizeof index));
    return index;
}

/* A carrier has one virtual thread. What was read of an earlier one is dropped. */
static void part(struct dump_builder *builder, struct dump_thread *thread)
{
    struct dump_thread *other = dump_partner(&builder->dump, thread);
    if (!other)
        return;
    struct dump_thread *mounted = thread->thread.is_virtual ? thread : other;
    other->partner = thread->partner = 0;
    if (builder->lists_unmounted || (builder->options.selector_count && mounted->selected))
        VEC_PUSH(&builder->displaced, (size_t)(mounted - builder->dump.threads.items));
    *capture_of(builder, mounted) = (struct thread_capture){0};
    *mounted = (struct dump_thread){.thread = {.name = mounted->thread.name,
                                               .object = mounted->thread.object,
                                               .java_id = mounted->thread.java_id,
                                               .daemon = true,
                                               .is_virtual = true}};
}

void dump_mark_captured(const struct dump_builder *builder, struct dump_thread *thread)
{
    thread->captured = true;
    thread->selected |= thread_matches(&thread->thread, builder->options.selectors,
                                       builder->options.selector_count);
}

void dump_set_stacks(struct dump_builder *builder, size_t index, struct stack *stack,
                     const struct snapshot *snapshot)
{
    struct stack upper;
    struct stack lower;
    struct dump_thread *carrier = thread_at(builder, index);
    carrier->thread.carried_id = 0;
    if (!stack_split(stack, &upper, &lower)) {
        part(builder, carrier);
        dump_set_stack(builder, carrier, stack, snapshot);
        return;
    }
    struct thread identity = thread_mounted(builder->inspection, &carrier->thread, snapshot, &lower,
                                            &builder->dump.arena);
    size_t mounted_index = dump_virtual_index(builder, identity.java_id);
    struct dump_thread *mounted = thread_at(builder, mounted_index);
    carrier = thread_at(builder, index);
    if (carrier->partner != mounted_index + 1) {
        part(builder, carrier);
        part(builder, mounted);
    }
    carrier->partner = mounted_index + 1;
    carrier->thread.carried_id = identity.java_id ? identity.java_id : -1;
    mounted->partner = index + 1;
    mounted->thread = identity;
    dump_mark_captured(builder, mounted);
    dump_set_stack(builder, carrier, &lower, snapshot);
    dump_set_stack(builder, mounted, &upper, snapshot);
    mounted->pinned = why_pinned(builder, mounted, snapshot, lower.frames.items[0].sp);
}
