#include "pack/rewalk.h"

#include "hotspot/loom/virtual_thread.h"
#include "stack/symboliser.h"

static bool rewalk_unmounted(struct vm *vm, const struct thread *thread, struct stack *stack)
{
    struct object object;
    int64_t id;
    if (!vm || !object_at(vm, thread->object, &object) || !is_virtual_thread(vm, object) ||
        !virtual_thread_id(vm, object, &id) || id != thread->java_id)
        return false;
    struct memory_copy copy = {0};
    struct unmounted_state state;
    stack->frames.count = stack->end_address = 0;
    stack->end = copy_unmounted(vm, object, &copy, &state);
    if (stack->end == WALK_COMPLETE)
        stack->end = unmounted_frames(vm, &copy, state, &stack->frames);
    memory_copy_free(&copy);
    return true;
}

bool rewalk(struct inspection *inspection, const struct dump_builder *builder,
            const struct dump_thread *thread, struct stack *stack)
{
    const struct snapshot *snapshot = capture_of(builder, thread)->snapshot;
    if (thread->thread.is_virtual && !thread->partner)
        return rewalk_unmounted(inspection->vm, &thread->thread, stack);
    if (snapshot)
        walk_stack(inspection, &thread->thread, snapshot, stack);
    return snapshot != NULL;
}

static bool same_site(const struct site *one, const struct site *other)
{
    bool same = one->count == other->count;
    for (size_t i = 0; same && i < one->count; i++) {
        const struct location *a = &one->locations[i], *b = &other->locations[i];
        same = a->kind == b->kind && a->pc == b->pc && a->bci == b->bci && a->line == b->line &&
               a->approximate == b->approximate &&
               (!is_java(a) ||
                (!strcmp(a->class_name, b->class_name) && !strcmp(a->method_name, b->method_name)));
    }
    return same;
}

bool rewalk_agrees(struct inspection *inspection, const struct dump_builder *builder,
                   const struct dump_thread *thread, const struct stack *stack)
{
    const struct dump *dump = &builder->dump;
    const struct dump_thread *top =
        &dump->threads.items[dump_topmost(dump, (size_t)(thread - dump->threads.items))];
    const struct dump_thread *carrier = dump_partner(dump, top);
    size_t count = top->frame_count + (carrier ? carrier->frame_count : 0);
    bool is_incomplete = top->incomplete_reason || (carrier && carrier->incomplete_reason);
    bool agrees = stack->frames.count == count && (stack->end != WALK_COMPLETE) == is_incomplete;
    for (size_t i = 0; i < stack->frames.count; i++) {
        const struct site *site = symbolise(inspection, &stack->frames.items[i]);
        agrees = agrees && same_site(site, carrier && i >= top->frame_count
                                               ? carrier->sites[i - top->frame_count]
                                               : top->sites[i]);
    }
    return agrees;
}
