/* The names of a method's variables, in the tables that end its ConstMethod. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct local_entry {
    uint16_t start, length; /* the bytecodes in which it has a value */
    uint16_t name_index, descriptor_index;
    uint16_t slot;
};

/* Both point into the bytes that were opened. */
struct local_tables {
    const uint8_t *variables; /* from javac -g */
    size_t variable_count;
    const uint8_t *parameters; /* from javac -parameters */
    size_t parameter_count;
};

bool const_method_has_names(uint32_t flags);

/* `bytes` end where the ConstMethod does, and `flags` are its own. */
bool local_tables_open(const uint8_t *bytes, size_t size, uint32_t flags,
                       struct local_tables *tables);

struct local_entry local_tables_variable(const struct local_tables *tables, size_t index);
/* The name's index in the constant pool, or 0. */
uint16_t local_tables_parameter(const struct local_tables *tables, size_t index);
