#include "hotspot/code/interpreter.h"

enum {
    CODELET_LIMIT = 4096
};

struct interpreter {
    VEC(struct codelet *) codelets;
    uint64_t offset; /* how much of the queue has been read */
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
static void read_codelets_up_to(struct vm *vm, struct interpreter *interpreter, uint64_t address)
{
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    uint64_t queue = peek_static(&peek, layout->interpreter_code);
    uint64_t buffer = peek_field(&peek, queue, layout->stub_queue_buffer);
    uint64_t used = peek_field(&peek, queue, layout->stub_queue_end);
    while (interpreter->offset < used && buffer + interpreter->offset <= address &&
           interpreter->codelets.count < CODELET_LIMIT) {
        uint64_t begin = buffer + interpreter->offset;
        uint64_t size = peek_field(&peek, begin, layout->codelet_size);
        const char *description =
            vm_c_string(vm, peek_field(&peek, begin, layout->codelet_description));
        if (peek.failed || !size || size > used - interpreter->offset)
            return;
        if (!description)
            description = "unnamed codelet";
        struct codelet codelet = {begin, begin + size, description, classify(description)};
        VEC_PUSH(&interpreter->codelets, arena_copy(&vm->arena, &codelet, sizeof codelet));
        interpreter->offset += size;
    }
}

const struct codelet *interpreter_codelet_at(struct vm *vm, uint64_t address)
{
    if (!vm->interpreter)
        vm->interpreter = NEW(struct interpreter);
    read_codelets_up_to(vm, vm->interpreter, address);
    VEC_EACH(&vm->interpreter->codelets, codelet)
        if (address >= (*codelet)->begin && address < (*codelet)->end)
            return *codelet;
    return NULL;
}

void interpreter_free(struct interpreter *interpreter)
{
    if (interpreter)
        VEC_FREE(&interpreter->codelets);
    free(interpreter);
}
