#include "hotspot/heap/zgc.h"

enum design {
    FORWARDING_IN_PAGES,
    FORWARDING_TABLE,
    GENERATIONAL,
};

enum generation {
    YOUNG,
    OLD,
    GENERATION_COUNT
};

enum {
    GRANULE_SHIFT = 21,
    REMAP_SHIFT = 12,
    REMEMBERED_BITS = 0x30,
    COLOUR_BITS = 16,
    PROBE_LIMIT = 4096,
};

struct zgc {
    enum design design;
    const struct zgc_layout *layout;
    uint64_t offset_mask;
    uint64_t good_mask_address;
    uint64_t bad_mask_address;
    uint64_t maps[GENERATION_COUNT]; /* from granules to forwardings, or to pages */
    uint64_t small_alignment_shift;
    struct vm_field start, entry_count, entries;
};

/* The generations are not in the tables. Each begins: id, page allocator, page table, its map. */
static bool find_generations(struct vm *vm, struct zgc *zgc, uint64_t heap)
{
    struct peek peek = vm_peek(vm);
    uint64_t allocator = heap + peek_layout(&peek, zgc->layout->page_allocator);
    uint64_t pages = heap + peek_layout(&peek, zgc->layout->page_table);
    uint64_t end = heap + peek_layout(&peek, zgc->layout->heap_size);
    for (uint64_t at = heap + 8; at + 32 <= end && !peek.failed; at += 8) {
        if (peek_word(&peek, at) != allocator || peek_word(&peek, at + 8) != pages)
            continue;
        uint64_t id = peek_unsigned(&peek, at - 8, 1);
        if (id < GENERATION_COUNT && !zgc->maps[id])
            zgc->maps[id] = peek_word(&peek, at + 24);
    }
    return !peek.failed && zgc->maps[YOUNG] && zgc->maps[OLD];
}

struct zgc *zgc_open(struct vm *vm)
{
    struct zgc *zgc = ARENA_NEW(&vm->arena, struct zgc);
    bool is_older = flags_find(&vm->flags, "ZGenerational") && !vm_flag(vm, "ZGenerational");
    const struct zgc_layout *layout = zgc->layout =
        is_older ? &vm->layout.older_zgc : &vm->layout.zgc;
    struct peek peek = vm_peek(vm);
    uint64_t globals = peek_static(&peek, layout->globals);
    uint64_t heap =
        peek_static(&peek, vm->layout.collected_heap) + peek_layout(&peek, layout->heap);
    zgc->design = layout->forwarding_table.present ? FORWARDING_TABLE : FORWARDING_IN_PAGES;
    if (layout->load_good_mask.present) {
        zgc->design = GENERATIONAL;
        zgc->good_mask_address = peek_field(&peek, globals, layout->load_good_mask);
    } else {
        zgc->good_mask_address = peek_field(&peek, globals, layout->good_mask);
        zgc->bad_mask_address = peek_field(&peek, globals, layout->bad_mask);
    }
    if (zgc->design == FORWARDING_IN_PAGES) {
        zgc->offset_mask = peek_layout(&peek, layout->fixed_offset_mask);
        zgc->maps[YOUNG] =
            peek_field(&peek, heap, nested_field(layout->page_table, layout->page_map));
        zgc->start = layout->page_start;
        zgc->entries = nested_field(layout->page_forwarding, layout->page_entries);
        zgc->entry_count = nested_field(layout->page_forwarding, layout->page_entry_count);
        zgc->small_alignment_shift =
            peek_unsigned(&peek, peek_field(&peek, globals, layout->small_shift), 4);
        return peek.failed ? NULL : zgc;
    }
    zgc->offset_mask = peek_word(&peek, peek_field(&peek, globals, layout->offset_mask));
    zgc->start = layout->forwarding_start;
    zgc->entries = layout->forwarding_size;
    zgc->entry_count = layout->forwarding_length;
    if (zgc->design == GENERATIONAL)
        return !peek.failed && find_generations(vm, zgc, heap) ? zgc : NULL;
    zgc->maps[YOUNG] =
        peek_field(&peek, heap, nested_field(layout->forwarding_table, layout->forwarding_map));
    return peek.failed ? NULL : zgc;
}

bool zgc_is_generational(const struct zgc *zgc)
{
    return zgc->design == GENERATIONAL;
}

bool zgc_good_colour(struct vm *vm, const struct zgc *zgc, uint64_t *colour)
{
    return target_read(vm->target, zgc->good_mask_address, colour, sizeof *colour);
}

bool zgc_entry_is_used(const struct zgc *zgc, uint64_t entry)
{
    return zgc->design == FORWARDING_IN_PAGES ? entry != UINT64_MAX : entry & 1;
}

/* Thomas Wang's integer hash, by which ZGC places its entries. */
static uint32_t entry_hash(uint32_t key)
{
    key = ~key + (key << 15);
    key ^= key >> 12;
    key += key << 2;
    key ^= key >> 4;
    key *= 2057;
    return key ^ key >> 16;
}

