#include "hotspot/vm.h"

#include "base/cleanup.h"
#include "base/unicode.h"
#include "vmstructs/resolve.h"

static bool source_read(void *context, uint64_t address, void *buffer, size_t size)
{
    return target_read_cached(((struct vm *)context)->target, address, buffer, size);
}

static bool source_read_string(void *context, uint64_t address, char *buffer, size_t size)
{
    return target_read_string(((struct vm *)context)->target, address, buffer, size);
}

static bool source_find_export(void *context, const char *name, uint64_t *address)
{
    const struct vm_symbols *symbols = &((struct vm *)context)->symbols;
    return symbols->find_export(symbols->context, name, address);
}

static void add_code_heap(struct vm *vm, uint64_t address)
{
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    struct code_heap heap = {
        peek_field(&peek, address, nested_field(layout->code_heap_memory, layout->space_low)),
        peek_field(&peek, address, nested_field(layout->code_heap_memory, layout->space_limit)),
        peek_field(&peek, address, nested_field(layout->code_heap_segment_map, layout->space_low)),
        peek_field(&peek, address, layout->code_heap_segment_shift) % 32,
        address,
    };
    if (!peek.failed)
        vm->code_heaps[vm->code_heap_count++] = heap;
}

static void find_code_heaps(struct vm *vm)
{
    struct peek peek = vm_peek(vm);
    if (vm->layout.code_heap.present) {
        add_code_heap(vm, peek_static(&peek, vm->layout.code_heap));
        return;
    }
    uint64_t array = peek_static(&peek, vm->layout.code_heaps);
    uint64_t count = peek_field(&peek, array, vm->layout.growable_array_length);
    uint64_t heaps = peek_field(&peek, array, vm->layout.growable_array_data);
    for (uint64_t i = 0; i < count && i < COUNT_OF(vm->code_heaps); i++)
        add_code_heap(vm, peek_word(&peek, heaps + 8 * i));
}

struct vm *vm_open(struct target *target, const struct vm_symbols *symbols,
                   enum vm_tables_status *status, const char **culprit)
{
    struct vm *vm = NEW(struct vm);
    vm->target = target;
    vm->symbols = *symbols;
    vm->cpu = vm_cpu_for(target->cpu);
    vm->code_epoch = vm->metadata_epoch = 1;
    struct vm_source source = {vm, source_read, source_read_string, source_find_export};
    *status = vm_tables_read(&vm->tables, &source, culprit);
    if (*status != VM_TABLES_READ) {
        vm_close(vm);
        return NULL;
    }
    vm_layout_resolve(&vm->layout, &vm->tables, &source);
    find_code_heaps(vm);
    vm->flags = flags_read(target, &vm->layout, &vm->arena);
    vm->scope_dialect.narrow_oop_type = (uint8_t)vm->layout.location_narrow_oop.at;
    vm->scope_dialect.objects_have_flag = flags_find(&vm->flags, "ReduceAllocationMerges");
    vm->scope_dialect.objects_have_properties = vm->layout.value_klass_size.present;
    vm->uses_jvmci = vm_flag(vm, "UseJVMCICompiler");
    vm->records_every_pc = vm_flag(vm, "DebugNonSafepoints");
    return vm;
}

void vm_close(struct vm *vm)
{
    if (!vm)
        return;
    struct map *maps[] = {
        &vm->symbol_addresses, &vm->klasses,      &vm->methods,    &vm->blobs,
        &vm->code_points,      &vm->scope_points, &vm->scope_data, &vm->monitor_index.monitors,
        &vm->unmoved_objects};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        map_free(maps[i]);
    intern_free(&vm->strings);
    arena_free(&vm->arena);
    vm_tables_free(&vm->tables);
    free(vm);
}

bool vm_has_started(struct vm *vm)
{
    const struct vm_field signs[] = {vm->layout.thread_count, vm->layout.interpreter_code,
                                     vm->layout.thread_klass};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        struct peek peek = vm_peek(vm);
        if (!peek_static(&peek, signs[i]) && !peek.failed)
            return false;
    }
    return true;
}

