/* Java methods. */
#pragma once

#include "hotspot/meta/klass.h"

/* Lasts as long as the vm, even if the method is freed. Strings are interned. */
struct method {
    uint64_t address;
    uint64_t const_method;
    uint64_t pool;
    uint64_t bytecodes;
    struct klass *holder;
    const char *name;
    const char *signature;
    const char *source_file; /* NULL if the class has none */
    uint32_t const_flags;
    uint16_t access;
    uint16_t code_size;
    uint16_t max_locals;
    uint16_t parameter_words; /* the receiver included */
    bool hidden;              /* Java's own stack traces leave it out */
    const uint8_t *line_table;
    size_t line_table_size;
    uint64_t number; /* see vm.code_known */
    uint64_t checked_epoch;
};

const struct method *method_read(struct vm *vm, uint64_t address);

/* NULL if no method is at this address. */
static inline const struct method *method_at(struct vm *vm, uint64_t address)
{
    const struct method *method = map_get(&vm->methods, address);
    return method && method->checked_epoch == vm->metadata_epoch ? method
                                                                 : method_read(vm, address);
}

/* 0 if unknown. */
int method_line(const struct vm *vm, const struct method *method, int bci);
