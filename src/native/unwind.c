#include "native/unwind.h"

#include "native/rule.h"

enum native_step native_step(struct modules *modules, struct module *module,
                             const struct snapshot *snapshot, struct cursor *cursor)
{
    const struct rule *rule = module_rule(module, cursor->registers.pc, cursor->interrupted);
    return rule_apply(modules, rule, snapshot, cursor);
}
