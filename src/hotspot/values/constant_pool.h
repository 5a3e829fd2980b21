/* The constants that bytecodes refer to. */
#pragma once

#include "hotspot/meta/bytecode.h"
#include "hotspot/meta/method.h"

/* Adds the instruction's class, member, string or number, unescaped. On failure it adds nothing. */
bool text_add_constant(struct text *text, struct vm *vm, const struct method *method,
                       const struct bytecode *instruction);

/* Copies the method's `code_size` bytes, with those that a debugger's breakpoints hide restored. */
bool method_copy_bytecodes(struct vm *vm, const struct method *method, uint8_t *code);
