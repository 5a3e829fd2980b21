#include "hotspot/code/stub_names.h"

#include "hotspot/code/code_cache.h"
#include "vmstructs/unexported.h"

enum {
    STUB_LIMIT = 8192
};

struct named_stub {
    uint64_t begin, end;
    const char *label;
    const struct named_stub *next;
    size_t count; /* with those after it */
};

/* Gives where the description's fields begin, or 0 if neither place has an address of code. */
static uint64_t fields_of(struct vm *vm, uint64_t description)
{
    struct peek peek = vm_peek(vm);
    for (uint64_t at = description; at <= description + DEBUG_VTABLE_SIZE && !peek.failed;
         at += DEBUG_VTABLE_SIZE)
        if (code_cache_holds(vm, peek_field(&peek, at, vm->layout.stub_desc_begin)))
            return at;
    return 0;
}

/* The compilers add stubs after start-up, at the head of the VM's list. */
static void read_new_stubs(struct vm *vm)
{
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    uint64_t head = peek_word(&peek, vm_symbol(vm, SYMBOL_STUB_DESCRIPTIONS));
    size_t count = vm->named_stubs ? vm->named_stubs->count : 0;
    for (uint64_t next = head, at;
         next != vm->newest_stub_desc && (at = fields_of(vm, next)) && count++ < STUB_LIMIT;
         next = peek_field(&peek, at, layout->stub_desc_next)) {
        const char *name = vm_c_string(vm, peek_field(&peek, at, layout->stub_desc_name));
        struct named_stub stub = {peek_field(&peek, at, layout->stub_desc_begin),
                                  peek_field(&peek, at, layout->stub_desc_end),
                                  name ? arena_printf(&vm->arena, "StubRoutines::%s", name) : NULL,
                                  vm->named_stubs, count};
        vm->named_stubs = arena_copy(&vm->arena, &stub, sizeof stub);
    }
    vm->newest_stub_desc = head;
}

const char *stub_label(struct vm *vm, const struct blob *blob, uint64_t pc)
{
    if (blob->kind != BLOB_STUB_ROUTINES)
        return blob->label;
    struct peek peek = vm_peek(vm);
    if (pc == peek_static(&peek, vm->layout.call_stub_return))
        return "StubRoutines::call_stub";
    read_new_stubs(vm);
    /* Where descriptions overlap, the one that was read first is taken. */
    const char *label = blob->label;
    for (const struct named_stub *stub = vm->named_stubs; stub; stub = stub->next)
        if (pc >= stub->begin && pc < stub->end && stub->label)
            label = stub->label;
    return label;
}
