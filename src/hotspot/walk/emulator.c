#include "hotspot/walk/emulator.h"

static void erase(struct registers *registers, int number)
{
    if (number != NO_REGISTER) {
        registers->value[number] = 0;
        register_forget(registers, number);
    }
}

void emulator_start(struct emulator *emulator, const struct vm *vm, const struct snapshot *snapshot,
                    const struct registers *registers, uint64_t code_begin, uint64_t code_end,
                    unsigned patience)
{
    emulator->registers = *registers;
    if (!register_known(registers, vm->cpu->exception_pc_register))
        erase(&emulator->registers, vm->cpu->exception_pc_register);
    emulator->vm = vm;
    emulator->snapshot = snapshot;
    emulator->code_begin = code_begin;
    emulator->code_end = code_end;
    emulator->budget = EMULATED_INSTRUCTION_LIMIT;
    emulator->patience = patience;
    emulator->calm = 0;
    emulator->fills_return_slot = false;
    emulator->last_sp = 0;
    emulator->store_count = emulator->path_count = emulator->window_size = 0;
    emulator->window_address = 0;
    memset(emulator->branches_seen, 0, sizeof emulator->branches_seen);
}

static const struct emulated_store *find_store(const struct emulator *emulator, uint64_t address)
{
    for (size_t i = emulator->store_count; i-- > 0;)
        if (emulator->stores[i].address == address)
            return &emulator->stores[i];
    return NULL;
}

bool emulator_stored(const struct emulator *emulator, uint64_t address)
{
    return find_store(emulator, address) != NULL;
}

bool emulator_word(const struct emulator *emulator, uint64_t address, uint64_t *word)
{
    const struct emulated_store *store = find_store(emulator, address);
    if (!store)
        return snapshot_word(emulator->snapshot, address, word);
    *word = store->value;
    return store->known;
}

/* Any other base than sp may be stale, and would spoil a word that the code never touches. */
static bool follows_store(const struct emulator *emulator, const struct effect *effect)
{
    const struct cpu *cpu = emulator->vm->target->cpu;
    return effect->base == cpu->sp ||
           (emulator->fills_return_slot && effect->base == cpu->fp && effect->offset == 8);
}

/* False if there is no room to remember the store. */
static bool apply(struct emulator *emulator, const struct effect *effect)
{
    struct registers *registers = &emulator->registers;
    bool known = register_known(registers, effect->base);
    uint64_t base = known ? registers->value[effect->base] : 0;
    uint64_t value = base + (uint64_t)effect->offset;
    if (effect->kind == EFFECT_STORE) {
        if (!known || !follows_store(emulator, effect))
            return true;
        if (emulator->store_count == EMULATED_STORE_LIMIT)
            return false;
        known = register_known(registers, effect->reg);
        emulator->stores[emulator->store_count++] =
            (struct emulated_store){value, known ? registers->value[effect->reg] : 0, known};
        return true;
    }
    /* How far sp is aligned or adjusted does not matter, as only fp or a saved sp can undo it. */
    if (effect->reg == NO_REGISTER || effect->kind == EFFECT_ADJUST ||
        (effect->kind == EFFECT_MASK && !known && effect->reg == emulator->vm->target->cpu->sp))
        return true;
    if (effect->kind == EFFECT_ADD) {
        value = registers->value[effect->reg] + base * (uint64_t)effect->offset;
        known = known && register_known(registers, effect->reg);
    }
    if (effect->kind == EFFECT_SET)
        known |= effect->base == NO_REGISTER;
    else if (effect->kind == EFFECT_LOAD)
        known = known && emulator_word(emulator, value, &value);
    else if (effect->kind == EFFECT_MASK)
        value = base & (uint64_t)effect->offset;
    if (known && effect->kind != EFFECT_FORGET)
        register_set(registers, effect->reg, value);
    else
        register_forget(registers, effect->reg);
    return true;
}

static bool execute(struct emulator *emulator)
{
    const struct instruction *instruction = &emulator->instruction;
    for (unsigned i = 0; i < instruction->effect_count; i++)
        if (!apply(emulator, &instruction->effects[i]))
            return false;
    emulator->registers.pc += instruction->size;
    return true;
}

