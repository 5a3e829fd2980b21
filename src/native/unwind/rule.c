#include "native/unwind/rule.h"

#include <dwarf.h>

#include "base/cleanup.h"
#include "native/cfi.h"
#include "native/code.h"

enum {
    OPERATION_LIMIT = 256
};

/* An empty expression stands for a register that is kept or lost. */
struct rule_expressions {
    bool signal_frame;
    struct expression cfa;
    struct expression return_address;
    struct expression registers[REGISTER_LIMIT];
};

/* Where a row says that a register is. */
struct place {
    enum {
        PLACE_UNDEFINED,
        PLACE_SAME,
        PLACE_SLOT,
        PLACE_EXPRESSION
    } kind;
    int16_t offset;
    struct expression expression;
    Dwarf_Op storage[3];
};

static bool find_place(Dwarf_Frame *row, int number, struct place *place)
{
    Dwarf_Op *operations;
    size_t count;
    if (dwarf_frame_register(row, number, place->storage, &operations, &count) != 0 ||
        count > OPERATION_LIMIT)
        return false;
    place->expression = (struct expression){operations, count};
    if (count == 0) {
        place->kind = operations ? PLACE_UNDEFINED : PLACE_SAME;
        return true;
    }
    int64_t offset = count == 2 ? (int64_t)operations[1].number : 0;
    bool is_slot = operations[0].atom == DW_OP_call_frame_cfa && offset == (int16_t)offset &&
                   (count == 1 || (count == 2 && operations[1].atom == DW_OP_plus_uconst));
    place->kind = is_slot ? PLACE_SLOT : PLACE_EXPRESSION;
    place->offset = (int16_t)offset;
    return true;
}

struct row {
    bool signal_frame;
    uint32_t wanted; /* the registers that a caller can rely on */
    struct expression cfa;
    struct place return_address;
    struct place registers[REGISTER_LIMIT];
};

static bool read_row(const struct cpu *cpu, Dwarf_Frame *frame, struct row *row)
{
    int return_column = dwarf_frame_info(frame, NULL, NULL, &row->signal_frame);
    Dwarf_Op *cfa;
    if (return_column < 0 || !find_place(frame, return_column, &row->return_address) ||
        dwarf_frame_cfa(frame, &cfa, &row->cfa.count) != 0 || !row->cfa.count ||
        row->cfa.count > OPERATION_LIMIT)
        return false;
    row->cfa.operations = cfa;
    uint32_t all = (uint32_t)((UINT64_C(1) << cpu->register_count) - 1);
    row->wanted = (row->signal_frame ? all : cpu->callee_saved) | UINT32_C(1) << cpu->sp;
    for (int i = 0; i < cpu->register_count; i++)
        if ((row->wanted >> i & 1) && !find_place(frame, i, &row->registers[i]))
            return false;

    /* A plain frame says that sp becomes the CFA. longjmp and setcontext say otherwise. */
    struct expression sp = row->registers[cpu->sp].expression;
    if (sp.count == 0 || (sp.count == 2 && sp.operations[0].atom == DW_OP_call_frame_cfa &&
                          sp.operations[1].atom == DW_OP_stack_value))
        row->wanted &= ~(UINT32_C(1) << cpu->sp);
    return true;
}

/* libdw calls rbx undefined until a row mentions it, so undefined counts as unchanged. */
static uint32_t kept_registers(const struct cpu *cpu, const struct row *row)
{
    uint32_t kept = 0;
    for (int i = 0; i < cpu->register_count; i++)
        if ((cpu->callee_saved >> i & 1) && row->registers[i].expression.count == 0)
            kept |= UINT32_C(1) << i;
    return kept;
}