/* Gives the offset unchanged if the object has not moved. */
static uint64_t forward(struct peek *peek, const struct zgc *zgc, uint64_t forwarding,
                        uint64_t offset, struct zgc_lookup *lookup)
{
    static const uint64_t page_alignment_shifts[] = {0, 12, GRANULE_SHIFT, 0};
    bool in_page = zgc->design == FORWARDING_IN_PAGES;
    uint64_t shift;
    uint64_t entries;
    if (in_page) {
        uint64_t type = peek_field(peek, forwarding, zgc->layout->page_type) % 4;
        shift = type ? page_alignment_shifts[type] : zgc->small_alignment_shift;
        entries = peek_field(peek, forwarding, zgc->entries);
    } else {
        shift = peek_field(peek, forwarding, zgc->layout->forwarding_shift);
        entries = forwarding + peek_layout(peek, zgc->entries);
    }
    uint64_t index = (offset - peek_field(peek, forwarding, zgc->start)) >> shift % 64;
    uint64_t mask = peek_field(peek, forwarding, zgc->entry_count) - 1;
    uint64_t slot = entry_hash((uint32_t)index);
    for (int probes = 0; probes < PROBE_LIMIT && !peek->failed; probes++, slot++) {
        lookup->entry = entries + 8 * (slot & mask);
        uint64_t entry = peek_word(peek, lookup->entry);
        lookup->moved = zgc_entry_is_used(zgc, entry);
        if (!lookup->moved)
            return offset;
        if (entry >> (in_page ? 42 : 46) == index)
            return in_page ? entry << 22 >> 22 : entry << 18 >> 19;
    }
    peek->failed = true;
    return 0;
}

static uint64_t forwarding_in(struct peek *peek, uint64_t map, uint64_t offset)
{
    return peek_word(peek, map + 8 * (offset >> GRANULE_SHIFT));
}

static uint64_t resolve_single(struct peek *peek, const struct zgc *zgc, uint64_t reference,
                               struct zgc_lookup *lookup)
{
    uint64_t offset = reference & zgc->offset_mask;
    if (reference & peek_word(peek, zgc->bad_mask_address)) {
        uint64_t forwarding = forwarding_in(peek, zgc->maps[YOUNG], offset);
        if (zgc->design == FORWARDING_IN_PAGES) /* the low bit marks a page being relocated */
            forwarding = forwarding & 1 ? forwarding - 1 : 0;
        if (forwarding)
            offset = forward(peek, zgc, forwarding, offset, lookup);
    }
    return offset | peek_word(peek, zgc->good_mask_address);
}

/* Which of the four remap bits is set: bit 0 of the result flips with young, bit 1 with old. */
static int remap_state(const struct vm_cpu *cpu, uint64_t colour)
{
    unsigned bits =
        (unsigned)((cpu->zgc_inverts_remap_bits ? ~colour : colour) >> REMAP_SHIFT) & 15;
    return __builtin_popcount(bits) == 1 ? __builtin_ctz(bits) : -1;
}

static uint64_t resolve_generational(struct peek *peek, const struct vm_cpu *cpu,
                                     const struct zgc *zgc, uint64_t reference,
                                     struct zgc_lookup *lookup)
{
    int state = remap_state(cpu, reference);
    int good = remap_state(cpu, peek_word(peek, zgc->good_mask_address));
    if (state < 0 || good < 0) {
        peek->failed = true;
        return 0;
    }
    uint64_t address = reference >> (cpu->zgc_inverts_remap_bits ? COLOUR_BITS : 13 + state);
    uint64_t offset = address & zgc->offset_mask;
    /* A young page may since have taken the place of the old one that such a reference leads to. */
    bool old_to_old = (state ^ good) == 3 && (reference & REMEMBERED_BITS) == REMEMBERED_BITS;
    uint64_t young =
        (state ^ good) & 1 && !old_to_old ? forwarding_in(peek, zgc->maps[YOUNG], offset) : 0;
    uint64_t old = (state ^ good) & 2 ? forwarding_in(peek, zgc->maps[OLD], offset) : 0;
    /*
     * An old page that was relocated may be young now, and relocated again. A reference from one
     * old object to another has both remembered bits. A stack's has none, and cannot be told.
     */
    uint64_t remembered = reference & REMEMBERED_BITS;
    if (young && old && remembered == REMEMBERED_BITS)
        young = 0;
    else if (young && old && remembered)
        old = 0;
    peek->failed |= young && old;
    if (young || old)
        return (address & ~zgc->offset_mask) | forward(peek, zgc, young | old, offset, lookup);
    return address;
}

bool zgc_resolve(struct vm *vm, const struct zgc *zgc, uint64_t reference,
                 struct zgc_lookup *lookup)
{
    struct peek peek = vm_peek(vm);
    *lookup = (struct zgc_lookup){0};
    if (zgc->design != GENERATIONAL && reference)
        lookup->address = resolve_single(&peek, zgc, reference, lookup);
    else if (reference >> COLOUR_BITS)
        lookup->address = resolve_generational(&peek, vm->cpu, zgc, reference, lookup);
    return !peek.failed;
}
