/* ELF images, CFI rules, machine code and mangled names. */
#include "fuzz.h"

#include "../unit/native/image_target.h"
#include "../unit/native/made_library.h"
#include "base/cleanup.h"
#include "native/module_symbols.h"
#include "native/modules.h"
#include "native/symbols/demangle.h"
#include "native/symbols/describe.h"
#include "native/unwind/unwind.h"

#define STACK UINT64_C(0x7ffc00000000)

enum {
    STACK_WORDS = 96,
    STEP_LIMIT = 8,
    CFI_SIZE_LIMIT = 64,
    PROBED_ADDRESSES = 24,
};

static void walk(struct modules *modules, uint64_t *stack, struct cursor cursor)
{
    struct snapshot snapshot = {.stack_address = STACK,
                                .stack = (uint8_t *)stack,
                                .stack_size = sizeof(uint64_t[STACK_WORDS])};
    register_set(&cursor.registers, modules->context.target->cpu->sp, STACK);
    for (int i = 0; i < STEP_LIMIT; i++) {
        struct module *module = modules_at(modules, cursor.registers.pc);
        struct cursor before = cursor;
        if (!module)
            return;
        if (native_step(modules, module, &snapshot, &cursor) >= NATIVE_ROOT) {
            FUZZ_CHECK(cursor.registers.pc == before.registers.pc &&
                       cursor.registers.known == before.registers.known);
            return;
        }
        FUZZ_CHECK(register_known(&cursor.registers, modules->context.target->cpu->sp));
    }
}

/* Two bytes choose a word that is likely to matter. */
static uint64_t take_word(struct span *input)
{
    uint64_t choice = fuzz_take_number(input, 2);
    uint64_t number = choice & 0x3ff;
    const uint64_t words[] = {IMAGE_BASE + MADE_CODE_ADDRESS + number, STACK + 8 * number, number,
                              ~number};
    return words[choice >> 14];
}

/* A flag byte, a pc, fp and link, then four functions' code and CFI with their sizes, and a stack.
 */
FUZZ_TARGET(cfi)
{
    uint64_t flags = fuzz_take_number(&input, 1);
    uint64_t pc = take_word(&input);
    uint64_t fp = take_word(&input);
    uint64_t link = take_word(&input);
    struct made_function functions[4];
    for (size_t i = 0; i < COUNT_OF(functions); i++) {
        size_t code_size = fuzz_take_number(&input, 1) % MADE_FUNCTION_SPACING;
        size_t cfi_size = fuzz_take_number(&input, 1) % CFI_SIZE_LIMIT;
        functions[i].name = i % 2 ? NULL : "function";
        functions[i].code = fuzz_take(&input, code_size);
        functions[i].cfi = cfi_size ? fuzz_take(&input, cfi_size) : (struct span){0};
    }
    uint64_t stack[STACK_WORDS] = {0};
    for (size_t i = 0; i < STACK_WORDS && input.size; i++)
        stack[i] = take_word(&input);

    static struct made_library library;
    struct target *target = image_target_new(
        make_library(&library, flags & 1 ? EM_AARCH64 : EM_X86_64, functions, COUNT_OF(functions)),
        IMAGE_AS_VDSO);
    struct modules *modules = modules_new(target, &(struct native_options){0});
    struct cursor cursor = {.registers.pc = pc, .interrupted = flags & 2};
    if (flags & 4)
        register_set(&cursor.registers, target->cpu->fp, fp);
    if (flags & 8)
        register_set(&cursor.registers, flags & 1 ? target->cpu->link : 0, link);
    walk(modules, stack, cursor);
    modules_free(modules);
    target_close(target);
}

static void probe_code(struct modules *modules, struct module *module, const Elf64_Phdr *segment)
{
    uint64_t start = module->bias + segment->p_vaddr;
    uint64_t stack[STACK_WORDS] = {start + segment->p_filesz / 2, start + segment->p_filesz / 3};
    for (size_t i = 0; i < PROBED_ADDRESSES; i++) {
        uint64_t address = start + segment->p_filesz / PROBED_ADDRESSES * i;
        static struct native_description description;
        native_describe(module, address, i % 3, &description);
        FUZZ_CHECK(description.count >= 1 && description.count <= NATIVE_INLINE_LIMIT);
        for (size_t j = 0; j < description.count; j++) {
            fuzz_touch(description.functions[j].name);
            fuzz_touch(description.functions[j].file);
        }
        walk(modules, stack, (struct cursor){.registers.pc = address});
    }
}

/* A library. A byte of padding in its header says whether memory or the file has it. */
FUZZ_TARGET(elf)
{
    static const unsigned sources[] = {IMAGE_AS_VDSO, IMAGE_IN_MEMORY, IMAGE_IN_FILE};
    uint8_t choice = 0;
    span_copy(input, EI_PAD, &choice, 1);
    struct target *target = image_target_new(input, sources[choice % COUNT_OF(sources)]);
    struct modules *modules =
        modules_new(target, &(struct native_options){.debuginfo = DEBUGINFO_FULL});
    struct module *module = modules_count(modules) ? modules_get(modules, 0) : NULL;
    if (module) {
        uint64_t address;
        module_find_symbol(module, "inner_step", &address);
        fuzz_touch(module_build_id(module));
        for (size_t i = 0; i < module->segments.count && i < 4; i++)
            if (module->segments.items[i].p_flags & PF_X)
                probe_code(modules, module, &module->segments.items[i]);
    }
    modules_free(modules);
    target_close(target);
}

FUZZ_TARGET(demangle)
{
    AUTO_FREE char *symbol = fuzz_string(input);
    struct arena arena = {0};
    struct native_function function;
    demangle_into(&function, symbol, &arena);
    FUZZ_CHECK(function.name && function.short_name);
    arena_free(&arena);
}
