#include "hotspot/gc/regions.h"

enum {
    REGION_LIMIT = 1 << 22
};

struct region {
    struct space space;
    bool continues; /* the humongous object of the one before */
    bool is_trash;
};

static struct region g1_region(struct peek *peek, const struct vm_layout *layout, uint64_t address)
{
    struct region region = {.space = {peek_field(peek, address, layout->g1_region_bottom),
                                      peek_field(peek, address, layout->g1_region_top), SPACE_ANY}};
    if (!layout->g1_region_type.present)
        return region;
    uint64_t tag = peek_unsigned(peek, address + layout->g1_region_type.at, 4);
    region.continues = tag == peek_layout(peek, layout->g1_continues_tag);
    region.space.role = tag == layout->g1_eden_tag.at        ? SPACE_EDEN
                        : tag == layout->g1_survivor_tag.at  ? SPACE_SURVIVOR
                        : tag & layout->g1_humongous_mask.at ? SPACE_HUMONGOUS
                                                             : SPACE_OLD;
    return region;
}

static struct region shenandoah_region(struct peek *peek, const struct vm_layout *layout,
                                       uint64_t address)
{
    uint64_t state =
        peek_unsigned(peek, address + peek_layout(peek, layout->shenandoah_region_state), 1);
    return (struct region){{peek_field(peek, address, layout->shenandoah_region_bottom),
                            peek_field(peek, address, layout->shenandoah_region_top), SPACE_ANY},
                           state == peek_layout(peek, layout->shenandoah_continues_state),
                           state == peek_layout(peek, layout->shenandoah_trash_state)};
}

bool region_spaces(struct vm *vm, enum gc_kind kind, space_list *spaces)
{
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    bool is_g1 = kind == GC_G1;
    uint64_t holder = peek_static(&peek, layout->collected_heap);
    if (is_g1)
        holder += peek_layout(&peek, nested_field(layout->g1_manager, layout->g1_table));
    uint64_t table =
        peek_field(&peek, holder, is_g1 ? layout->g1_table_base : layout->shenandoah_regions);
    uint64_t count = peek_field(&peek, holder,
                                is_g1 ? layout->g1_table_length : layout->shenandoah_region_count);
    for (uint64_t i = 0; i < count && i < REGION_LIMIT && !peek.failed; i++) {
        uint64_t address = peek_word(&peek, table + 8 * i);
        if (!address)
            continue;
        struct region region =
            is_g1 ? g1_region(&peek, layout, address) : shenandoah_region(&peek, layout, address);
        struct space *last = spaces->count ? &spaces->items[spaces->count - 1] : NULL;
        /* In old JVMs the first region's top is the whole object's. */
        if (peek.failed || region.is_trash || region.space.top <= region.space.bottom ||
            (last && region.space.bottom < last->top))
            continue;
        if (region.continues && last && last->top == region.space.bottom)
            last->top = region.space.top;
        else
            VEC_PUSH(spaces, region.space);
    }
    return !peek.failed && count <= REGION_LIMIT;
}
