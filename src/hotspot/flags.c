#include "hotspot/flags.h"

enum {
    FLAG_LIMIT = 16384
};

struct flags {
    size_t count;
    struct flag items[];
};

static struct flags *read_flags(struct vm *vm)
{
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    uint64_t record = peek_static(&peek, layout->flags);
    uint64_t count = peek_static(&peek, layout->flag_count);
    if (count > FLAG_LIMIT)
        count = 0;
    struct flags *flags = arena_alloc(&vm->arena, sizeof *flags + count * sizeof *flags->items);
    for (; count > 0; count--, record += peek_layout(&peek, layout->flag_size)) {
        uint64_t name = peek_field(&peek, record, layout->flag_name);
        uint64_t address = peek_field(&peek, record, layout->flag_address);
        char text[256];
        if (address && name && target_read_string(vm->target, name, text, sizeof text))
            flags->items[flags->count++] =
                (struct flag){arena_string(&vm->arena, text, strlen(text)), record, address};
    }
    return flags;
}

const struct flag *vm_flags(struct vm *vm, size_t *count)
{
    if (!vm->flags)
        vm->flags = read_flags(vm);
    *count = vm->flags->count;
    return vm->flags->items;
}

const struct flag *vm_find_flag(struct vm *vm, const char *name)
{
    size_t count;
    for (const struct flag *flag = vm_flags(vm, &count); count > 0; flag++, count--)
        if (flag->name[0] == name[0] && strcmp(flag->name, name) == 0)
            return flag;
    return NULL;
}

bool vm_flag(struct vm *vm, const char *name)
{
    const struct flag *flag = vm_find_flag(vm, name);
    struct peek peek = vm_peek(vm);
    return flag && peek_unsigned(&peek, flag->address, 1);
}
