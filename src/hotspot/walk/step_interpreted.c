#include "hotspot/walk/steps.h"

/* The words of an interpreter frame that the walk needs. */
struct slots {
    uint64_t fp;
    uint64_t return_address, link, sender_sp, method, bcp;
    bool unfinished;
};

static bool is_entry(const struct codelet *codelet)
{
    return codelet->kind == CODELET_ENTRY || codelet->kind == CODELET_INTRINSIC_ENTRY;
}

static bool is_within(const struct method *method, uint64_t bcp)
{
    return bcp - method->bytecodes < method->code_size;
}

/* The slot is written only before calls. In between, the register alone is up to date. */
static bool find_position(const struct java_walk *walk, const struct codelet *codelet,
                          const struct slots *slots, struct frame *frame)
{
    const struct method *method = frame->method;
    const struct registers *registers = &walk->cursor.registers;
    int live = walk->vm->cpu->bcp_register;
    if (slots->unfinished || method->access & ACCESS_NATIVE)
        return true;
    if (walk->vm->layout.bcp_may_be_index && !walk->cursor.interrupted &&
        slots->bcp < method->code_size) {
        frame->bci = (int32_t)slots->bcp;
        return true;
    }
    if (!is_within(method, slots->bcp)) {
        /* On its way to OSR code, the interpreter of older JDKs keeps the nmethod here. */
        frame->bci = -1;
        return code_cache_holds(walk->vm, slots->bcp);
    }
    frame->bci = (int32_t)(slots->bcp - method->bytecodes);
    if ((codelet->kind != CODELET_BYTECODE && codelet->kind != CODELET_INVOKE) ||
        !register_known(registers, live))
        return true;
    if (is_within(method, registers->value[live]))
        frame->bci = (int32_t)(registers->value[live] - method->bytecodes);
    else if (walk->cursor.interrupted && codelet->kind != CODELET_INVOKE)
        frame->flags |= FRAME_APPROXIMATE;
    return true;
}

static enum walk_end leave_slots(struct java_walk *walk, const struct codelet *codelet,
                                 const struct slots *slots)
{
    const struct method *method = method_at(walk->vm, slots->method);
    bool overlaps = slots->sender_sp <= slots->fp && !slots->unfinished;
    if (!method || slots->fp % 8 || (overlaps && !walk->vm->cpu->interpreter_frames_overlap))
        return WALK_BAD_INTERPRETER_FRAME;
    struct frame *frame = walk_add_frame(walk, FRAME_INTERPRETED);
    frame->method = method;
    frame->fp = slots->fp;
    frame->flags |= slots->unfinished ? FRAME_UNFINISHED : 0;
    if (!find_position(walk, codelet, slots, frame)) {
        walk->next_flags = frame->flags & (FRAME_AFTER_GAP | FRAME_APPROXIMATE | FRAME_CARRIER);
        walk->frames->count--;
        return WALK_BAD_INTERPRETER_FRAME;
    }
    /* A compiled caller counts its frame from the sp that it had, not from this frame's end. */
    walk_return_to(walk, slots->return_address, overlaps ? slots->fp + 16 : slots->sender_sp,
                   slots->link);
    return WALK_COMPLETE;
}

static enum walk_end leave_whole_frame(struct java_walk *walk, const struct codelet *codelet,
                                       const struct registers *registers)
{
    if (!register_known(registers, walk->cpu->fp))
        return WALK_UNKNOWN_REGISTER;
    uint64_t fp = registers->value[walk->cpu->fp];
    int lowest = interpreter_bcp_slot(walk->vm);
    if (fp < walk_sp(walk))
        return WALK_BAD_INTERPRETER_FRAME;
    const uint8_t *bytes = snapshot_bytes(walk->snapshot, slot_address(fp, lowest),
                                          8 * (size_t)(SLOT_RETURN_ADDRESS + 1 - lowest));
    if (!bytes)
        return WALK_STACK_NOT_COPIED;
    const uint8_t *base = bytes - 8 * (ptrdiff_t)lowest;
    struct slots slots = {
        .fp = fp,
        .return_address = load_u64(base + 8 * (ptrdiff_t)SLOT_RETURN_ADDRESS),
        .link = load_u64(base + 8 * (ptrdiff_t)SLOT_LINK),
        .sender_sp = load_u64(base + 8 * (ptrdiff_t)SLOT_SENDER_SP),
        .method = load_u64(base + 8 * (ptrdiff_t)SLOT_METHOD),
        .bcp = load_u64(bytes),
    };
    return leave_slots(walk, codelet, &slots);
}

