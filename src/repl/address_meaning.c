#include "repl/address_meaning.h"

#include <inttypes.h>

#include "hotspot/code/code_cache.h"
#include "hotspot/code/stub_names.h"
#include "native/symbols/describe.h"
#include "stack/symboliser.h"

/* Linux maps nothing this low, and most small words are plain numbers. */
enum {
    LOWEST_ADDRESS = 4096
};

static bool within(uint64_t address, uint64_t start, uint64_t size)
{
    return start && address - start < size;
}

static bool is_on_stack(const struct dump_thread *thread, const struct snapshot *snapshot,
                        uint64_t address)
{
    const struct thread *own = &thread->thread;
    return within(address, own->stack_low, own->stack_high - own->stack_low) ||
           (snapshot && snapshot_bytes(snapshot, address, 1));
}

static bool identify_thread(const struct dump_builder *builder, struct address_meaning *meaning)
{
    const struct vm *vm = builder->inspection->vm;
    uint64_t address = meaning->address;
    VEC_EACH(&builder->dump.threads, thread) {
        const struct thread *own = &thread->thread;
        if (own->is_virtual)
            continue;
        if (is_on_stack(thread, capture_of(builder, thread)->snapshot, address))
            meaning->kind = ADDRESS_STACK;
        else if (vm && within(address, own->java_thread, vm->layout.java_thread_size.at))
            meaning->kind = ADDRESS_THREAD;
        else
            continue;
        meaning->thread = thread;
        return true;
    }
    return false;
}

static bool identify_code(struct vm *vm, struct address_meaning *meaning)
{
    if (!code_cache_holds(vm, meaning->address))
        return false;
    meaning->blob = code_cache_blob_at(vm, meaning->address);
    meaning->kind = meaning->blob ? ADDRESS_GENERATED_CODE : ADDRESS_FREE_CODE;
    return true;
}

static bool identify_metadata(struct vm *vm, struct address_meaning *meaning)
{
    uint64_t address = meaning->address;
    meaning->kind = ADDRESS_KLASS;
    if ((meaning->klass = klass_at(vm, address)))
        return true;
    meaning->kind = ADDRESS_METHOD;
    if ((meaning->method = method_at(vm, address)))
        return true;
    MAP_EACH(&vm->methods, entry) {
        const struct method *method = meaning->method = entry->value;
        meaning->kind = ADDRESS_BYTECODE;
        if (within(address, method->bytecodes, method->code_size))
            return method_at(vm, method->address) == method;
    }
    struct peek peek = vm_peek(vm);
    meaning->kind = ADDRESS_POOL;
    meaning->klass = klass_at(vm, peek_field(&peek, address, vm->layout.pool_holder));
    return meaning->klass &&
           peek_field(&peek, meaning->klass->address, vm->layout.klass_pool) == address;
}

static bool identify_object(struct vm *vm, struct address_meaning *meaning)
{
    uint64_t start, end;
    /* ZGC's range is not one piece, and other mappings may lie in it. */
    bool bounded = vm_heap(vm)->collector != COLLECTOR_Z && heap_extent(vm, &start, &end);
    if (bounded && !within(meaning->address, start, end - start))
        return false;
    bool found = object_at(vm, meaning->address, &meaning->object);
    meaning->kind = found ? ADDRESS_OBJECT : ADDRESS_HEAP;
    return found || bounded;
}

struct address_meaning identify_address(const struct dump_builder *builder, uint64_t address)
{
    struct inspection *inspection = builder->inspection;
    struct vm *vm = inspection->vm;
    struct address_meaning meaning = {.address = address};
    uint8_t byte;
    if (address < LOWEST_ADDRESS || identify_thread(builder, &meaning))
        return meaning;
    meaning.kind = ADDRESS_LIBRARY;
    if ((meaning.module = modules_at(inspection->modules, address)) ||
        (vm && (identify_code(vm, &meaning) || identify_metadata(vm, &meaning) ||
                identify_object(vm, &meaning))))
        return meaning;
    meaning.mapping = target_mapping_at(inspection->target, address);
    if (meaning.mapping && meaning.mapping->path[0] == '/')
        meaning.kind = ADDRESS_FILE;
    else
        meaning.kind = target_read_cached(inspection->target, address, &byte, 1)
                           ? ADDRESS_DATA
                           : ADDRESS_UNREADABLE;
    return meaning;
}

static void add_offset(struct text *text, uint64_t offset)
{
    if (offset)
        text_printf(text, "+0x%" PRIx64, offset);
}

static void add_method(struct text *text, const struct method *method)
{
    text_printf(text, "%s.%s%s", method->holder->name, method->name, method->signature);
}

