#include "hotspot/code/stub_names.h"
#include "hotspot/threads/java_threads.h"
#include "hotspot/walk/steps.h"

static void read_anchor(struct java_walk *walk, uint64_t address)
{
    const struct vm_layout *layout = &walk->vm->layout;
    struct anchor anchor;
    if (layout->anchor_sp.present && layout->anchor_fp.present && layout->anchor_pc.present &&
        snapshot_word(walk->snapshot, address + layout->anchor_sp.at, &anchor.sp) &&
        snapshot_word(walk->snapshot, address + layout->anchor_fp.at, &anchor.fp) &&
        snapshot_word(walk->snapshot, address + layout->anchor_pc.at, &anchor.pc) &&
        anchor.sp > walk_sp(walk))
        walk->anchor = anchor;
}

static enum walk_end leave_call_stub(struct java_walk *walk)
{
    const struct vm_cpu *cpu = walk->vm->cpu;
    struct registers *registers = &walk->cursor.registers;
    uint64_t fp = registers->value[walk->cpu->fp];
    uint64_t word;
    if (!register_known(registers, walk->cpu->fp))
        return WALK_UNKNOWN_REGISTER;
    if (fp < walk_sp(walk))
        return WALK_BAD_STUB_FRAME;
    if (walk->vm->layout.call_wrapper_anchor.present &&
        snapshot_word(walk->snapshot, slot_address(fp, cpu->call_wrapper_slot), &word))
        read_anchor(walk, word + walk->vm->layout.call_wrapper_anchor.at);
    enum walk_end end = leave_frame(walk, fp + 16);
    for (int i = 0; i < walk->cpu->register_count && end == WALK_COMPLETE; i++)
        if (cpu->call_stub_slots[i] &&
            snapshot_word(walk->snapshot, slot_address(fp, cpu->call_stub_slots[i]), &word))
            register_set(registers, i, word);
    return end;
}

static void read_upcall_anchor(struct java_walk *walk, const struct blob *blob)
{
    const struct vm_layout *layout = &walk->vm->layout;
    struct peek peek = vm_peek(walk->vm);
    uint64_t field = layout->upcall_frame_data.at;
    if (!layout->upcall_frame_data.present) /* then it is the header's last member */
        field = peek_field(&peek, blob->address, layout->blob_header_size) - 8;
    uint64_t offset = peek_unsigned(&peek, blob->address + field, 4);
    if (!peek.failed)
        read_anchor(walk, walk_sp(walk) + offset);
}

static bool handles_exceptions(struct java_walk *walk, const struct blob *blob)
{
    const char *label = stub_label(walk->vm, blob, walk->cursor.registers.pc);
    return strstr(label, "xception") || strstr(label, "rethrow");
}

/* A poll in a loop traps. Until the stub copies it to the stack, only the thread has its pc. */
static bool caller_at_poll(struct java_walk *walk, struct registers *caller)
{
    if (!java_thread_field(walk->vm, walk->java_thread, walk->snapshot,
                           walk->vm->layout.thread_saved_exception_pc, &caller->pc))
        return false;
    const struct code_point *point = code_point_at(walk->vm, caller->pc);
    if (!point || !point->has_scope)
        return false;
    walk->next_flags |= walk->snapshot->record_size ? 0 : FRAME_APPROXIMATE;
    return true;
}

static bool find_caller(struct java_walk *walk, const struct emulator *emulator, enum flow stop,
                        const struct blob *blob, struct registers *caller)
{
    if (stop == FLOW_CALL)
        return caller_of_whole_frame(walk, emulator, blob, caller) ||
               (blob->kind == BLOB_SAFEPOINT && caller_at_poll(walk, caller));
    if (stop == FLOW_JUMP_REGISTER && handles_exceptions(walk, blob) &&
        (caller_resumed(walk, emulator, stop, caller) ||
         caller_at_handler_jump(walk, emulator, caller)))
        return true;
    if (!caller_at_exit(walk, emulator, stop, caller))
        return (blob->kind == BLOB_SAFEPOINT || handles_exceptions(walk, blob)) &&
               caller_resumed(walk, emulator, stop, caller);
    /* On the way into the interpreter, an adapter puts arguments above the return address. */
    int sender_sp = walk->vm->cpu->sender_sp_register(&walk->vm->layout);
    const struct code_point *point = code_point_at(walk->vm, caller->pc);
    if (blob->kind == BLOB_ADAPTERS && stop == FLOW_JUMP_REGISTER && point && point->blob->method &&
        register_known(caller, sender_sp) &&
        caller->value[sender_sp] >= caller->value[walk->cpu->sp])
        caller->value[walk->cpu->sp] = caller->value[sender_sp];
    return true;
}

