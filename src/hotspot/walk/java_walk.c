#include "hotspot/walk/java_walk.h"

#include "hotspot/walk/step_continuation.h"
#include "hotspot/walk/steps.h"

/* The interpreter anchors itself just above the helper call that it makes on the way out. */
enum {
    ANCHOR_SLACK = 16
};

void java_walk_begin(struct java_walk *walk)
{
    const struct vm_layout *layout = &walk->vm->layout;
    const struct snapshot *snapshot = walk->snapshot;
    const struct vm_field fields[] = {layout->anchor_sp, layout->anchor_fp, layout->anchor_pc};
    uint64_t values[COUNT_OF(fields)];
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!copied_field(snapshot->record, snapshot->record_size,
                          nested_field(layout->thread_anchor, fields[i]), &values[i]))
            return;
    walk->anchor = (struct anchor){values[0], values[1], values[2]};
}

bool java_walk_skip_to_anchor(struct java_walk *walk)
{
    struct anchor anchor = walk->anchor;
    walk->anchor.sp = 0;
    if (!anchor.sp || (!anchor.pc && !snapshot_word(walk->snapshot, anchor.sp - 8, &anchor.pc)))
        return false;
    if (!code_point_at(walk->vm, anchor.pc & walk->cpu->address_mask))
        return false;
    walk_return_to(walk, anchor.pc, anchor.sp, anchor.fp);
    if (!anchor.fp)
        register_forget(&walk->cursor.registers, walk->cpu->fp);
    return true;
}

static void reach_anchor(struct java_walk *walk, const struct code_point *point)
{
    struct registers *registers = &walk->cursor.registers;
    /* Such an interpreter anchors its expression stack's top, which may be far above sp. */
    bool is_apart = point->codelet && walk->vm->cpu->interpreter_frames_overlap;
    if (walk_sp(walk) + ANCHOR_SLACK < walk->anchor.sp && !is_apart)
        return;
    /* A resting thread's fp is unknown unless some native frame happened to save it. */
    if (!register_known(registers, walk->cpu->fp) && walk->anchor.fp &&
        walk_sp(walk) <= walk->anchor.sp + ANCHOR_SLACK)
        register_set(registers, walk->cpu->fp, walk->anchor.fp);
    walk->anchor.sp = 0;
}

enum walk_end java_step(struct java_walk *walk)
{
    uint64_t pc = walk->cursor.registers.pc;
    const struct code_point *point = code_point_at(walk->vm, pc);
    if (!point)
        return WALK_UNKNOWN_PC;
    if (walk->anchor.sp)
        reach_anchor(walk, point);
    if (point->codelet)
        return step_interpreted(walk, point);
    if (is_continuation_code(point))
        return step_continuation(walk, point);
    if (point->blob->method)
        return step_compiled(walk, point);
    return step_stub(walk, point);
}
