/* Descends the tree of entries directly: dwarf_getscopes takes over ten times as long. */
#include "native/symbols/source_map.h"

#include <dwarf.h>
#include <inttypes.h>

#include "base/clock.h"
#include "base/intern.h"
#include "native/debug_files.h"
#include "native/symbols/dwarf_file.h"

enum {
    NESTING_LIMIT = 256,
    ENTRIES_PER_CLOCK_READING = 256,
    RANGE_LIMIT = 4 << 20, /* in one index */
    STRING_LIMIT = 4096,
    SPARE_BYTES = 24 << 20, /* for libdw, which aborts without memory, and for the report */
};

/* For one address. Real files take milliseconds, but entries can share long lists of ranges. */
#define SEARCH_TIME_LIMIT_NS (5 * NS_PER_SECOND)

struct covered_range {
    uint64_t start, end;
    Dwarf_Die entry;
};

typedef VEC(struct covered_range) range_list;

/* The functions of one compilation unit. */
struct unit {
    range_list functions;
    bool searched_deeply;
};

struct source_map {
    struct dwarf_file main;
    struct dwarf_file shared;
    struct map units; /* by offset */
    bool listed_units;
    range_list unit_ranges;
    struct intern_pool strings;

    size_t visited; /* entries, in this search */
    uint64_t deadline_ns;
    bool given_up;
};

static void note_skipped(struct module *module, uint64_t size)
{
    struct text *skipped = &module->context->skipped_dwarf;
    text_printf(skipped, "%s%s (%" PRIu64 " MB)", skipped->length ? ", " : "",
                module_file_name(module), size >> 20);
}

static uint64_t room_for(uint64_t size)
{
    return size + size / 2 + SPARE_BYTES;
}

static bool may_load(struct module *module, uint64_t size)
{
    if (size > INFLATED_SECTION_LIMIT) {
        native_add_gap(module->context,
                       "the debug information of %s is beyond the limit of %" PRIu64 " MB",
                       module_path(module), INFLATED_SECTION_LIMIT >> 20);
        return false;
    }
    if (size > AUTO_DWARF_LIMIT && module->context->options.debuginfo != DEBUGINFO_FULL)
        note_skipped(module, size);
    else if (!memory_has_room(room_for(size)))
        native_add_gap(module->context, "skipped the debug information of %s: " OUT_OF_MEMORY,
                       module_file_name(module));
    else
        return true;
    return false;
}

static struct elf_file *file_with_dwarf(struct module *module)
{
    Elf64_Shdr section;
    if (elf_section_named(module_file(module), ".debug_info", &section))
        return module->file;
    if (elf_section_named(module_debug_file(module), ".debug_info", &section))
        return module->debug_file;
    return NULL;
}

static bool load(struct module *module, struct source_map *map)
{
    struct elf_file *file = file_with_dwarf(module);
    if (!file || !may_load(module, dwarf_file_size(file)))
        return false;
    struct span link = elf_section_stored(file, ".gnu_debugaltlink");
    struct elf_file *shared = module->shared_debug_file =
        link.bytes ? open_shared_debug_file(module, link) : NULL;
    if (shared && (!may_load(module, dwarf_file_size(shared)) ||
                   !may_load(module, dwarf_file_size(file) + dwarf_file_size(shared))))
        return false;
    if (!dwarf_file_open(&map->main, file)) {
        native_add_gap(module->context, "the debug information of %s is damaged",
                       module_path(module));
        return false;
    }
    if (shared && dwarf_file_open(&map->shared, shared))
        dwarf_setalt(map->main.dwarf, map->shared.dwarf);
    else if (link.bytes)
        native_add_gap(module->context,
                       "some inlined functions of %s have no name: the file that its "
                       ".gnu_debugaltlink names is missing",
                       module_path(module));
    return true;
}

static void free_map(void *data)
{
    struct source_map *map = data;
    MAP_EACH(&map->units, entry) {
        struct unit *unit = entry->value;
        VEC_FREE(&unit->functions);
        free(unit);
    }
    map_free(&map->units);
    VEC_FREE(&map->unit_ranges);
    intern_free(&map->strings);
    dwarf_file_close(&map->main);
    dwarf_file_close(&map->shared);
    free(map);
}

static struct source_map *map_of(struct module *module)
{
    if (module->tried.dwarf || module->context->options.debuginfo == DEBUGINFO_NONE)
        return module->sources.data;
    module->tried.dwarf = true;
    struct source_map *map = NEW(struct source_map);
    if (load(module, map))
        module->sources = (struct lazy){map, free_map};
    else
        free_map(map);
    return module->sources.data;
}