/* A link register still points behind the stub's last call. No stub with a frame calls itself. */
static bool is_own_call(const struct blob *blob, uint64_t return_address)
{
    return blob->frame_size && return_address >= blob->code_begin &&
           return_address < blob->code_end;
}

static enum walk_end leave_at_any_instruction(struct java_walk *walk, const struct blob *blob)
{
    struct emulator emulator;
    struct registers caller;
    enum flow stop;
    emulator_start(&emulator, walk->vm, walk->snapshot, &walk->cursor.registers, blob->code_begin,
                   blob->code_end, EMULATED_INSTRUCTION_LIMIT);
    /* Other stubs store a handler's address there, and the old word says more about the caller. */
    emulator.fills_return_slot = blob->kind == BLOB_SAFEPOINT;
    do {
        stop = emulator_run(&emulator);
        if (find_caller(walk, &emulator, stop, blob, &caller) && !is_own_call(blob, caller.pc)) {
            enter_caller(walk, &caller, walk->cpu->callee_saved);
            return WALK_COMPLETE;
        }
    } while (emulator_resume(&emulator, stop));
    return WALK_BAD_STUB_FRAME;
}

/* Only up to its first call does the blob stand on the compiled frame that it will replace. */
static enum walk_end leave_deoptimisation(struct java_walk *walk, const struct blob *blob)
{
    struct emulator emulator;
    struct registers caller;
    emulator_start(&emulator, walk->vm, walk->snapshot, &walk->cursor.registers, blob->code_begin,
                   blob->code_end, EMULATED_INSTRUCTION_LIMIT);
    if ((walk->cursor.interrupted && emulator_run(&emulator) != FLOW_CALL) ||
        !caller_of_whole_frame(walk, &emulator, blob, &caller))
        return WALK_DEOPTIMISING;
    const struct code_point *point = code_point_at(walk->vm, caller.pc);
    if (!point || point->blob->kind != BLOB_NMETHOD)
        return WALK_DEOPTIMISING;
    enter_caller(walk, &caller, 0);
    return WALK_COMPLETE;
}

static bool leave_fixed_frame(struct java_walk *walk, const struct blob *blob)
{
    uint64_t caller_sp = walk_sp(walk) + blob->frame_size;
    uint64_t pc;
    /* A stub may have replaced its return address by a handler's, so any code will do. */
    return !walk->cursor.interrupted && blob->frame_size &&
           snapshot_word(walk->snapshot, caller_sp - 8, &pc) &&
           code_point_at(walk->vm, pc & walk->cpu->address_mask) &&
           leave_frame(walk, caller_sp) == WALK_COMPLETE;
}

enum walk_end step_stub(struct java_walk *walk, const struct code_point *point)
{
    const struct blob *blob = point->blob;
    walk_add_frame(walk, FRAME_STUB)->blob = blob;
    if (point->is_call_stub_return)
        return leave_call_stub(walk);
    if (blob->kind == BLOB_DEOPTIMISATION)
        return leave_deoptimisation(walk, blob);
    if (blob->kind == BLOB_UPCALL && !walk->cursor.interrupted)
        read_upcall_anchor(walk, blob);
    if (!walk->vm->cpu->stubs_push_around_calls && leave_fixed_frame(walk, blob))
        return WALK_COMPLETE;
    return leave_at_any_instruction(walk, blob);
}
