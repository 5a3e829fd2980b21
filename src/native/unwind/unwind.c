#include "native/unwind/unwind.h"

#include "native/code.h"
#include "native/unwind/libunwind_step.h"
#include "native/unwind/recover.h"
#include "native/unwind/rule.h"

static enum native_step step_by_rule(struct modules *modules, struct module *module,
                                     const struct snapshot *snapshot, struct cursor *cursor)
{
    const struct rule *rule = module_rule(module, cursor->registers.pc, cursor->interrupted);
    return rule_apply(modules, rule, snapshot, cursor);
}

/* libunwind ends alike at a thread's first frame and at a return address that was zeroed. */
static enum native_step step_by_libunwind(struct modules *modules, struct module *module,
                                          const struct snapshot *snapshot, struct cursor *cursor)
{
    struct cursor copy = *cursor;
    enum native_step step = libunwind_step(modules, module, snapshot, cursor);
    return step == NATIVE_ROOT &&
                   step_by_rule(modules, module, snapshot, &copy) == NATIVE_RETURNS_NOWHERE
               ? NATIVE_RETURNS_NOWHERE
               : step;
}

/* Whether the tables would get further if the register were known. */
static bool step_needs(const struct recovery *recovery, struct cursor cursor, int number)
{
    const struct cpu *cpu = recovery->modules->context.target->cpu;
    if (number == NO_REGISTER || register_known(&cursor.registers, number))
        return false;
    register_set(&cursor.registers, number,
                 number == cpu->link ? cursor.registers.pc : cursor.registers.value[cpu->sp]);
    return recovery->step(recovery->modules, recovery->module, recovery->snapshot, &cursor) !=
           NATIVE_UNKNOWN_REGISTER;
}

static enum native_step recover(const struct recovery *recovery, enum native_step failure,
                                struct cursor *cursor)
{
    const struct cpu *cpu = recovery->modules->context.target->cpu;
    if (!register_known(&cursor->registers, cpu->sp))
        return NATIVE_UNKNOWN_REGISTER;
    if (failure == NATIVE_NO_UNWIND_DATA && recovery->step == step_by_rule)
        return recover_without_tables(recovery, cursor);
    if (failure == NATIVE_NO_UNWIND_DATA) /* a first frame needs no step, so no table either */
        return code_is_first_frame(recovery->module, cursor->registers.pc) ? NATIVE_ROOT : failure;
    if (step_needs(recovery, *cursor, cpu->link))
        return recover_link(recovery, cursor);
    if (step_needs(recovery, *cursor, cpu->fp))
        return recover_frame_pointer(recovery, cursor);
    return failure;
}

enum native_step native_step(struct modules *modules, struct module *module,
                             const struct snapshot *snapshot, struct cursor *cursor)
{
    bool cached = modules->context.options.unwinder == UNWINDER_CACHED;
    enum native_step step = cached ? step_by_rule(modules, module, snapshot, cursor)
                                   : step_by_libunwind(modules, module, snapshot, cursor);
    if (step != NATIVE_NO_UNWIND_DATA && step != NATIVE_UNKNOWN_REGISTER)
        return step;
    struct recovery recovery = {modules, module, snapshot,
                                cached ? step_by_rule : step_by_libunwind};
    return recover(&recovery, step, cursor);
}