static bool compile_offsets(const struct cpu *cpu, const struct row *row, struct rule *rule)
{
    const Dwarf_Op *cfa = row->cfa.operations;
    if (row->signal_frame || (row->wanted >> cpu->sp & 1) || row->cfa.count != 1 ||
        cfa->atom != DW_OP_bregx || cfa->number >= (uint64_t)cpu->register_count ||
        (int64_t)cfa->number2 != (int32_t)cfa->number2 ||
        row->return_address.kind == PLACE_EXPRESSION)
        return false;
    rule->cfa_register = (uint8_t)cfa->number;
    rule->cfa_offset = (int32_t)cfa->number2;
    rule->return_offset = rule->returns_by_link ? 0 : row->return_address.offset;
    for (int i = 0; i < cpu->register_count; i++) {
        if (!((row->wanted & ~rule->kept) >> i & 1))
            continue;
        if (row->registers[i].kind != PLACE_SLOT || rule->saved_count == SAVED_LIMIT)
            return false;
        rule->saved[rule->saved_count++] =
            (struct saved_register){(int16_t)i, row->registers[i].offset};
    }
    return true;
}

static struct expression copied(struct arena *arena, struct expression expression)
{
    if (expression.count)
        expression.operations =
            arena_copy(arena, expression.operations, expression.count * sizeof(Dwarf_Op));
    return expression;
}

static const struct rule_expressions *compile_expressions(struct arena *arena,
                                                          const struct row *row)
{
    struct rule_expressions *expressions = ARENA_NEW(arena, struct rule_expressions);
    expressions->signal_frame = row->signal_frame;
    expressions->cfa = copied(arena, row->cfa);
    expressions->return_address = copied(arena, row->return_address.expression);
    for (int i = 0; i < REGISTER_LIMIT; i++)
        if (row->wanted >> i & 1)
            expressions->registers[i] = copied(arena, row->registers[i].expression);
    return expressions;
}

static enum rule_kind compile_row(struct module *module, uint64_t file_address, struct rule *rule)
{
    const struct cpu *cpu = module->context->target->cpu;
    AUTO_FREE Dwarf_Frame *frame = cfi_row_at(module, file_address);
    struct row row;
    if (!frame || !read_row(cpu, frame, &row) || !module_intact(module))
        return RULE_NONE;
    if (row.return_address.kind == PLACE_UNDEFINED)
        return RULE_ROOT;
    rule->returns_by_link = row.return_address.kind == PLACE_SAME;
    if (rule->returns_by_link && cpu->link == NO_REGISTER)
        return RULE_NONE;
    rule->kept = kept_registers(cpu, &row);
    if (compile_offsets(cpu, &row, rule))
        return RULE_OFFSETS;
    rule->expressions = compile_expressions(&module->arena, &row);
    return RULE_EXPRESSIONS;
}

static void compile_linker_stub(struct module *module, uint64_t pc, struct rule *rule)
{
    const struct cpu *cpu = module->context->target->cpu;
    int32_t pushed;
    if (code_is_linker_stub(module, pc, &pushed))
        *rule = (struct rule){.kind = RULE_OFFSETS,
                              .cfa_register = (uint8_t)cpu->sp,
                              .cfa_offset = pushed,
                              .returns_by_link = true,
                              .kept = cpu->callee_saved};
}

/* Signal trampolines and first frames are known by their code, as only some C libraries say so. */
const struct rule *module_compile_rule(struct module *module, uint64_t pc, bool interrupted)
{
    struct rule *rule = ARENA_NEW(&module->arena, struct rule);
    if (code_signal_return_at(module, pc, interrupted))
        rule->kind = RULE_SIGNAL;
    else if (!interrupted && code_is_first_frame(module, pc))
        rule->kind = RULE_ROOT;
    else
        rule->kind = (uint8_t)compile_row(module, pc - module->bias - !interrupted, rule);
    if (rule->kind == RULE_NONE && interrupted)
        compile_linker_stub(module, pc, rule);
    map_put(&module->rules, rule_key(pc, interrupted), rule);
    return rule;
}

