#include "hotspot/threads/safepoint.h"

#include "vmstructs/unexported.h"

enum {
    STATE_SYNCHRONIZING = 1,
    MESSAGE_LIMIT = 256,
};

enum arrival thread_arrival(struct vm *vm, uint64_t java_thread)
{
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    uint64_t state = peek_field(&peek, java_thread, layout->thread_safepoint_state);
    if (peek_field(&peek, state, layout->safepoint_thread) != java_thread)
        state += DEBUG_VTABLE_SIZE;
    uint64_t owner = peek_field(&peek, state, layout->safepoint_thread);
    uint64_t arrived = peek_field(&peek, state, layout->safepoint_arrived);
    if (peek.failed || owner != java_thread)
        return ARRIVAL_UNKNOWN;
    if (arrived == 2)
        return peek_field(&peek, state, layout->safepoint_called_back) ? ARRIVAL_COUNTED
                                                                       : ARRIVAL_PROMISED;
    return arrived == 1 ? ARRIVAL_COUNTED : ARRIVAL_AWAITED;
}

bool thread_poll_is_armed(struct vm *vm, uint64_t java_thread)
{
    const struct vm_layout *layout = &vm->layout;
    struct peek peek = vm_peek(vm);
    uint64_t address = java_thread + peek_layout(&peek, layout->thread_poll_word);
    return poll_is_armed(layout, peek_word(&peek, address), peek_word(&peek, address + 8));
}

static uint64_t peek_variable(struct vm *vm, struct peek *peek, const char *name, size_t width)
{
    uint64_t address = vm_symbol(vm, name);
    peek->failed |= !address;
    return peek_unsigned(peek, address, width);
}

struct safepoint_details safepoint_details(struct vm *vm)
{
    struct peek peek = vm_peek(vm);
    struct safepoint_details details = {0};
    details.is_gathering =
        peek_variable(vm, &peek, SYMBOL_SAFEPOINT_STATE, 4) == STATE_SYNCHRONIZING;
    details.counter = (uint32_t)peek_variable(vm, &peek, SYMBOL_SAFEPOINT_COUNTER, 4);
    details.operation = peek_variable(vm, &peek, SYMBOL_VM_OPERATION, 8);
    uint64_t thread = peek_variable(vm, &peek, SYMBOL_VM_THREAD, 8);
    uint64_t os_thread = peek_field(&peek, thread, vm->layout.thread_os_thread);
    details.vm_thread_nid = (pid_t)peek_field(&peek, os_thread, vm->layout.os_thread_id);
    details.known = true;
    return peek.failed ? (struct safepoint_details){0} : details;
}

static bool is_unfinished(const char *name, size_t length)
{
    static const char finished[] = " done";
    for (size_t i = 0; i < length; i++)
        if (name[i] < ' ' || name[i] > '~')
            return false;
    return length > 0 && !memmem(name, length, finished, strlen(finished));
}

/* It keeps the line for its event log in a local variable, and adds " done" to it at the end. */
const char *operation_on_stack(struct vm *vm, const struct snapshot *vm_thread)
{
    static const char marker[] = " VM operation: ";
    const char *end = (const char *)vm_thread->stack + vm_thread->stack_size;
    const char *outermost = NULL;
    for (const char *at = (const char *)vm_thread->stack;
         (at = memmem(at, (size_t)(end - at), marker, strlen(marker)));) {
        at += strlen(marker);
        size_t room = end - at < MESSAGE_LIMIT ? (size_t)(end - at) : MESSAGE_LIMIT;
        size_t length = strnlen(at, room);
        if (length < room && is_unfinished(at, length))
            outermost = intern_bytes(&vm->strings, at, length);
    }
    return outermost;
}
