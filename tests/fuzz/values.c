/* The encodings of locals, monitors and oop maps. */
#include "fuzz.h"

#include "vmstructs/local_table.h"
#include "vmstructs/oop_map.h"
#include "vmstructs/scope_value.h"

FUZZ_TARGET(values)
{
    uint32_t choice = (uint32_t)fuzz_take_number(&input, 2);
    struct scope_dialect dialect = {.narrow_oop_type = 9,
                                    .objects_have_flag = choice & 2,
                                    .objects_have_properties = choice & 4};
    struct unsigned5 start = {.bytes = input.bytes, .size = input.size, .excluded = choice & 1};
    struct unsigned5 stream = start;
    for (struct scope_monitor monitor; scope_monitor_decode(&stream, dialect, &monitor);)
        FUZZ_CHECK(stream.position <= stream.size);
    struct scope_value value;
    if (scope_pool_find(start, dialect, 1, choice >> 12, &value))
        FUZZ_CHECK(value.parts < value.list && value.list < start.size);

    stream = start;
    for (struct oop_map_entry entry;
         oop_map_next(&stream, (struct oop_map_dialect){2, 0, 2, 3}, &entry);)
        FUZZ_CHECK(stream.position <= stream.size);

    struct local_tables tables;
    local_tables_open(input.bytes, input.size, choice, &tables);
    for (size_t i = 0; i < tables.variable_count; i++)
        local_tables_variable(&tables, i);
    local_tables_parameter(&tables, tables.parameter_count - 1);
}
