/* A method's arguments and local variables, as far as its class names them. */
#pragma once

#include "hotspot/meta/method.h"

struct variable {
    const char *name;      /* "arg0" or "slot3" where the class has none */
    const char *type_name; /* as Java source spells it; NULL if unknown */
    char type;             /* as in struct java_value */
    bool is_argument;
    uint32_t slot;
    int start, end; /* the bytecodes in which it has a value */
};

struct variable_list {
    size_t count;
    struct variable items[]; /* in order of slot */
};

const struct variable_list *method_variables(struct vm *vm, const struct method *method,
                                             struct arena *arena);