static enum native_step apply_offsets(const struct cpu *cpu, const struct rule *rule,
                                      const struct snapshot *snapshot, struct cursor *cursor)
{
    struct registers *registers = &cursor->registers;
    if (!register_known(registers, rule->cfa_register) ||
        (rule->returns_by_link && !register_known(registers, cpu->link)))
        return NATIVE_UNKNOWN_REGISTER;
    uint64_t cfa = registers->value[rule->cfa_register] + (uint64_t)(int64_t)rule->cfa_offset;
    uint64_t pc;
    if (rule->returns_by_link)
        pc = registers->value[cpu->link];
    else if (!snapshot_word(snapshot, cfa + (uint64_t)(int64_t)rule->return_offset, &pc))
        return NATIVE_STACK_NOT_COPIED;
    if (!pc)
        return rule->returns_by_link ? NATIVE_ROOT : NATIVE_RETURNS_NOWHERE;

    uint32_t known = registers->known & rule->kept;
    for (size_t i = 0; i < rule->saved_count; i++) {
        struct saved_register saved = rule->saved[i];
        uint64_t slot = cfa + (uint64_t)(int64_t)saved.offset;
        uint32_t bit = UINT32_C(1) << saved.number;
        if (snapshot_word(snapshot, slot, &registers->value[saved.number]))
            known |= bit;
        else if (slot < registers->value[cpu->sp]) /* an epilogue has popped it already */
            known |= registers->known & bit;
    }
    registers->known = known;
    register_set(registers, cpu->sp, cfa);
    registers->pc = pc & cpu->address_mask;
    cursor->interrupted = false;
    return NATIVE_STEPPED;
}

static enum native_step apply_expressions(const struct cpu *cpu, const struct rule *rule,
                                          const struct snapshot *snapshot, struct cursor *cursor)
{
    const struct rule_expressions *expressions = rule->expressions;
    struct expression_context context = {
        snapshot, &cursor->registers, cpu->link == NO_REGISTER ? cpu->register_count : NO_REGISTER,
        0};
    enum native_step outcome = expression_value(expressions->cfa, &context, &context.cfa);
    if (outcome != NATIVE_STEPPED)
        return outcome;
    struct registers caller = cursor->registers;
    if (!rule->returns_by_link)
        outcome = expression_contents(expressions->return_address, &context, &caller.pc);
    else if (register_known(&caller, cpu->link))
        caller.pc = caller.value[cpu->link];
    else
        outcome = NATIVE_UNKNOWN_REGISTER;
    if (outcome != NATIVE_STEPPED)
        return outcome;
    if (!caller.pc && !expressions->signal_frame)
        return rule->returns_by_link ? NATIVE_ROOT : NATIVE_RETURNS_NOWHERE;

    caller.pc &= cpu->address_mask;
    caller.known &= rule->kept;
    register_set(&caller, cpu->sp, context.cfa);
    for (int i = 0; i < cpu->register_count; i++) {
        uint64_t value;
        if (!expressions->registers[i].count)
            continue;
        outcome = expression_contents(expressions->registers[i], &context, &value);
        if (outcome == NATIVE_STEPPED)
            register_set(&caller, i, value);
        else if (i == cpu->sp)
            return outcome;
    }
    *cursor = (struct cursor){caller, expressions->signal_frame};
    return expressions->signal_frame ? NATIVE_STEPPED_SIGNAL : NATIVE_STEPPED;
}

static enum native_step apply_signal(const struct modules *modules, const struct snapshot *snapshot,
                                     struct cursor *cursor)
{
    const struct cpu *cpu = modules->context.target->cpu;
    if (!register_known(&cursor->registers, cpu->sp))
        return NATIVE_UNKNOWN_REGISTER;
    uint64_t address = cursor->registers.value[cpu->sp] + cpu->signal_registers_offset;
    const uint8_t *words = snapshot_bytes(snapshot, address, cpu->signal_registers_size);
    if (!words)
        return NATIVE_STACK_NOT_COPIED;
    cpu->decode_signal_registers(words, &cursor->registers);
    cursor->interrupted = true;
    return NATIVE_STEPPED_SIGNAL;
}

enum native_step rule_apply(const struct modules *modules, const struct rule *rule,
                            const struct snapshot *snapshot, struct cursor *cursor)
{
    switch (rule->kind) {
    case RULE_OFFSETS:
        return apply_offsets(modules->context.target->cpu, rule, snapshot, cursor);
    case RULE_EXPRESSIONS:
        return apply_expressions(modules->context.target->cpu, rule, snapshot, cursor);
    case RULE_SIGNAL:
        return apply_signal(modules, snapshot, cursor);
    case RULE_ROOT:
        return NATIVE_ROOT;
    default:
        return NATIVE_NO_UNWIND_DATA;
    }
}
