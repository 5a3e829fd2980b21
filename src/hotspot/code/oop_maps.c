#include "hotspot/code/oop_maps.h"

#include "vmstructs/oop_map.h"

enum {
    ENTRY_LIMIT = 1024,
    ENTRY_SIZE_LIMIT = 10,
    STACK_SLOT_SIZE = 4,
    PLACE_LIMIT = 1 << 14,
};

struct map_reader {
    struct peek peek;
    struct oop_map_dialect dialect;
    uint64_t next; /* the address of the next entry */
    uint64_t left;
    uint64_t first_stack_place;
    uint8_t excluded;
};

/* These blobs lay their frame out the same at each of their calls, so the first map will do. */
static void open_first_map(struct vm *vm, const struct blob *blob, struct map_reader *reader)
{
    const struct vm_layout *layout = &vm->layout;
    *reader = (struct map_reader){.peek = vm_peek(vm), .excluded = layout->unsigned5_excluded};
    struct peek *peek = &reader->peek;
    uint64_t set = peek_field(peek, blob->address, layout->blob_oop_maps);
    if (layout->oop_map_set_size.present) {
        uint64_t pairs = set + layout->oop_map_set_size.at;
        uint64_t count = peek_field(peek, set, layout->oop_map_set_count);
        uint64_t map = pairs + count * peek_layout(peek, layout->oop_map_pair_size) +
                       peek_field(peek, pairs, layout->oop_map_pair_offset);
        reader->left = count ? peek_field(peek, map, layout->oop_map_count) : 0;
        reader->next = map + peek_layout(peek, layout->oop_map_size);
    } else {
        uint64_t map = peek_word(peek, peek_field(peek, set, layout->oop_map_set_maps));
        reader->left = peek_field(peek, map, layout->oop_map_count);
        reader->next = peek_field(peek, map, layout->oop_map_data);
    }
    reader->dialect = (struct oop_map_dialect){
        (uint8_t)peek_layout(peek, layout->oop_map_type_bits),
        (uint8_t)peek_layout(peek, layout->oop_map_oop),
        (uint8_t)peek_layout(peek, layout->oop_map_saved_register),
        (uint8_t)peek_layout(peek, layout->oop_map_derived_oop),
    };
    /* Newer JDKs make this a true pointer, and always round the number of registers up to 8. */
    reader->first_stack_place = peek_static(peek, layout->first_stack_place);
    if (reader->first_stack_place >= PLACE_LIMIT)
        reader->first_stack_place = (layout->register_count.at + 7) & ~UINT64_C(7);
    peek->failed |= reader->left > ENTRY_LIMIT;
}

/* Gives the next entry that is a stack slot, and its offset. */
static bool next_slot(struct map_reader *reader, struct oop_map_entry *entry, uint64_t *offset)
{
    for (; reader->left > 0;) {
        uint8_t bytes[ENTRY_SIZE_LIMIT];
        struct unsigned5 stream = {bytes, sizeof bytes, 0, reader->excluded, false};
        if (!peek_bytes(&reader->peek, reader->next, bytes, sizeof bytes) ||
            !oop_map_next(&stream, reader->dialect, entry))
            return false;
        reader->left--;
        reader->next += stream.position;
        *offset = (entry->place - reader->first_stack_place) * STACK_SLOT_SIZE;
        if (entry->place >= reader->first_stack_place)
            return true;
    }
    return false;
}

bool stub_saved_register(struct vm *vm, const struct blob *stub, uint64_t number, uint64_t *offset)
{
    struct map_reader reader;
    struct oop_map_entry entry;
    open_first_map(vm, stub, &reader);
    while (next_slot(&reader, &entry, offset))
        if (entry.content == OOP_MAP_SAVED_REGISTER && entry.saved_register == number)
            return *offset < stub->frame_size;
    return false;
}

/* It is the first argument, and those get their handles in order. */
bool wrapper_receiver(struct vm *vm, const struct blob *wrapper, uint64_t *offset)
{
    struct map_reader reader;
    struct oop_map_entry entry;
    uint64_t at;
    *offset = wrapper->frame_size;
    open_first_map(vm, wrapper, &reader);
    while (next_slot(&reader, &entry, &at))
        if (entry.content == OOP_MAP_OOP && at < *offset)
            *offset = at;
    return *offset < wrapper->frame_size;
}
