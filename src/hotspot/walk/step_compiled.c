#include "hotspot/walk/steps.h"

enum {
    /* Longer than any prologue, epilogue or spilling of registers around a barrier's call. */
    PATIENCE = 400,
    /* Arguments that a native wrapper may push below its frame on a slow path. */
    WRAPPER_SPILL_LIMIT = 512,
};

static struct frame *add_frame(struct java_walk *walk, const struct blob *blob)
{
    struct frame *frame = walk_add_frame(walk, FRAME_COMPILED);
    frame->blob = blob;
    return frame;
}

/* The return address was replaced by the handler's, and saved in the frame. */
static enum walk_end leave_deoptimised(struct java_walk *walk, const struct blob *blob, uint64_t sp)
{
    uint64_t pc;
    if (!snapshot_word(walk->snapshot, sp + (uint64_t)blob->original_pc_offset, &pc))
        return WALK_STACK_NOT_COPIED;
    if (pc < blob->code_begin || pc > blob->code_end)
        return WALK_BAD_COMPILED_FRAME;
    struct frame *frame = add_frame(walk, blob);
    frame->pc = pc;
    frame->sp = sp;
    frame->flags = (frame->flags & (uint8_t)~FRAME_INTERRUPTED) | FRAME_DEOPTIMISED;
    return leave_frame(walk, sp + blob->frame_size);
}

static bool frame_is_whole_at(struct java_walk *walk, const struct emulator *emulator,
                              enum flow stop)
{
    /* Switches occur only in the method's body. Leaf calls also occur around it. */
    if (stop != FLOW_CALL)
        return stop == FLOW_DISPATCH;
    const struct code_point *after =
        code_point_at(walk->vm, emulator->registers.pc + emulator->instruction.size);
    return after && after->has_scope;
}

static enum walk_end leave_for(struct java_walk *walk, const struct blob *blob,
                               const struct registers *caller, bool link_is_saved)
{
    uint64_t sp = caller->value[walk->cpu->sp] - blob->frame_size;
    /* A call's own stub is part of the caller's code, and adds no frame. */
    if (!blob->parts[PART_STUBS] || walk->cursor.registers.pc < blob->parts[PART_STUBS]) {
        struct frame *frame = add_frame(walk, blob);
        if (frame->sp > sp || !link_is_saved)
            frame->flags |= FRAME_UNFINISHED;
        else
            frame->sp = sp;
    }
    enter_caller(walk, caller, 0);
    return WALK_COMPLETE;
}

static bool saved_its_link(const struct java_walk *walk, const struct emulator *emulator,
                           const struct registers *caller)
{
    return !emulator_stored(emulator, caller->value[walk->cpu->sp] - 16);
}

/*
 * Intrinsics lower sp around loops of their own, and the frame may hold a stale return address at
 * that distance. So a loop counts only if nothing better is near, and only the one highest up.
 */
static enum walk_end leave_at_any_instruction(struct java_walk *walk, const struct blob *blob)
{
    struct emulator emulator;
    struct registers caller;
    struct {
        uint64_t sp;
        struct registers caller;
        bool has_caller, link_is_saved;
    } loop = {0};
    enum flow stop;
    emulator_start(&emulator, walk->vm, walk->snapshot, &walk->cursor.registers, blob->code_begin,
                   blob->code_end, PATIENCE);
    do {
        stop = emulator_run(&emulator);
        if (frame_is_whole_at(walk, &emulator, stop)
                ? caller_of_whole_frame(walk, &emulator, blob, &caller)
                : caller_at_exit(walk, &emulator, stop, &caller))
            return leave_for(walk, blob, &caller, saved_its_link(walk, &emulator, &caller));
        if (stop == FLOW_LOOP && register_known(&emulator.registers, walk->cpu->sp) &&
            emulator.registers.value[walk->cpu->sp] > loop.sp) {
            loop.sp = emulator.registers.value[walk->cpu->sp];
            loop.has_caller = caller_of_whole_frame(walk, &emulator, blob, &loop.caller);
            loop.link_is_saved = saved_its_link(walk, &emulator, &loop.caller);
        }
    } while (emulator_resume(&emulator, stop));
    if (loop.has_caller)
        return leave_for(walk, blob, &loop.caller, loop.link_is_saved);
    add_frame(walk, blob)->flags |= FRAME_UNFINISHED;
    return WALK_BAD_COMPILED_FRAME;
}

/* The handlers end the code, and are entered with a whole frame and no return address. */
static enum walk_end leave_handler(struct java_walk *walk, const struct blob *blob)
{
    uint64_t pc = walk->cursor.registers.pc;
    if (pc < blob->parts[PART_DEOPT_HANDLER] || !blob->parts[PART_DEOPT_HANDLER]) {
        add_frame(walk, blob);
        return leave_frame(walk, walk_sp(walk) + blob->frame_size);
    }
    /* This handler makes up a return address, and then jumps. */
    struct emulator emulator;
    emulator_start(&emulator, walk->vm, walk->snapshot, &walk->cursor.registers, blob->code_begin,
                   blob->code_end, PATIENCE);
    enum flow stop = emulator_run(&emulator);
    bool pushed = stop != FLOW_CALL && walk->cpu->link == NO_REGISTER;
    return leave_deoptimised(walk, blob,
                             emulator.registers.value[walk->cpu->sp] + (pushed ? 8 : 0));
}

static enum walk_end leave_native_wrapper(struct java_walk *walk, const struct blob *blob)
{
    uint64_t caller_sp = walk_sp(walk) + blob->frame_size;
    struct frame *frame = add_frame(walk, blob);
    if (frame->fp + 16 - caller_sp <= WRAPPER_SPILL_LIMIT) {
        caller_sp = frame->fp + 16;
        frame->sp = caller_sp - blob->frame_size;
    }
    return leave_frame(walk, caller_sp);
}

enum walk_end step_compiled(struct java_walk *walk, const struct code_point *point)
{
    const struct blob *blob = point->blob;
    uint64_t pc = walk->cursor.registers.pc;
    if (!walk->cursor.interrupted) {
        if (point->has_scope) {
            add_frame(walk, blob);
            return leave_frame(walk, walk_sp(walk) + blob->frame_size);
        }
        if (blob->kind == BLOB_NATIVE_WRAPPER && blob->frame_size)
            return leave_native_wrapper(walk, blob);
    }
    if (pc == blob->parts[PART_DEOPT_HANDLER] || pc == blob->parts[PART_DEOPT_MH_HANDLER])
        return leave_deoptimised(walk, blob, walk_sp(walk));
    if (blob->kind == BLOB_NMETHOD && blob->parts[PART_EXCEPTION_HANDLER] &&
        pc >= blob->parts[PART_EXCEPTION_HANDLER])
        return leave_handler(walk, blob);
    return leave_at_any_instruction(walk, blob);
}
