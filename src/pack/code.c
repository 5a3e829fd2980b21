#include "pack/code.h"

#include <sys/param.h>

#include "hotspot/code/code_cache.h"
#include "hotspot/flag_value.h"
#include "hotspot/values/constant_pool.h"
#include "native/code.h"
#include "native/module_symbols.h"
#include "native/unwind/rule.h"
#include "pack/rewalk.h"
#include "stack/symboliser.h"

enum {
    UNMOUNTED_LIMIT = 200,
    METHOD_LIMIT = 2000,
    WORD_LIMIT = 20000,
    CODE_BYTES_LIMIT = 4 << 20,
    NATIVE_REACH = 4096, /* back from a pc, to the start of its function */
    LOWEST_POINTER = 1 << 16,
};

static bool walks_alike(struct gathering *gathering, const struct dump_thread *thread,
                        struct stack *stack)
{
    const struct dump_builder *builder = gathering->builder;
    /* A pack does not change, so there a difference comes from the walker, and is wanted. */
    return rewalk(gathering->inspection, builder, thread, stack) &&
           (rewalk_agrees(gathering->inspection, builder, thread, stack) ||
            builder->inspection->target->packed);
}

void gather_walks(struct gathering *gathering)
{
    struct dump_builder *builder = gathering->builder;
    struct stack stack = {0};
    size_t unmounted = 0;
    VEC_EACH(&builder->dump.threads, thread) {
        bool is_wanted = thread->selected && (thread->thread.tid || unmounted++ < UNMOUNTED_LIMIT);
        bool agrees = is_wanted && walks_alike(gathering, thread, &stack);
        if (is_wanted && !confirm_objects(gathering))
            agrees = walks_alike(gathering, thread, &stack);
        capture_of(builder, thread)->code_moved |= !agrees;
    }
    stack_free(&stack);
}

struct surroundings_search {
    struct gathering *gathering;
    struct vm *vm;
    struct map seen; /* sites, methods and blobs, by their addresses in jpns */
    struct map words;
    size_t methods, code_bytes;
};

static bool is_new(struct map *seen, uint64_t key)
{
    bool is_known = map_get(seen, key);
    map_put(seen, key, seen);
    return !is_known;
}

static void gather_method(struct surroundings_search *search, uint64_t address)
{
    const struct method *method = method_at(search->vm, address);
    if (!method || !is_new(&search->seen, (uintptr_t)method) || search->methods++ >= METHOD_LIMIT)
        return;
    struct text *ignored = &search->gathering->ignored;
    uint8_t code[UINT16_MAX];
    struct bytecode bytecode;
    bool copied = method_copy_bytecodes(search->vm, method, code);
    for (size_t bci = 0; copied && bci < method->code_size &&
                         bytecode_decode(code, method->code_size, bci, &bytecode, ignored);
         bci += bytecode.length) {
        if (bytecode.table != POOL_NONE)
            text_add_constant(ignored, search->vm, method, &bytecode);
        ignored->length = 0;
    }
    confirm_objects(search->gathering);
}

static void gather_code(struct surroundings_search *search, uint64_t address, uint64_t size)
{
    if (size > CODE_BYTES_LIMIT - search->code_bytes)
        return;
    search->code_bytes += size;
    gather_bytes(search->gathering, address, size);
}

static void gather_blob(struct surroundings_search *search, uint64_t pc)
{
    const struct code_point *point = code_point_at(search->vm, pc);
    if (point && is_new(&search->seen, (uintptr_t)point->blob))
        gather_code(search, point->blob->address, point->blob->size);
    if (point && point->has_scope)
        symbolise(search->gathering->inspection,
                  &(struct frame){.pc = pc, .blob = point->blob, .kind = FRAME_COMPILED});
    confirm_objects(search->gathering);
}

static void gather_site(struct surroundings_search *search, const struct site *site)
{
    struct gathering *gathering = search->gathering;
    const struct location *outer = &site->locations[site->count - 1];
    struct module *module = modules_at(gathering->inspection->modules, outer->pc);
    if (module) {
        uint64_t before = MIN(outer->symbol_offset, (uint64_t)NATIVE_REACH);
        gather_code(search, outer->pc - before, before + 4 * (uint64_t)GRAIN_LINE);
        symbolise(gathering->inspection,
                  &(struct frame){.pc = outer->pc, .module = module, .flags = FRAME_INTERRUPTED});
    } else if (search->vm) {
        gather_blob(search, outer->pc);
    }
    for (size_t i = 0; search->vm && is_java(outer) && i < site->count; i++)
        gather_method(search,
                      method_of(gathering->builder->inspection, &site->locations[i])->address);
}

/* Any word of a stack may be a return address or a method of a frame that the walk missed. */
static void gather_meaning(struct surroundings_search *search, uint64_t word, bool is_broken)
{
    struct modules *modules = search->gathering->inspection->modules;
    struct module *module = modules_at(modules, word);
    struct instruction call;
    struct symbol symbol;
    if (module) {
        module_symbol_at(module, word - module->bias, &symbol);
        if (code_call_before(modules, word, &call)) {
            module_rule(module, word, false);
            module_symbol_at(module, word - 1 - module->bias, &symbol);
        }
    } else if (search->vm && code_cache_holds(search->vm, word)) {
        gather_blob(search, word);
    } else if (search->vm && is_broken &&
               method_at(search->gathering->builder->inspection->vm, word)) {
        gather_method(search, word);
    }
}

static void gather_words(struct surroundings_search *search, const struct dump_thread *thread)
{
    const struct snapshot *snapshot = capture_of(search->gathering->builder, thread)->snapshot;
    for (size_t at = 0; snapshot && at + sizeof(uint64_t) <= snapshot->stack_size &&
                        search->words.count < WORD_LIMIT;
         at += sizeof(uint64_t)) {
        uint64_t word = load_u64(snapshot->stack + at);
        if (word >= LOWEST_POINTER && !snapshot_bytes(snapshot, word, 1) &&
            is_new(&search->words, word))
            gather_meaning(search, word & search->gathering->inspection->target->cpu->address_mask,
                           thread->incomplete_reason);
    }
}

void gather_surroundings(struct gathering *gathering)
{
    struct inspection *inspection = gathering->inspection;
    const struct dump *dump = &gathering->builder->dump;
    struct surroundings_search search = {.gathering = gathering, .vm = inspection->vm};
    VEC_EACH(&dump->threads, thread)
        for (size_t i = 0; thread->selected && i < thread->frame_count; i++)
            if (is_new(&search.seen, (uintptr_t)thread->sites[i]))
                gather_site(&search, thread->sites[i]);
    for (int is_broken = 1; is_broken >= 0; is_broken--)
        VEC_EACH(&dump->threads, thread)
            if (thread->selected && !!thread->incomplete_reason == is_broken)
                gather_words(&search, thread);
    for (size_t i = 0; i < modules_count(inspection->modules); i++)
        module_build_id(modules_get(inspection->modules, i));
    for (size_t i = 0; search.vm && i < search.vm->flags.count; i++) {
        text_add_flag_value(&gathering->ignored, search.vm, &search.vm->flags.items[i]);
        flag_origin(search.vm, &search.vm->flags.items[i]);
    }
    for (size_t i = 0; search.vm && i < search.vm->tables.count; i++)
        if (search.vm->tables.entries[i].kind == VM_ENTRY_STATIC)
            gather_bytes(gathering, search.vm->tables.entries[i].value, sizeof(uint64_t));
    map_free(&search.seen);
    map_free(&search.words);
}
