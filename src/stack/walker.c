#include "stack/walker.h"

#include "base/clock.h"
#include "hotspot/walk/java_walk.h"
#include "native/unwind/unwind.h"

enum {
    /* Steps that may leave sp where it was or lower it: signal frames and frameless code. */
    STALL_LIMIT = 256,
    ANCHOR_SLACK = 16,
};

#define MAPPINGS_FRESH_NS (20 * NS_PER_MS)

static struct module *module_at(struct inspection *inspection, uint64_t pc)
{
    struct module *module = modules_at(inspection->modules, pc);
    if (module || inspection->advanced_ns < inspection->mappings_checked_ns + MAPPINGS_FRESH_NS)
        return module;
    inspection_refresh_modules(inspection);
    return modules_at(inspection->modules, pc);
}

/* After a call through a bad pointer, the return address is all that there is. */
static enum walk_end step_from_nowhere(struct java_walk *walk)
{
    struct registers *registers = &walk->cursor.registers;
    bool pushed = walk->cpu->link == NO_REGISTER;
    uint64_t pc = pushed ? 0 : registers->value[walk->cpu->link];
    if (!walk->cursor.interrupted || !walk->vm ||
        (pushed ? !snapshot_word(walk->snapshot, walk_sp(walk), &pc)
                : !register_known(registers, walk->cpu->link)) ||
        !is_return_address(walk->vm, pc & walk->cpu->address_mask))
        return WALK_UNKNOWN_PC;
    registers->pc = pc & walk->cpu->address_mask;
    registers->value[walk->cpu->sp] += pushed ? 8 : 0;
    walk->cursor.interrupted = false;
    walk->next_flags |= FRAME_APPROXIMATE;
    return WALK_COMPLETE;
}

static enum walk_end step_native(struct inspection *inspection, struct java_walk *walk,
                                 bool *at_root)
{
    struct module *module = module_at(inspection, walk->cursor.registers.pc);
    struct frame *frame = walk_add_frame(walk, FRAME_NATIVE);
    frame->module = module;
    if (!module)
        return step_from_nowhere(walk);
    switch (native_step(inspection->modules, module, walk->snapshot, &walk->cursor)) {
    case NATIVE_STEPPED_SIGNAL:
        frame->flags |= FRAME_SIGNAL;
        return WALK_COMPLETE;
    case NATIVE_STEPPED_BY_GUESS:
        walk->next_flags |= FRAME_APPROXIMATE;
        break;
    case NATIVE_STEPPED:
        break;
    case NATIVE_ROOT:
        *at_root = true;
        return WALK_COMPLETE;
    case NATIVE_RETURNS_NOWHERE:
        return WALK_UNKNOWN_PC;
    case NATIVE_NO_UNWIND_DATA:
        return WALK_NO_UNWIND_DATA;
    case NATIVE_UNKNOWN_REGISTER:
        return WALK_UNKNOWN_REGISTER;
    case NATIVE_STACK_NOT_COPIED:
        return WALK_STACK_NOT_COPIED;
    }
    /* A guessed or damaged frame pointer can leap over Java frames, which begin at the anchor. */
    if (frame->sp >= walk->anchor.sp || walk_sp(walk) <= walk->anchor.sp + ANCHOR_SLACK)
        return WALK_COMPLETE;
    if (walk->next_flags & FRAME_APPROXIMATE)
        return WALK_NO_UNWIND_DATA;
    return walk->snapshot->method == CAPTURE_RESTING ? WALK_UNKNOWN_REGISTER : WALK_COMPLETE;
}

static void note_end(struct stack *stack, enum walk_end end, uint64_t address)
{
    stack->last_end = end;
    stack->frames_at_last_end = stack->frames.count;
    if (stack->end == WALK_COMPLETE) {
        stack->end = end;
        stack->end_address = address;
    }
}

