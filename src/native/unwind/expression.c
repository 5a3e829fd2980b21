#include "native/unwind/expression.h"

#include <dwarf.h>

enum {
    DEPTH_LIMIT = 32,
    STEP_LIMIT = 1000,
    BRANCH_SIZE = 3,
};

struct evaluation {
    const struct expression_context *context;
    uint64_t stack[DEPTH_LIMIT];
    size_t depth;
    enum native_step outcome; /* the first failure sticks */
};

static uint64_t give_up(struct evaluation *evaluation, enum native_step why)
{
    if (evaluation->outcome == NATIVE_STEPPED)
        evaluation->outcome = why;
    return 0;
}

static void push(struct evaluation *evaluation, uint64_t value)
{
    if (evaluation->depth < DEPTH_LIMIT)
        evaluation->stack[evaluation->depth++] = value;
    else
        give_up(evaluation, NATIVE_NO_UNWIND_DATA);
}

static uint64_t peek(struct evaluation *evaluation, uint64_t below_top)
{
    return below_top < evaluation->depth ? evaluation->stack[evaluation->depth - 1 - below_top]
                                         : give_up(evaluation, NATIVE_NO_UNWIND_DATA);
}

static uint64_t pop(struct evaluation *evaluation)
{
    uint64_t value = peek(evaluation, 0);
    evaluation->depth -= evaluation->depth > 0;
    return value;
}

static uint64_t read_register(struct evaluation *evaluation, uint64_t number)
{
    const struct expression_context *context = evaluation->context;
    if (number < REGISTER_LIMIT && (int)number == context->pc_register)
        return context->registers->pc;
    if (number < REGISTER_LIMIT && register_known(context->registers, (int)number))
        return context->registers->value[number];
    return give_up(evaluation, NATIVE_UNKNOWN_REGISTER);
}

static uint64_t read_memory(struct evaluation *evaluation, uint64_t address, uint64_t size)
{
    uint64_t value = 0;
    if (size > sizeof value)
        return give_up(evaluation, NATIVE_NO_UNWIND_DATA);
    const uint8_t *bytes = snapshot_bytes(evaluation->context->snapshot, address, size);
    if (!bytes)
        return give_up(evaluation, NATIVE_STACK_NOT_COPIED);
    memcpy(&value, bytes, size);
    return value;
}

static uint64_t combine(struct evaluation *evaluation, uint8_t atom, uint64_t a, uint64_t b)
{
    switch (atom) {
    case DW_OP_and:
        return a & b;
    case DW_OP_or:
        return a | b;
    case DW_OP_xor:
        return a ^ b;
    case DW_OP_plus:
        return a + b;
    case DW_OP_minus:
        return a - b;
    case DW_OP_mul:
        return a * b;
    case DW_OP_div:
        if (b == UINT64_MAX)
            return -a;
        return b ? (uint64_t)((int64_t)a / (int64_t)b) : give_up(evaluation, NATIVE_NO_UNWIND_DATA);
    case DW_OP_mod:
        return b ? a % b : give_up(evaluation, NATIVE_NO_UNWIND_DATA);
    case DW_OP_shl:
        return b < 64 ? a << b : 0;
    case DW_OP_shr:
        return b < 64 ? a >> b : 0;
    case DW_OP_shra:
        return (uint64_t)((int64_t)a >> (b < 64 ? b : 63));
    case DW_OP_eq:
        return a == b;
    case DW_OP_ne:
        return a != b;
    case DW_OP_lt:
        return (int64_t)a < (int64_t)b;
    case DW_OP_le:
        return (int64_t)a <= (int64_t)b;
    case DW_OP_gt:
        return (int64_t)a > (int64_t)b;
    case DW_OP_ge:
        return (int64_t)a >= (int64_t)b;
    default:
        return give_up(evaluation, NATIVE_NO_UNWIND_DATA);
    }
}

/* Moves the top of the stack down, below the `count - 1` entries under it. */
static void rotate(struct evaluation *evaluation, size_t count)
{
    if (evaluation->depth < count) {
        give_up(evaluation, NATIVE_NO_UNWIND_DATA);
        return;
    }
    uint64_t *first = evaluation->stack + evaluation->depth - count;
    uint64_t top = first[count - 1];
    memmove(first + 1, first, (count - 1) * sizeof *first);
    *first = top;
}

