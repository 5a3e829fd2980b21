#include "native/symbols/describe.h"

#include "native/code.h"
#include "native/module_symbols.h"

/* Each function is demangled once, however many of its addresses are described. */
static struct native_function named(struct module *module, struct span symbol)
{
    struct native_function *function = map_get(&module->names, (uintptr_t)symbol.bytes);
    if (!function) {
        function = ARENA_NEW(&module->arena, struct native_function);
        const char *name = arena_string(&module->arena, (const char *)symbol.bytes, symbol.size);
        demangle_into(function, name, &module->arena);
        map_put(&module->names, (uintptr_t)symbol.bytes, function);
    }
    return *function;
}

static struct native_function function_at(struct module *module,
                                          const struct source_position *position)
{
    struct native_function function = {0};
    if (position->function)
        function = named(
            module, (struct span){(const uint8_t *)position->function, strlen(position->function)});
    function.file = position->file;
    function.line = position->line;
    return function;
}

/* An entry's jump follows a landing pad of four bytes, if any. On aarch64 it has four words. */
static struct span import_of_plt_entry(struct module *module, uint64_t address, uint64_t *start)
{
    struct instruction jump;
    *start = address;
    bool at_pad =
        code_instruction_in(module, address, &jump) && jump.size == 4 && jump.flow == FLOW_NEXT;
    for (uint64_t at = address + (at_pad ? 4 : 0); at + INSTRUCTION_SIZE_LIMIT > address; at -= 4) {
        if (code_instruction_in(module, at, &jump) && jump.flow == FLOW_JUMP_MEMORY &&
            jump.target_pointer && at + jump.size > address) {
            *start = at < address ? at : address;
            return module_import_at(module, jump.target_pointer - module->bias);
        }
    }
    return (struct span){0};
}

static void describe_plt_entry(struct module *module, uint64_t address,
                               struct native_description *description)
{
    uint64_t start;
    struct span import = import_of_plt_entry(module, address, &start);
    if (!import.size)
        return;
    struct native_function function = named(module, import);
    description->functions[0].name = arena_printf(&module->arena, "%s@plt", function.name);
    description->functions[0].short_name =
        arena_printf(&module->arena, "%s@plt", function.short_name);
    description->symbol_offset = address - start;
}

static void describe_nothing(struct native_description *description)
{
    description->symbol_offset = 0;
    description->count = 1;
    description->functions[0] = (struct native_function){0};
}

void native_describe(struct module *module, uint64_t address, bool is_return_address,
                     struct native_description *description)
{
    description->offset = address - module->bias;
    describe_nothing(description);
    /* A signal handler returns to the start of its trampoline, and not to behind a call. */
    uint64_t trampoline = code_signal_return_at(module, address, !is_return_address);
    uint64_t file_address = (trampoline ? trampoline : address - is_return_address) - module->bias;

    struct source_positions positions;
    module_source_positions(module, file_address, &positions);
    for (size_t i = 0; i < positions.count; i++)
        description->functions[i] = function_at(module, &positions.items[i]);
    if (positions.count)
        description->count = positions.count;

    struct native_function *physical = &description->functions[description->count - 1];
    struct symbol symbol;
    if (module_symbol_at(module, file_address, &symbol)) {
        struct native_function by_symbol = named(module, symbol.name);
        physical->name = by_symbol.name;
        physical->short_name = by_symbol.short_name;
        description->symbol_offset = description->offset - symbol.start;
    } else if (physical->name) {
        description->symbol_offset = description->offset - positions.function_start;
    } else if (!is_return_address && !positions.count) {
        describe_plt_entry(module, address, description);
    }
    if (!module_intact(module))
        describe_nothing(description);
}
