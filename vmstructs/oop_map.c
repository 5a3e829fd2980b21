#include "vmstructs/oop_map.h"

bool oop_map_next(struct unsigned5 *stream, struct oop_map_dialect dialect,
                  struct oop_map_entry *entry)
{
    /* The VM keeps these in a short, and some JDKs write that with its sign. */
    uint32_t word = (uint16_t)unsigned5_next(stream);
    unsigned type_bits = dialect.type_bits % 16;
    uint32_t type = word & ((1U << type_bits) - 1);
    *entry = (struct oop_map_entry){.content = OOP_MAP_OTHER, .place = word >> type_bits};
    if (type == dialect.oop_type)
        entry->content = OOP_MAP_OOP;
    if (type == dialect.saved_type)
        entry->content = OOP_MAP_SAVED_REGISTER;
    if (type == dialect.saved_type || type == dialect.derived_type)
        entry->saved_register = unsigned5_next(stream);
    return !stream->failed;
}