static void add_library(struct text *text, struct module *module, uint64_t address)
{
    struct native_description description;
    native_describe(module, address, false, &description);
    const char *symbol = description.functions[description.count - 1].short_name;
    text_printf(text, "%s+0x%" PRIx64, basename(module_path(module)), description.offset);
    if (symbol) {
        text_printf(text, " %s", symbol);
        add_offset(text, description.symbol_offset);
    }
}

static void add_generated_code(struct text *text, struct vm *vm, const struct blob *blob,
                               uint64_t address)
{
    const struct codelet *codelet =
        blob->kind == BLOB_INTERPRETER ? interpreter_codelet_at(vm, address) : NULL;
    if (codelet) {
        text_printf(text, "interpreter codelet \"%s\"", codelet->description);
        add_offset(text, address - codelet->begin);
    } else if (blob->method) {
        text_printf(text, "nmethod %d ", blob->compile_id);
        add_method(text, blob->method);
        if (within(address, blob->code_begin, blob->code_end - blob->code_begin))
            add_offset(text, address - blob->code_begin);
        else
            text_add(text, ", outside its code");
    } else {
        text_printf(text, "stub %s", stub_label(vm, blob, address));
    }
}

static void add_thread(struct text *text, const struct address_meaning *meaning)
{
    const struct thread *thread = &meaning->thread->thread;
    if (meaning->kind == ADDRESS_STACK) {
        text_add(text, "stack");
    } else {
        text_add(text, "JavaThread");
        add_offset(text, meaning->address - thread->java_thread);
    }
    if (thread->name)
        text_printf(text, " of thread \"%s\"", thread->name);
    else
        text_printf(text, " of thread %d", thread->tid);
}

void text_add_meaning(struct text *text, struct inspection *inspection,
                      const struct address_meaning *meaning)
{
    uint64_t address = meaning->address;
    switch (meaning->kind) {
    case ADDRESS_UNREADABLE:
        text_add(text, target_lack(inspection->target));
        break;
    case ADDRESS_DATA:
        text_add(text, "readable memory that holds nothing that jpns knows");
        break;
    case ADDRESS_STACK:
    case ADDRESS_THREAD:
        add_thread(text, meaning);
        break;
    case ADDRESS_LIBRARY:
        add_library(text, meaning->module, address);
        break;
    case ADDRESS_GENERATED_CODE:
        add_generated_code(text, inspection->vm, meaning->blob, address);
        break;
    case ADDRESS_FREE_CODE:
        text_add(text, inspection->target->packed
                           ? "a part of the code cache that is not in the pack"
                           : "unused space of the code cache");
        break;
    case ADDRESS_KLASS:
        text_printf(text, "Klass %s", meaning->klass->name);
        break;
    case ADDRESS_POOL:
        text_printf(text, "ConstantPool of %s", meaning->klass->name);
        break;
    case ADDRESS_METHOD:
        text_add(text, "Method ");
        add_method(text, meaning->method);
        break;
    case ADDRESS_BYTECODE:
        text_printf(text, "bytecode %" PRIu64 " of ", address - meaning->method->bytecodes);
        add_method(text, meaning->method);
        break;
    case ADDRESS_OBJECT:
        text_printf(text, "object of %s", meaning->object.klass->name);
        break;
    case ADDRESS_HEAP:
        text_add(text, "Java heap, not at the start of an object");
        text_add(text, inspection->target->packed ? ", or not in the pack" : "");
        break;
    case ADDRESS_FILE:
        text_printf(text, "file %s", meaning->mapping->path);
        add_offset(text, meaning->mapping->file_offset + address - meaning->mapping->start);
        break;
    }
}

const struct site *site_of_code(struct inspection *inspection,
                                const struct address_meaning *meaning)
{
    struct frame frame = {.pc = meaning->address, .flags = FRAME_INTERRUPTED};
    if (meaning->kind == ADDRESS_LIBRARY) {
        const struct mapping *mapping = target_mapping_at(inspection->target, frame.pc);
        frame.module = meaning->module;
        return mapping && mapping->executable ? symbolise(inspection, &frame) : NULL;
    }
    const struct code_point *point =
        meaning->kind == ADDRESS_GENERATED_CODE ? code_point_at(inspection->vm, frame.pc) : NULL;
    if (!point || !point->blob->method)
        return NULL;
    frame.kind = FRAME_COMPILED;
    frame.blob = point->blob;
    frame.flags = point->has_scope ? 0 : FRAME_INTERRUPTED;
    return symbolise(inspection, &frame);
}