/* For the operations that leave one new value on the stack. */
static uint64_t compute(struct evaluation *evaluation, const Dwarf_Op *operation)
{
    uint64_t top;
    switch (operation->atom) {
    case DW_OP_lit0 ... DW_OP_lit31:
        return operation->atom - (uint64_t)DW_OP_lit0;
    case DW_OP_const1u ... DW_OP_consts:
        return operation->number;
    case DW_OP_reg0 ... DW_OP_reg31:
        return read_register(evaluation, operation->atom - (uint64_t)DW_OP_reg0);
    case DW_OP_regx:
        return read_register(evaluation, operation->number);
    case DW_OP_breg0 ... DW_OP_breg31:
        return read_register(evaluation, operation->atom - (uint64_t)DW_OP_breg0) +
               operation->number;
    case DW_OP_bregx:
        return read_register(evaluation, operation->number) + operation->number2;
    case DW_OP_call_frame_cfa:
        return evaluation->context->cfa;
    case DW_OP_dup:
        return peek(evaluation, 0);
    case DW_OP_over:
        return peek(evaluation, 1);
    case DW_OP_pick:
        return peek(evaluation, operation->number);
    case DW_OP_deref:
        return read_memory(evaluation, pop(evaluation), sizeof top);
    case DW_OP_deref_size:
        return read_memory(evaluation, pop(evaluation), operation->number);
    case DW_OP_plus_uconst:
        return pop(evaluation) + operation->number;
    case DW_OP_neg:
        return -pop(evaluation);
    case DW_OP_not:
        return ~pop(evaluation);
    case DW_OP_abs:
        top = pop(evaluation);
        return (int64_t)top < 0 ? -top : top;
    default:
        top = pop(evaluation);
        return combine(evaluation, operation->atom, pop(evaluation), top);
    }
}

static size_t branch_target(struct evaluation *evaluation, struct expression expression,
                            size_t from)
{
    const Dwarf_Op *branch = &expression.operations[from];
    uint64_t offset = branch->offset + BRANCH_SIZE + (uint64_t)(int64_t)(int16_t)branch->number;
    for (size_t i = 0; i < expression.count; i++)
        if (expression.operations[i].offset == offset)
            return i;
    if (offset < expression.operations[expression.count - 1].offset)
        give_up(evaluation, NATIVE_NO_UNWIND_DATA);
    return expression.count;
}

/* Gives the index of the next operation. */
static size_t execute(struct evaluation *evaluation, struct expression expression, size_t index)
{
    const Dwarf_Op *operation = &expression.operations[index];
    switch (operation->atom) {
    case DW_OP_skip:
        return branch_target(evaluation, expression, index);
    case DW_OP_bra:
        return pop(evaluation) ? branch_target(evaluation, expression, index) : index + 1;
    case DW_OP_drop:
        pop(evaluation);
        break;
    case DW_OP_swap:
        rotate(evaluation, 2);
        break;
    case DW_OP_rot:
        rotate(evaluation, 3);
        break;
    case DW_OP_nop:
    case DW_OP_stack_value:
        break;
    default:
        push(evaluation, compute(evaluation, operation));
    }
    return index + 1;
}

enum native_step expression_value(struct expression expression,
                                  const struct expression_context *context, uint64_t *value)
{
    struct evaluation evaluation = {.context = context, .outcome = NATIVE_STEPPED};
    size_t steps = 0;
    for (size_t i = 0; i < expression.count && evaluation.outcome == NATIVE_STEPPED; steps++) {
        if (steps == STEP_LIMIT)
            return NATIVE_NO_UNWIND_DATA;
        i = execute(&evaluation, expression, i);
    }
    *value = pop(&evaluation);
    return evaluation.outcome;
}

enum native_step expression_contents(struct expression expression,
                                     const struct expression_context *context, uint64_t *value)
{
    enum native_step outcome = expression_value(expression, context, value);
    if (outcome != NATIVE_STEPPED)
        return outcome;
    uint8_t last = expression.operations[expression.count - 1].atom;
    if (last == DW_OP_stack_value || last == DW_OP_regx ||
        (last >= DW_OP_reg0 && last <= DW_OP_reg31))
        return NATIVE_STEPPED;
    return snapshot_word(context->snapshot, *value, value) ? NATIVE_STEPPED
                                                           : NATIVE_STACK_NOT_COPIED;
}
