#include "hotspot/code/stub_names.h"

enum {
    STUB_LIMIT = 8192
};

struct stub {
    uint64_t begin, end;
    const char *label;
};

struct stub_names {
    uint64_t list;   /* the variable that points to the newest descriptor */
    uint64_t newest; /* the descriptor that was newest when they were last read */
    VEC(struct stub) stubs;
};

/* The compilers add stubs after start-up, at the head of the list. */
static void read_new_stubs(struct vm *vm, struct stub_names *names)
{
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    uint64_t head = peek_word(&peek, names->list);
    for (uint64_t at = head; at && at != names->newest && names->stubs.count < STUB_LIMIT;
         at = peek_field(&peek, at, layout->stub_desc_next)) {
        struct stub stub = {peek_field(&peek, at, layout->stub_desc_begin),
                            peek_field(&peek, at, layout->stub_desc_end), NULL};
        const char *name = vm_c_string(vm, peek_field(&peek, at, layout->stub_desc_name));
        if (name)
            stub.label = arena_printf(&vm->arena, "StubRoutines::%s", name);
        VEC_PUSH(&names->stubs, stub);
    }
    names->newest = head;
}

const char *stub_label(struct vm *vm, const struct blob *blob, uint64_t pc)
{
    if (blob->kind != BLOB_STUB_ROUTINES)
        return blob->label;
    struct peek peek = vm_peek(vm);
    if (pc == peek_static(&peek, vm->layout.call_stub_return))
        return "StubRoutines::call_stub";
    if (!vm->stub_names) {
        vm->stub_names = NEW(struct stub_names);
        vm->stub_names->list = vm_symbol(vm, "_ZN12StubCodeDesc5_listE");
    }
    read_new_stubs(vm, vm->stub_names);
    VEC_EACH(&vm->stub_names->stubs, stub)
        if (pc >= stub->begin && pc < stub->end && stub->label)
            return stub->label;
    return blob->label;
}

void stub_names_free(struct stub_names *names)
{
    if (names)
        VEC_FREE(&names->stubs);
    free(names);
}
