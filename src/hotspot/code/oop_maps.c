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

static uint64_t named(struct vm *vm, struct peek *peek, uint64_t structure, const char *name)
{
    return peek_field(peek, structure, vm_find_field(vm, name));
}

static uint8_t constant(struct vm *vm, struct peek *peek, const char *name)
{
    return (uint8_t)peek_layout(peek, vm_find_constant(vm, name));
}

/* These blobs lay their frame out the same at each of their calls, so the first map will do. */
static void open_first_map(struct vm *vm, const struct blob *blob, struct map_reader *reader)
{
    *reader = (struct map_reader){.peek = vm_peek(vm), .excluded = vm->layout.unsigned5_excluded};
    struct peek *peek = &reader->peek;
    uint64_t set = peek_field(peek, blob->address, vm->layout.blob_oop_maps);
    struct vm_field set_size = vm_find_size(vm, "ImmutableOopMapSet");
    if (set_size.present) {
        uint64_t pairs = set + set_size.at;
        uint64_t count = named(vm, peek, set, "ImmutableOopMapSet::_count");
        uint64_t map = pairs + count * peek_layout(peek, vm_find_size(vm, "ImmutableOopMapPair")) +
                       named(vm, peek, pairs, "ImmutableOopMapPair::_oopmap_offset");
        reader->left = count ? named(vm, peek, map, "ImmutableOopMap::_count") : 0;
        reader->next = map + peek_layout(peek, vm_find_size(vm, "ImmutableOopMap"));
    } else {
        uint64_t map = peek_word(peek, named(vm, peek, set, "OopMapSet::_om_data"));
        reader->left = named(vm, peek, map, "OopMap::_omv_count");
        reader->next = named(vm, peek, map, "OopMap::_omv_data");
    }
    reader->dialect = (struct oop_map_dialect){
        constant(vm, peek, "OopMapValue::type_bits"),
        constant(vm, peek, "OopMapValue::oop_value"),
        constant(vm, peek, "OopMapValue::callee_saved_value"),
        constant(vm, peek, "OopMapValue::derived_oop_value"),
    };
    /* Newer JDKs make this a true pointer, and always round the number of registers up to 8. */
    reader->first_stack_place = named(vm, peek, 0, "VMRegImpl::stack0");
    if (reader->first_stack_place >= PLACE_LIMIT)
        reader->first_stack_place =
            (vm_find_constant(vm, "ConcreteRegisterImpl::number_of_registers").at + 7) &
            ~UINT64_C(7);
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