void module_prefetch_sources(struct module *module)
{
    struct elf_file *file =
        module->context->options.debuginfo == DEBUGINFO_NONE ? NULL : file_with_dwarf(module);
    uint64_t size = file ? dwarf_file_size(file) : 0;
    /* Loading asks for its room again, and counts on none of it being taken. */
    if (size && size <= AUTO_DWARF_LIMIT && memory_has_room(2 * room_for(size)))
        dwarf_file_prefetch(file);
}

static bool has_time(struct source_map *map)
{
    if (++map->visited % ENTRIES_PER_CLOCK_READING == 0) {
        uint64_t now = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        if (map->visited == ENTRIES_PER_CLOCK_READING)
            map->deadline_ns = now + SEARCH_TIME_LIMIT_NS;
        map->given_up |= now > map->deadline_ns;
    }
    return !map->given_up;
}

static void add_ranges(range_list *list, Dwarf_Die *entry)
{
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    /* The linker moves code that it discarded to address 0, where it would cover other code. */
    for (ptrdiff_t next = 0;
         list->count < RANGE_LIMIT && (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;)
        if (start && start < end)
            VEC_PUSH(list, {start, end, *entry});
}

static const struct covered_range *narrowest_range(range_list *list, uint64_t address)
{
    const struct covered_range *best = NULL;
    VEC_EACH(list, range)
        if (address >= range->start && address < range->end &&
            (!best || range->end - range->start < best->end - best->start))
            best = range;
    return best;
}

/* .debug_aranges is optional, and clang leaves it out. */
static bool find_unit(struct source_map *map, uint64_t address, Dwarf_Die *unit)
{
    Dwarf *dwarf = map->main.dwarf;
    if (dwarf_addrdie(dwarf, address, unit))
        return true;
    Dwarf_Off next;
    size_t header_size;
    for (Dwarf_Off offset = 0;
         !map->listed_units && has_time(map) &&
         dwarf_nextcu(dwarf, offset, &next, &header_size, NULL, NULL, NULL) == 0;
         offset = next)
        if (dwarf_offdie(dwarf, offset + header_size, unit))
            add_ranges(&map->unit_ranges, unit);
    map->listed_units = true;
    const struct covered_range *range = narrowest_range(&map->unit_ranges, address);
    if (range)
        *unit = range->entry;
    return range != NULL;
}

static bool first_child(struct source_map *map, Dwarf_Die *parent, Dwarf_Die *child)
{
    return has_time(map) && dwarf_child(parent, child) == 0;
}

static bool next_sibling(struct source_map *map, Dwarf_Die *entry)
{
    return has_time(map) && dwarf_siblingof(entry, entry) == 0;
}

/* Functions are nearly always at the top or in namespaces. Lambdas can be anywhere. */
static void list_functions(struct source_map *map, Dwarf_Die *unit_entry, struct unit *unit)
{
    Dwarf_Die path[NESTING_LIMIT];
    unit->functions.count = 0;
    for (size_t depth = first_child(map, unit_entry, &path[0]); depth > 0;) {
        Dwarf_Die *entry = &path[depth - 1];
        int tag = dwarf_tag(entry);
        if (tag == DW_TAG_subprogram)
            add_ranges(&unit->functions, entry);
        bool enter = unit->searched_deeply || tag == DW_TAG_namespace || tag == DW_TAG_module;
        if (enter && depth < NESTING_LIMIT && first_child(map, entry, &path[depth]))
            depth++;
        else
            while (depth > 0 && !next_sibling(map, &path[depth - 1]))
                depth--;
    }
}

static const struct covered_range *find_function(struct source_map *map, Dwarf_Die *unit_entry,
                                                 uint64_t address)
{
    struct unit *unit = map_get(&map->units, dwarf_dieoffset(unit_entry));
    if (!unit) {
        unit = NEW(struct unit);
        map_put(&map->units, dwarf_dieoffset(unit_entry), unit);
        list_functions(map, unit_entry, unit);
    }
    const struct covered_range *function = narrowest_range(&unit->functions, address);
    if (function || unit->searched_deeply)
        return function;
    unit->searched_deeply = true;
    list_functions(map, unit_entry, unit);
    return narrowest_range(&unit->functions, address);
}

static bool has_addresses(Dwarf_Die *entry)
{
    return dwarf_hasattr(entry, DW_AT_low_pc) || dwarf_hasattr(entry, DW_AT_ranges);
}

/* The call inlined directly into `scope`, in whatever block, that holds the address. */
static bool find_inlined_call(struct source_map *map, Dwarf_Die *scope, uint64_t address,
                              Dwarf_Die *call)
{
    Dwarf_Die path[NESTING_LIMIT];
    for (size_t depth = first_child(map, scope, &path[0]); depth > 0;) {
        Dwarf_Die *entry = &path[depth - 1];
        int tag = dwarf_tag(entry);
        if (tag == DW_TAG_inlined_subroutine && dwarf_haspc(entry, address) > 0) {
            *call = *entry;
            return true;
        }
        bool is_block =
            tag == DW_TAG_lexical_block || tag == DW_TAG_try_block || tag == DW_TAG_catch_block;
        if (is_block && (!has_addresses(entry) || dwarf_haspc(entry, address) > 0) &&
            depth < NESTING_LIMIT && first_child(map, entry, &path[depth]))
            depth++;
        else
            while (depth > 0 && !next_sibling(map, &path[depth - 1]))
                depth--;
    }
    return false;
}

static const char *kept_string(struct source_map *map, const char *string)
{
    return string && string[0] ? intern_bytes(&map->strings, string, strnlen(string, STRING_LIMIT))
                               : NULL;
}

static const char *string_attribute(Dwarf_Die *entry, unsigned name)
{
    Dwarf_Attribute attribute;
    return dwarf_formstring(dwarf_attr_integrate(entry, name, &attribute));
}

static const char *function_name(struct source_map *map, Dwarf_Die *entry)
{
    static const unsigned attributes[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    const char *name = NULL;
    for (size_t i = 0; !name && i < COUNT_OF(attributes); i++)
        name = string_attribute(entry, attributes[i]);
    return kept_string(map, name);
}

static const char *source_path(struct source_map *map, Dwarf_Die *unit, const char *file)
{
    const char *directory = string_attribute(unit, DW_AT_comp_dir);
    if (!file || file[0] == '/' || !directory || directory[0] != '/')
        return kept_string(map, file);
    AUTO_TEXT struct text path = {0};
    text_printf(&path, "%.*s/%.*s", STRING_LIMIT, directory, STRING_LIMIT, file);
    return kept_string(map, text_string(&path));
}

static struct source_position line_at(struct source_map *map, Dwarf_Die *unit, uint64_t address)
{
    struct source_position position = {0};
    Dwarf_Line *line = dwarf_getsrc_die(unit, address);
    if (line && dwarf_lineno(line, &position.line) == 0)
        position.file = source_path(map, unit, dwarf_linesrc(line, NULL, NULL));
    position.line = position.line > 0 ? position.line : 0;
    return position;
}

static struct source_position call_position(struct source_map *map, Dwarf_Die *unit,
                                            Dwarf_Die *call)
{
    struct source_position position = {0};
    Dwarf_Attribute attribute;
    Dwarf_Word number;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_line, &attribute), &number) == 0 &&
        number <= INT32_MAX)
        position.line = (int)number;
    if (dwarf_formudata(dwarf_attr(call, DW_AT_call_file, &attribute), &number) == 0 &&
        dwarf_getsrcfiles(unit, &files, NULL) == 0)
        position.file = source_path(map, unit, dwarf_filesrc(files, number, NULL, NULL));
    return position;
}

