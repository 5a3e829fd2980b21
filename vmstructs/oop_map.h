/* What the slots of a frame hold at one call: references, and registers saved for the caller. */
#pragma once

#include "vmstructs/unsigned5.h"

/* OopMapValue's constants. */
struct oop_map_dialect {
    uint8_t type_bits;
    uint8_t oop_type, saved_type, derived_type;
};

enum oop_map_content {
    OOP_MAP_OOP,
    OOP_MAP_SAVED_REGISTER,
    OOP_MAP_OTHER,
};

/* Places are HotSpot's numbers: 32-bit halves of registers, and after them stack slots. */
struct oop_map_entry {
    enum oop_map_content content;
    uint32_t place;
    uint32_t saved_register;
};

bool oop_map_next(struct unsigned5 *stream, struct oop_map_dialect dialect,
                  struct oop_map_entry *entry);
