#include "hotspot/flag_value.h"

#include <inttypes.h>

enum {
    ORIGIN_MASK = 15,
    STRING_LIMIT = 16384,
};

/* In the order of JVMFlag::FlagType, where the type is a number and not a name. */
static const struct flag_type {
    const char *name;
    enum {
        FLAG_BOOLEAN,
        FLAG_SIGNED,
        FLAG_UNSIGNED,
        FLAG_REAL,
        FLAG_STRING,
    } kind;
    uint8_t width;
} types[] = {
    {"bool", FLAG_BOOLEAN, 1},     {"int", FLAG_SIGNED, 4},     {"uint", FLAG_UNSIGNED, 4},
    {"intx", FLAG_SIGNED, 8},      {"uintx", FLAG_UNSIGNED, 8}, {"uint64_t", FLAG_UNSIGNED, 8},
    {"size_t", FLAG_UNSIGNED, 8},  {"double", FLAG_REAL, 8},    {"ccstr", FLAG_STRING, 8},
    {"ccstrlist", FLAG_STRING, 8},
};

static const struct flag_type *type_of(struct vm *vm, const struct flag *flag)
{
    struct peek peek = vm_peek(vm);
    struct vm_field field = vm->layout.flag_type;
    uint64_t type = peek_field(&peek, flag->record, field);
    if (field.width < sizeof(uint64_t))
        return !peek.failed && type < COUNT_OF(types) ? &types[type] : NULL;
    const char *name = vm_c_string(vm, type);
    for (size_t i = 0; name && i < COUNT_OF(types); i++)
        if (strcmp(name, types[i].name) == 0)
            return &types[i];
    return NULL;
}

static bool add_string(struct text *text, struct vm *vm, uint64_t address)
{
    char string[STRING_LIMIT] = "";
    if (address && !target_read_string(vm->target, address, string, sizeof string))
        return false;
    text_printf(text, "\"%s\"", string);
    return true;
}

bool text_add_flag_value(struct text *text, struct vm *vm, const struct flag *flag)
{
    const struct flag_type *type = type_of(vm, flag);
    if (!type)
        return false;
    struct peek peek = vm_peek(vm);
    struct vm_field whole = {
        .width = type->width, .is_signed = type->kind == FLAG_SIGNED, .present = true};
    uint64_t value = peek_field(&peek, flag->address, whole);
    double real;
    memcpy(&real, &value, sizeof real);
    if (peek.failed)
        return false;
    if (type->kind == FLAG_STRING)
        return add_string(text, vm, value);
    if (type->kind == FLAG_BOOLEAN)
        text_add(text, value ? "true" : "false");
    else if (type->kind == FLAG_REAL)
        text_printf(text, "%f", real);
    else if (type->kind == FLAG_SIGNED)
        text_add_decimal(text, (int64_t)value);
    else
        text_printf(text, "%" PRIu64, value);
    return true;
}

const char *flag_origin(struct vm *vm, const struct flag *flag)
{
    static const char *const origins[ORIGIN_MASK + 1] = {
        NULL,        "command line", "environment", "config file", "management",
        "ergonomic", "attach",       "internal",    "jimage",
    };
    struct peek peek = vm_peek(vm);
    return origins[peek_field(&peek, flag->record, vm->layout.flag_origin) & ORIGIN_MASK];
}
