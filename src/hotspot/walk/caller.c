#include "hotspot/walk/caller.h"

#include "hotspot/loom/continuation_layout.h"

static bool follows_call(struct vm *vm, uint64_t address)
{
    uint8_t code[CALL_SIZE_LIMIT];
    struct instruction call;
    return target_read_cached(vm->target, address - sizeof code, code, sizeof code) &&
           vm->target->cpu->call_before((struct span){code, sizeof code}, address, &call);
}

bool is_return_address(struct vm *vm, uint64_t address)
{
    if (!code_cache_holds(vm, address)) {
        const struct mapping *mapping = target_mapping_at(vm->target, address);
        return mapping && mapping->executable && follows_call(vm, address);
    }
    const struct code_point *point = code_point_at(vm, address);
    if (!point)
        return false;
    const struct blob *blob = point->blob;
    return point->has_scope || point->is_call_stub_return ||
           (point->codelet && point->codelet->kind == CODELET_RETURN) ||
           address == blob->parts[PART_DEOPT_HANDLER] ||
           address == blob->parts[PART_DEOPT_MH_HANDLER] || follows_call(vm, address) ||
           is_return_barrier(vm, point, address);
}

enum walk_end leave_frame(struct java_walk *walk, uint64_t caller_sp)
{
    const uint8_t *link = snapshot_bytes(walk->snapshot, caller_sp - 16, 16);
    if (!link)
        return WALK_STACK_NOT_COPIED;
    walk_return_to(walk, load_u64(link + 8), caller_sp, load_u64(link));
    return WALK_COMPLETE;
}

static bool returns_to(const struct java_walk *walk, struct registers *caller, uint64_t pc)
{
    caller->pc = pc & walk->cpu->address_mask;
    return register_known(caller, walk->cpu->sp) && is_return_address(walk->vm, caller->pc);
}

bool caller_of_whole_frame(const struct java_walk *walk, const struct emulator *emulator,
                           const struct blob *blob, struct registers *caller)
{
    *caller = emulator->registers;
    uint64_t sp = caller->value[walk->cpu->sp] += blob->frame_size;
    uint64_t pc;
    uint64_t fp;
    caller->known &= UINT32_C(1) << walk->cpu->sp;
    if (emulator_word(emulator, sp - 16, &fp))
        register_set(caller, walk->cpu->fp, fp);
    return blob->frame_size && emulator_word(emulator, sp - 8, &pc) && returns_to(walk, caller, pc);
}

bool caller_at_exit(const struct java_walk *walk, const struct emulator *emulator, enum flow stop,
                    struct registers *caller)
{
    const struct cpu *cpu = walk->cpu;
    int target = emulator->instruction.reg;
    if (stop != FLOW_RETURN && stop != FLOW_JUMP && stop != FLOW_JUMP_REGISTER &&
        stop != FLOW_JUMP_MEMORY)
        return false;
    *caller = emulator->registers;
    if (stop == FLOW_JUMP_REGISTER && register_known(caller, target) &&
        code_cache_holds(walk->vm, caller->value[target]) &&
        returns_to(walk, caller, caller->value[target]))
        return true;
    /* Any other jump is a tail call, which leaves the return address where a return finds it. */
    if (cpu->link != NO_REGISTER)
        return register_known(caller, cpu->link) &&
               returns_to(walk, caller, caller->value[cpu->link]);
    uint64_t pc;
    caller->value[cpu->sp] += 8;
    return emulator_word(emulator, caller->value[cpu->sp] - 8, &pc) && returns_to(walk, caller, pc);
}

bool caller_resumed(const struct java_walk *walk, const struct emulator *emulator, enum flow stop,
                    struct registers *caller)
{
    int target = stop == FLOW_RETURN ? walk->cpu->link : emulator->instruction.reg;
    *caller = emulator->registers;
    if (stop == FLOW_RETURN && target == NO_REGISTER) {
        caller->value[walk->cpu->sp] += 8;
        if (!emulator_word(emulator, caller->value[walk->cpu->sp] - 8, &caller->pc))
            return false;
    } else if ((stop == FLOW_RETURN || stop == FLOW_JUMP_REGISTER) &&
               register_known(caller, target)) {
        caller->pc = caller->value[target];
    } else {
        return false;
    }
    caller->pc &= walk->cpu->address_mask;
    const struct code_point *point = code_point_at(walk->vm, caller->pc);
    return point && point->blob->kind == BLOB_NMETHOD &&
           caller->pc < point->blob->parts[PART_STUBS] && register_known(caller, walk->cpu->sp);
}

bool caller_at_handler_jump(const struct java_walk *walk, const struct emulator *emulator,
                            struct registers *caller)
{
    /* Even if since forgotten: some stubs load the same pc once more, from the thread. */
    *caller = emulator->registers;
    uint64_t pc = caller->value[walk->vm->cpu->exception_pc_register];
    return code_cache_holds(walk->vm, pc & walk->cpu->address_mask) && returns_to(walk, caller, pc);
}

void enter_caller(struct java_walk *walk, const struct registers *caller, uint32_t kept)
{
    walk->cursor = (struct cursor){.registers = *caller};
    walk->cursor.registers.known &=
        kept | UINT32_C(1) << walk->cpu->sp | UINT32_C(1) << walk->cpu->fp;
}
