#include "hotspot/threads/vm_threads.h"

#include "vmstructs/unexported.h"

enum {
    LIST_LIMIT = 16384,
    /* The C library's thread-specific data and the thread's first frames. */
    SCAN_BYTES = 8192,
};

static bool has_id(struct vm *vm, uint64_t thread, pid_t nid)
{
    struct peek peek = vm_peek(vm);
    uint64_t os_thread = peek_field(&peek, thread, vm->layout.thread_os_thread);
    return (pid_t)peek_field(&peek, os_thread, vm->layout.os_thread_id) == nid && !peek.failed;
}

/* Old VMs keep no list, and a stripped libjvm hides it. But each thread holds its own record. */
static uint64_t find_on_stack(struct vm *vm, pid_t nid, const struct snapshot *snapshot)
{
    uint64_t end = (snapshot->stack_address + snapshot->stack_size) & ~UINT64_C(7);
    uint64_t sp = snapshot->registers.value[vm->target->cpu->sp];
    uint64_t thread;
    for (uint64_t at = end - 8; end - at <= SCAN_BYTES && snapshot_word(snapshot, at, &thread);
         at -= 8) {
        struct peek peek = vm_peek(vm);
        if (thread % 8 || thread >> 48 || thread - snapshot->stack_address < snapshot->stack_size)
            continue;
        uint64_t base = peek_field(&peek, thread, vm->layout.thread_stack_base);
        if (base > sp && base - sp <= peek_field(&peek, thread, vm->layout.thread_stack_size) &&
            has_id(vm, thread, nid))
            return thread;
    }
    return 0;
}

uint64_t vm_thread_find(struct vm *vm, pid_t nid, const struct snapshot *snapshot)
{
    uint64_t list = vm_symbol(vm, SYMBOL_NON_JAVA_THREADS);
    if (!list)
        return snapshot && snapshot->stack_size ? find_on_stack(vm, nid, snapshot) : 0;
    struct peek peek = vm_peek(vm);
    uint64_t thread = peek_word(&peek, list);
    for (int count = 0; thread && count < LIST_LIMIT; count++) {
        if (has_id(vm, thread, nid))
            return thread;
        thread = peek_word(&peek, thread + peek_layout(&peek, vm->layout.thread_size));
    }
    return 0;
}

static bool is_plain_name(const char *name)
{
    size_t length = 0;
    while (name[length] >= ' ' && name[length] <= '~')
        length++;
    return name[length] == '\0' && length >= 4 && length < 64;
}

const char *vm_thread_name(struct vm *vm, uint64_t thread)
{
    /* These are no NamedThreads: their names are in their code. */
    static const struct {
        const char *variable;
        const char *name;
    } singletons[] = {
        {SYMBOL_WATCHER_THREAD, "VM Periodic Task Thread"},
        {SYMBOL_ASYNC_LOG_THREAD, "AsyncLog Thread"},
    };
    for (size_t i = 0; i < COUNT_OF(singletons); i++) {
        struct peek peek = vm_peek(vm);
        if (peek_word(&peek, vm_symbol(vm, singletons[i].variable)) == thread)
            return singletons[i].name;
    }
    struct peek peek = vm_peek(vm);
    const char *name = vm_c_string(vm, peek_field(&peek, thread, vm->layout.named_thread_name));
    return name && is_plain_name(name) ? name : NULL;
}

const char *vm_mutex_name(struct vm *vm, uint64_t pthread_mutex, pid_t owner)
{
    static const uint64_t distances[] = MUTEX_NAME_DISTANCES;
    struct peek peek = vm_peek(vm);
    if (!has_id(vm, peek_word(&peek, pthread_mutex - MUTEX_OWNER_BEFORE), owner))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(distances); i++) {
        const char *name = vm_c_string(vm, peek_word(&peek, pthread_mutex + distances[i]));
        if (name && is_plain_name(name))
            return name;
    }
    return NULL;
}