static bool in_code(const struct emulator *emulator, uint64_t pc)
{
    return pc >= emulator->code_begin && pc < emulator->code_end;
}

static bool fetch(struct emulator *emulator)
{
    uint64_t pc = emulator->registers.pc;
    if (!in_code(emulator, pc))
        return false;
    if (pc - emulator->window_address >= emulator->window_size) {
        size_t size = sizeof emulator->window;
        if (size > emulator->code_end - pc) {
            size = emulator->code_end - pc;
            memset(emulator->window, 0, sizeof emulator->window);
        }
        emulator->window_size = 0;
        if (!target_read_cached(emulator->vm->target, pc, emulator->window, size))
            return false;
        emulator->window_address = pc;
        emulator->window_size = CODE_WINDOW_SIZE;
    }
    const struct cpu *cpu = emulator->vm->target->cpu;
    struct instruction *instruction = &emulator->instruction;
    const uint8_t *code = emulator->window + (pc - emulator->window_address);
    cpu->decode((struct span){code, INSTRUCTION_SIZE_LIMIT}, pc, instruction);
    /* Generated code returns through other registers to get to a handler. */
    if (instruction->flow == FLOW_RETURN && instruction->reg != cpu->link &&
        instruction->reg != NO_REGISTER)
        instruction->flow = FLOW_JUMP_REGISTER;
    return true;
}

static bool first_visit(struct emulator *emulator)
{
    size_t bit = emulator->registers.pc % EMULATED_BRANCH_BITS;
    uint64_t *word = &emulator->branches_seen[bit / 64];
    bool seen = *word >> bit % 64 & 1;
    *word |= UINT64_C(1) << bit % 64;
    return !seen;
}

/* Paths are taken up newest first, so the oldest is the one to drop. */
static void remember_path(struct emulator *emulator, uint64_t pc)
{
    if (emulator->path_count == EMULATED_PATH_LIMIT) {
        emulator->path_count = EMULATED_PATH_LIMIT / 2;
        memcpy(emulator->paths, emulator->paths + emulator->path_count,
               emulator->path_count * sizeof *emulator->paths);
    }
    struct emulated_path *path = &emulator->paths[emulator->path_count++];
    path->registers = emulator->registers;
    path->registers.pc = pc;
    path->store_count = emulator->store_count;
}

enum flow emulator_run(struct emulator *emulator)
{
    const struct instruction *instruction = &emulator->instruction;
    const uint64_t *sp = &emulator->registers.value[emulator->vm->target->cpu->sp];
    for (; emulator->budget > 0; emulator->budget--) {
        emulator->calm = *sp == emulator->last_sp ? emulator->calm + 1 : 0;
        emulator->last_sp = *sp;
        if (emulator->calm > emulator->patience) {
            emulator->path_count = 0;
            return FLOW_LOOP;
        }
        if (!fetch(emulator))
            return FLOW_TRAP;
        enum flow flow = instruction->flow;
        bool stays =
            (flow == FLOW_BRANCH || flow == FLOW_JUMP) && in_code(emulator, instruction->target);
        if (flow != FLOW_NEXT && flow != FLOW_BRANCH && !stays)
            return flow;
        if (stays && !first_visit(emulator))
            return FLOW_LOOP;
        if (!execute(emulator))
            return FLOW_TRAP;
        if (flow == FLOW_JUMP)
            emulator->registers.pc = instruction->target;
        else if (stays)
            remember_path(emulator, instruction->target);
    }
    emulator->path_count = 0;
    return FLOW_TRAP;
}

bool emulator_resume(struct emulator *emulator, enum flow stop)
{
    if (!emulator->budget)
        return false;
    emulator->budget--;
    if ((stop == FLOW_CALL || stop == FLOW_LEAVE) && execute(emulator)) {
        /* Generated stubs keep more registers than C does, so the others stay as they are. */
        if (stop == FLOW_CALL) {
            erase(&emulator->registers, emulator->vm->target->cpu->link);
            erase(&emulator->registers, emulator->vm->cpu->exception_pc_register);
        }
        return true;
    }
    if (!emulator->path_count)
        return false;
    const struct emulated_path *path = &emulator->paths[--emulator->path_count];
    emulator->registers = path->registers;
    emulator->store_count = path->store_count;
    return true;
}
