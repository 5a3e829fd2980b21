#include "hotspot/code/interpreter.h"

enum {
    CODELET_LIMIT = 4096
};

static enum codelet_kind classify(const char *description)
{
    if (strstr(description, "method entry point"))
        return strstr(description, "zerolocals") || strstr(description, "native")
                   ? CODELET_ENTRY
                   : CODELET_INTRINSIC_ENTRY;
    if (strstr(description, "return entry") || strstr(description, "deoptimization entry"))
        return CODELET_RETURN;
    if (strcmp(description, "exception handling") == 0)
        return CODELET_EXCEPTION;
    if (strchr(description, ' '))
        return CODELET_OTHER;
    return strstr(description, "invoke") ? CODELET_INVOKE : CODELET_BYTECODE;
}

/* Reads only as far as it must: each codelet's header is on a page of its own, or nearly. */
static void read_codelets_up_to(struct vm *vm, uint64_t address)
{
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    uint64_t queue = peek_static(&peek, layout->interpreter_code);
    uint64_t buffer = peek_field(&peek, queue, layout->stub_queue_buffer);
    uint64_t used = peek_field(&peek, queue, layout->stub_queue_end);
    for (uint64_t begin = vm->last_codelet ? vm->last_codelet->end : buffer;
         begin - buffer < used && begin <= address && vm->codelet_count < CODELET_LIMIT;
         begin = vm->last_codelet->end) {
        uint64_t size = peek_field(&peek, begin, layout->codelet_size);
        const char *description =
            vm_c_string(vm, peek_field(&peek, begin, layout->codelet_description));
        if (peek.failed || !size || size > buffer + used - begin)
            return;
        if (!description)
            description = "unnamed codelet";
        struct codelet codelet = {begin, begin + size, description, classify(description),
                                  vm->last_codelet};
        vm->last_codelet = arena_copy(&vm->arena, &codelet, sizeof codelet);
        vm->codelet_count++;
    }
}

const struct codelet *interpreter_codelet_at(struct vm *vm, uint64_t address)
{
    read_codelets_up_to(vm, address);
    const struct codelet *codelet = vm->last_codelet;
    while (codelet && address < codelet->begin)
        codelet = codelet->previous;
    return codelet && address < codelet->end ? codelet : NULL;
}
