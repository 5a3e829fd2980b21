/* How to get from one pc to its caller, compiled from the call frame information on first use. */
#pragma once

#include "native/modules.h"
#include "native/unwind/expression.h"

enum rule_kind {
    RULE_NONE,    /* no unwind data covers the pc */
    RULE_OFFSETS, /* the usual case: a register plus a constant, and slots relative to that */
    RULE_EXPRESSIONS,
    RULE_SIGNAL, /* the trampoline that a signal handler returns to */
    RULE_ROOT,
};

enum {
    SAVED_LIMIT = 12
};

struct saved_register {
    int16_t number;
    int16_t offset; /* from the CFA, which is the caller's sp */
};

struct rule {
    uint8_t kind;
    uint8_t cfa_register;
    uint8_t saved_count;
    bool returns_by_link; /* the return address is still in the link register */
    int32_t cfa_offset;
    int32_t return_offset;
    uint32_t kept; /* the registers that still hold the caller's values */
    struct saved_register saved[SAVED_LIMIT];
    const struct rule_expressions *expressions;
};

const struct rule *module_compile_rule(struct module *module, uint64_t pc, bool interrupted);

static inline uint64_t rule_key(uint64_t pc, bool interrupted)
{
    return pc << 1 | interrupted;
}

/* Never NULL. The rule lasts as long as the module. */
static inline const struct rule *module_rule(struct module *module, uint64_t pc, bool interrupted)
{
    const struct rule *rule = map_get(&module->rules, rule_key(pc, interrupted));
    return rule ? rule : module_compile_rule(module, pc, interrupted);
}

/* A failed step leaves the cursor as it was. */
enum native_step rule_apply(const struct modules *modules, const struct rule *rule,
                            const struct snapshot *snapshot, struct cursor *cursor);