/* The frame as it will be once the entry code has built it. */
static enum walk_end leave_unfinished_frame(struct java_walk *walk, const struct codelet *codelet,
                                            const struct emulator *emulator)
{
    struct slots slots = {.fp = emulator->registers.value[walk->cpu->fp], .unfinished = true};
    if (!emulator_word(emulator, slot_address(slots.fp, SLOT_RETURN_ADDRESS),
                       &slots.return_address) ||
        !emulator_word(emulator, slot_address(slots.fp, SLOT_LINK), &slots.link) ||
        !emulator_word(emulator, slot_address(slots.fp, SLOT_SENDER_SP), &slots.sender_sp) ||
        !emulator_word(emulator, slot_address(slots.fp, SLOT_METHOD), &slots.method))
        return WALK_BAD_INTERPRETER_FRAME;
    return leave_slots(walk, codelet, &slots);
}

/* Collectors' barriers make calls from anywhere, even from half-built frames. */
static bool has_frame_at(enum flow stop, const struct codelet *codelet)
{
    return stop == FLOW_LEAVE || stop == FLOW_DISPATCH ||
           (stop == FLOW_CALL && !is_entry(codelet) && codelet->kind != CODELET_EXCEPTION);
}

/* The last instruction of a dispatch, on a CPU that loads the target first. */
static bool jumps_to_bytecode(struct java_walk *walk, const struct emulator *emulator)
{
    int reg = emulator->instruction.reg;
    const struct code_point *target = register_known(&emulator->registers, reg)
                                          ? code_point_at(walk->vm, emulator->registers.value[reg])
                                          : NULL;
    return target && target->codelet && !is_entry(target->codelet) &&
           target->codelet->kind != CODELET_RETURN && target->codelet->kind != CODELET_EXCEPTION;
}

static enum walk_end leave_frame_ahead(struct java_walk *walk, const struct codelet *codelet,
                                       const struct emulator *emulator)
{
    uint64_t fp = emulator->registers.value[walk->cpu->fp];
    for (int slot = interpreter_monitor_top_slot(walk->vm); slot <= SLOT_LINK; slot++)
        if (is_entry(codelet) && emulator_stored(emulator, slot_address(fp, slot)))
            return leave_unfinished_frame(walk, codelet, emulator);
    return leave_whole_frame(walk, codelet, &emulator->registers);
}

static enum walk_end leave_at_any_instruction(struct java_walk *walk,
                                              const struct code_point *point)
{
    const struct codelet *codelet = point->codelet;
    struct emulator emulator;
    struct registers caller;
    enum walk_end end = WALK_BAD_INTERPRETER_FRAME;
    bool has_frame = false;
    enum flow stop;
    emulator_start(&emulator, walk->vm, walk->snapshot, &walk->cursor.registers,
                   point->blob->code_begin, point->blob->code_end, EMULATED_INSTRUCTION_LIMIT);
    do {
        stop = emulator_run(&emulator);
        if (stop == FLOW_JUMP_REGISTER && jumps_to_bytecode(walk, &emulator))
            stop = FLOW_DISPATCH;
        bool throws = codelet->kind == CODELET_EXCEPTION && stop == FLOW_JUMP_REGISTER;
        if (!has_frame && (throws ? caller_at_handler_jump(walk, &emulator, &caller)
                                  : caller_at_exit(walk, &emulator, stop, &caller))) {
            enter_caller(walk, &caller, 0);
            return WALK_COMPLETE;
        }
        /* If this is only a barrier's own little frame, the method's comes after it. */
        if (throws || has_frame_at(stop, codelet)) {
            has_frame = true;
            end = leave_frame_ahead(walk, codelet, &emulator);
        }
    } while (end != WALK_COMPLETE && emulator_resume(&emulator, stop));
    return end;
}

enum walk_end step_interpreted(struct java_walk *walk, const struct code_point *point)
{
    const struct codelet *codelet = point->codelet;
    bool surely_has_frame = walk->cursor.interrupted ? codelet->kind == CODELET_INVOKE
                                                     : codelet->kind != CODELET_INTRINSIC_ENTRY &&
                                                           codelet->kind != CODELET_EXCEPTION;
    if (!surely_has_frame)
        return leave_at_any_instruction(walk, point);
    enum walk_end end = leave_whole_frame(walk, codelet, &walk->cursor.registers);
    return end == WALK_BAD_INTERPRETER_FRAME && codelet->kind != CODELET_RETURN
               ? leave_at_any_instruction(walk, point)
               : end;
}