const char *vm_java_version(struct vm *vm)
{
    /* The VM's own release is the JDK's only since 9; this text has both in every JDK. */
    struct peek peek = vm_peek(vm);
    const char *info = vm_c_string(vm, peek_static(&peek, vm->layout.vm_info));
    const char *end = info ? strstr(info, "), built on") : NULL;
    const char *start = end ? memrchr(info, '(', (size_t)(end - info)) : NULL;
    if (start)
        return intern_bytes(&vm->strings, start + 1, (size_t)(end - start - 1));
    peek = vm_peek(vm);
    return vm_c_string(vm, peek_static(&peek, vm->layout.vm_release));
}

static bool may_have_freed_metadata(struct vm *vm)
{
    /* A dump has few epochs, and would not win back the price of the symbol. */
    enum {
        EPOCHS_BEFORE_LOOKUP = 4
    };
    __auto_type counter = &vm->safepoint_counter;
    if (vm->code_epoch <= EPOCHS_BEFORE_LOOKUP)
        return true;
    uint64_t address = vm_symbol(vm, SYMBOL_SAFEPOINT_COUNTER);
    uint32_t value;
    if (!address || !target_read(vm->target, address, &value, sizeof value))
        return true;
    /* An odd value means that a safepoint is under way. One more epoch covers concurrent purges. */
    bool changed = value != counter->last_value || value % 2;
    bool recent = changed || counter->needs_one_more_epoch;
    counter->last_value = value;
    counter->changes += changed;
    counter->needs_one_more_epoch = changed;
    return recent;
}

void vm_advance(struct vm *vm)
{
    if (!vm->target->live)
        return;
    vm->code_epoch++;
    vm->metadata_epoch += may_have_freed_metadata(vm);
}

uint64_t vm_symbol(struct vm *vm, const char *mangled_name)
{
    const char *name = intern_string(&vm->strings, mangled_name);
    uint64_t *address = map_get(&vm->symbol_addresses, (uintptr_t)name);
    if (!address) {
        address = ARENA_NEW(&vm->arena, uint64_t);
        if (!vm->symbols.find_symbol(vm->symbols.context, name, address))
            *address = 0;
        map_put(&vm->symbol_addresses, (uintptr_t)name, address);
    }
    return *address;
}

const char *vm_c_string(struct vm *vm, uint64_t address)
{
    char text[1024];
    if (!address || !target_read_string(vm->target, address, text, sizeof text))
        return NULL;
    return intern_string(&vm->strings, text);
}

const char *vm_symbol_text(struct vm *vm, uint64_t symbol)
{
    struct peek peek = vm_peek(vm);
    size_t length = (uint16_t)peek_field(&peek, symbol, vm->layout.symbol_length);
    uint8_t short_body[256];
    AUTO_FREE uint8_t *long_body = length > sizeof short_body ? alloc_bytes(length) : NULL;
    uint8_t *body = long_body ? long_body : short_body;
    if (!peek_bytes(&peek, symbol + peek_layout(&peek, vm->layout.symbol_body), body, length))
        return NULL;
    size_t ascii = 0;
    while (ascii < length && body[ascii] > 0 && body[ascii] < 0x80)
        ascii++;
    if (ascii == length)
        return intern_bytes(&vm->strings, body, length);
    /* Modified UTF-8 never holds a zero byte, so this is no Symbol. */
    if (memchr(body, 0, length))
        return NULL;
    AUTO_TEXT struct text text = {0};
    text_add_modified_utf8(&text, body, length);
    return intern_string(&vm->strings, text_string(&text));
}

const char *vm_pool_text(struct vm *vm, uint64_t pool, uint64_t index)
{
    struct peek peek = vm_peek(vm);
    if (!index || index >= peek_field(&peek, pool, vm->layout.pool_length))
        return NULL;
    uint64_t entry = peek_word(&peek, pool + peek_layout(&peek, vm->layout.pool_size) + 8 * index);
    /* Older JDKs tag the low bit of some entries. */
    return peek.failed ? NULL : vm_symbol_text(vm, entry & ~UINT64_C(1));
}