void walk_stack_from(struct inspection *inspection, const struct thread *thread,
                     const struct snapshot *snapshot, const struct cursor *start,
                     struct stack *stack)
{
    struct java_walk walk = {.vm = inspection->vm,
                             .cpu = inspection->target->cpu,
                             .snapshot = snapshot,
                             .java_thread = thread ? thread->java_thread : 0,
                             .cursor = *start,
                             .frames = &stack->frames};
    stack->frames.count = 0;
    stack->end = WALK_COMPLETE;
    stack->end_address = 0;
    if (walk.vm)
        java_walk_begin(&walk);
    bool at_root = false;
    for (unsigned stalls = 0; !at_root;) {
        uint64_t pc = walk.cursor.registers.pc;
        uint64_t sp = walk_sp(&walk);
        enum walk_end end = WALK_NOT_CAPTURED; /* without registers, only the anchor is left */
        if (walk.cursor.registers.known)
            end = walk.vm && code_cache_holds(walk.vm, pc)
                      ? java_step(&walk)
                      : step_native(inspection, &walk, &at_root);
        if (end != WALK_COMPLETE) {
            note_end(stack, end, pc);
            if (!walk.vm || !java_walk_skip_to_anchor(&walk))
                return;
            walk.next_flags = FRAME_AFTER_GAP;
        }
        stalls += walk_sp(&walk) <= sp;
        if (stalls > STALL_LIMIT || stack->frames.count >= FRAME_LIMIT) {
            note_end(stack, stalls > STALL_LIMIT ? WALK_NO_PROGRESS : WALK_TOO_DEEP, pc);
            return;
        }
    }
}

/* gcore writes zeros for each MiB that holds a guard page of the kind that newer glibcs install. */
static bool is_blanked(const struct inspection *inspection, const struct snapshot *snapshot)
{
    static const uint8_t zeros[256];
    uint64_t sp = snapshot->registers.value[inspection->target->cpu->sp];
    const uint8_t *top = snapshot_bytes(snapshot, sp, sizeof zeros);
    return snapshot->method == CAPTURE_CORE && top && memcmp(top, zeros, sizeof zeros) == 0;
}

void walk_stack(struct inspection *inspection, const struct thread *thread,
                const struct snapshot *snapshot, struct stack *stack)
{
    if (snapshot->method == CAPTURE_FAILED && !snapshot->stack_size) {
        stack->frames.count = 0;
        stack->end = WALK_NOT_CAPTURED;
        stack->end_address = 0;
        return;
    }
    struct cursor start = {.registers = snapshot->registers, .interrupted = true};
    walk_stack_from(inspection, thread, snapshot, &start, stack);
    if (stack->end == WALK_UNKNOWN_PC && is_blanked(inspection, snapshot))
        stack->end = WALK_STACK_NOT_COPIED;
}

const char *walk_end_reason(enum walk_end end)
{
    static const char *const reasons[WALK_END_COUNT] = {
        [WALK_NOT_CAPTURED] = "thread not captured",
        [WALK_STACK_NOT_COPIED] = "stack goes past its copy",
        [WALK_UNKNOWN_PC] = "pc in no known code",
        [WALK_NO_UNWIND_DATA] = "no unwind data",
        [WALK_UNKNOWN_REGISTER] = "a needed register is unknown",
        [WALK_BAD_INTERPRETER_FRAME] = "unreadable interpreter frame",
        [WALK_BAD_COMPILED_FRAME] = "unreadable compiled frame",
        [WALK_BAD_STUB_FRAME] = "unreadable stub frame",
        [WALK_DEOPTIMISING] = "frames being deoptimised",
        [WALK_CONTINUATION] = "unreadable virtual thread frames",
        [WALK_CONTINUATION_CHANGED] = "virtual thread ran on before its frozen frames were read",
        [WALK_THAWING] = "virtual thread frames being frozen or thawed",
        [WALK_CODE_REPLACED] = "code may have been replaced since the sample",
        [WALK_NO_PROGRESS] = "frames form a loop",
        [WALK_TOO_DEEP] = "too many frames",
    };
    return reasons[end];
}

void stack_free(struct stack *stack)
{
    VEC_FREE(&stack->frames);
}
