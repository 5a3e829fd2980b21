#include "hotspot/flags.h"

enum {
    FLAG_LIMIT = 16384
};

struct flags flags_read(struct target *target, const struct vm_layout *layout, struct arena *arena)
{
    struct peek peek = {.target = target};
    uint64_t record = peek_static(&peek, layout->flags);
    uint64_t count = peek_static(&peek, layout->flag_count);
    if (count > FLAG_LIMIT)
        count = 0;
    struct flags flags = {arena_alloc(arena, count * sizeof *flags.items), 0};
    for (; count > 0; count--, record += peek_layout(&peek, layout->flag_size)) {
        uint64_t name = peek_field(&peek, record, layout->flag_name);
        uint64_t address = peek_field(&peek, record, layout->flag_address);
        char text[256];
        if (address && name && target_read_string(target, name, text, sizeof text))
            flags.items[flags.count++] =
                (struct flag){arena_string(arena, text, strlen(text)), record, address};
    }
    return flags;
}

const struct flag *flags_find(const struct flags *flags, const char *name)
{
    VEC_EACH(flags, flag)
        if (flag->name[0] == name[0] && strcmp(flag->name, name) == 0)
            return flag;
    return NULL;
}