static void search(struct source_map *map, uint64_t file_address,
                   struct source_positions *positions)
{
    Dwarf_Die unit;
    if (!find_unit(map, file_address, &unit))
        return;
    struct source_position position = line_at(map, &unit, file_address);
    const struct covered_range *function = find_function(map, &unit, file_address);
    if (!function) {
        positions->items[positions->count++] = position;
        return;
    }
    positions->function_start = function->start;

    Dwarf_Die scopes[NATIVE_INLINE_LIMIT + 1] = {function->entry};
    size_t depth = 1;
    while (depth <= NATIVE_INLINE_LIMIT &&
           find_inlined_call(map, &scopes[depth - 1], file_address, &scopes[depth]))
        depth++;
    if (depth > NATIVE_INLINE_LIMIT) /* the innermost ones are cut off */
        position = call_position(map, &unit, &scopes[--depth]);
    while (depth-- > 0) {
        position.function = function_name(map, &scopes[depth]);
        positions->items[positions->count++] = position;
        if (depth > 0)
            position = call_position(map, &unit, &scopes[depth]);
    }
}

void module_source_positions(struct module *module, uint64_t file_address,
                             struct source_positions *positions)
{
    positions->count = positions->function_start = 0;
    if (module_stand_in(module)) {
        module_stand_in(module)->source_positions(module, file_address, positions);
        return;
    }
    const Elf64_Phdr *segment = elf_segment_at(module->segments, file_address);
    struct source_map *map = segment && (segment->p_flags & PF_X) ? map_of(module) : NULL;
    if (!map || map->given_up)
        return;
    map->visited = 0;
    search(map, file_address, positions);
    if (map->given_up) {
        positions->count = 0;
        native_add_gap(module->context,
                       "gave up on the debug information of %s: it is too slow to search",
                       module_path(module));
    }
}
