#include "hotspot/threads/java_threads.h"

#include "base/cleanup.h"

enum {
    LIST_ATTEMPTS = 4,
    /* The fields that locate a thread lie close together in every JDK. */
    SPAN_LIMIT = 256,
    BATCH_SIZE = 4096,
};

typedef VEC(uint64_t) address_list;

static bool follow_links(struct vm *vm, address_list *addresses)
{
    struct map seen = {0};
    struct peek peek = vm_peek(vm);
    uint64_t thread = peek_static(&peek, vm->layout.thread_list);
    while (thread && !peek.failed && seen.count < THREAD_LIMIT && !map_get(&seen, thread)) {
        map_put(&seen, thread, addresses);
        VEC_PUSH(addresses, thread);
        uint8_t next[8];
        peek.failed = !target_read(vm->target, thread + vm->layout.thread_next.at, next, 8);
        thread = peek.failed ? 0 : load_u64(next);
    }
    map_free(&seen);
    return !thread && !peek.failed &&
           addresses->count >= peek_static(&peek, vm->layout.thread_count);
}

static bool copy_array(struct vm *vm, address_list *addresses)
{
    struct peek peek = vm_peek(vm);
    uint64_t list = peek_static(&peek, vm->layout.thread_list);
    uint64_t count = peek_field(&peek, list, vm->layout.thread_list_length);
    uint64_t array = peek_field(&peek, list, vm->layout.thread_list_threads);
    if (peek.failed || count > THREAD_LIMIT)
        return false;
    VEC_RESERVE(addresses, count);
    if (!target_read(vm->target, array, addresses->items, count * sizeof(uint64_t)))
        return false;
    addresses->count = count;
    /* The VM frees the array once it has published another. */
    uint64_t now;
    return target_read(vm->target, vm->layout.thread_list.at, &now, sizeof now) && now == list;
}

static struct vm_field rebased(struct vm_field field, uint64_t start)
{
    field.at -= start;
    return field;
}

/* Two vectored reads for the whole batch: the threads, and then their OSThreads. */
static void locate_batch(struct vm *vm, const uint64_t *addresses, size_t count,
                         java_thread_list *threads)
{
    const struct vm_layout *layout = &vm->layout;
    uint64_t start = layout->thread_os_thread.at < layout->thread_stack_base.at
                         ? layout->thread_os_thread.at
                         : layout->thread_stack_base.at;
    AUTO_FREE uint8_t(*spans)[SPAN_LIMIT] = alloc_resized(NULL, count, sizeof *spans);
    AUTO_FREE struct java_thread *found = alloc_resized(NULL, count, sizeof *found);
    AUTO_FREE struct read_request *requests = alloc_resized(NULL, count, sizeof *requests);
    for (size_t i = 0; i < count; i++)
        requests[i] = (struct read_request){addresses[i] + start, spans[i], SPAN_LIMIT, false};
    target_read_many(vm->target, requests, count);

    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t os_thread;
        uint64_t base;
        uint64_t size;
        if (!requests[i].done ||
            !copied_field(spans[i], SPAN_LIMIT, rebased(layout->thread_os_thread, start),
                          &os_thread))
            continue;
        if (!copied_field(spans[i], SPAN_LIMIT, rebased(layout->thread_stack_base, start), &base) ||
            !copied_field(spans[i], SPAN_LIMIT, rebased(layout->thread_stack_size, start), &size) ||
            size > base)
            base = size = 0;
        found[kept] = (struct java_thread){addresses[i], 0, base - size, base, 0};
        copied_field(spans[i], SPAN_LIMIT, rebased(layout->thread_object, start),
                     &found[kept].object_field);
        requests[kept] = (struct read_request){os_thread + layout->os_thread_id.at,
                                               &found[kept].nid, sizeof(pid_t), false};
        kept++;
    }
    target_read_many(vm->target, requests, kept);
    for (size_t i = 0; i < kept; i++)
        if (requests[i].done && found[i].nid > 0)
            VEC_PUSH(threads, found[i]);
}

void java_threads_locate(struct vm *vm, const uint64_t *addresses, size_t count,
                         java_thread_list *threads)
{
    for (size_t done = 0; done < count; done += BATCH_SIZE)
        locate_batch(vm, addresses + done, count - done < BATCH_SIZE ? count - done : BATCH_SIZE,
                     threads);
}

bool java_threads_list(struct vm *vm, java_thread_list *threads)
{
    address_list addresses = {0};
    bool whole = false;
    if (!vm->layout.os_thread_id.present)
        return false;
    for (int attempt = 0; attempt < LIST_ATTEMPTS && !whole; attempt++) {
        target_forget_pages(vm->target);
        addresses.count = 0;
        whole = vm->layout.thread_next.present ? follow_links(vm, &addresses)
                                               : copy_array(vm, &addresses);
    }
    java_threads_locate(vm, addresses.items, addresses.count, threads);
    VEC_FREE(&addresses);
    return whole;
}

bool java_thread_field(struct vm *vm, uint64_t java_thread, const struct snapshot *snapshot,
                       struct vm_field field, uint64_t *value)
{
    if (snapshot && snapshot->record_size)
        return copied_field(snapshot->record, snapshot->record_size, field, value);
    struct peek peek = vm_peek(vm);
    *value = peek_field(&peek, java_thread, field);
    return java_thread && !peek.failed;
}

enum vm_state java_thread_state(struct vm *vm, uint64_t java_thread,
                                const struct snapshot *snapshot)
{
    const struct vm_layout *layout = &vm->layout;
    const struct vm_field *numbers[THREAD_STATE_COUNT] = {
        [THREAD_UNINITIALISED] = &layout->state_uninitialized,
        [THREAD_NEW] = &layout->state_new,
        [THREAD_NEW_TRANSITION] = &layout->state_new_trans,
        [THREAD_IN_NATIVE] = &layout->state_in_native,
        [THREAD_IN_NATIVE_TRANSITION] = &layout->state_in_native_trans,
        [THREAD_IN_VM] = &layout->state_in_vm,
        [THREAD_IN_VM_TRANSITION] = &layout->state_in_vm_trans,
        [THREAD_IN_JAVA] = &layout->state_in_java,
        [THREAD_IN_JAVA_TRANSITION] = &layout->state_in_java_trans,
        [THREAD_BLOCKED] = &layout->state_blocked,
        [THREAD_BLOCKED_TRANSITION] = &layout->state_blocked_trans,
    };
    uint64_t number;
    if (java_thread_field(vm, java_thread, snapshot, layout->thread_state, &number))
        for (enum vm_state state = THREAD_UNINITIALISED; state < THREAD_STATE_COUNT; state++)
            if (numbers[state]->present && numbers[state]->at == number)
                return state;
    return THREAD_STATE_UNKNOWN;
}

const struct field *thread_class_field(struct vm *vm, const char *name)
{
    if (!vm->thread_class)
        vm->thread_class = klass_known(vm, vm->layout.thread_klass);
    return klass_find_field(vm, vm->thread_class, name);
}

bool java_thread_object(struct vm *vm, uint64_t java_thread, const struct snapshot *snapshot,
                        struct object *object)
{
    const struct field *back_pointer = thread_class_field(vm, "eetop");
    /* A collector may have moved the object since the capture; then ask the thread again. */
    for (int attempt = 0; attempt < 2; attempt++, snapshot = NULL) {
        uint64_t value;
        int64_t owner;
        if (java_thread_field(vm, java_thread, snapshot, vm->layout.thread_object, &value) &&
            object_from_vm_field(vm, vm->layout.thread_object, value, object) &&
            field_integer(vm, *object, back_pointer, &owner) && (uint64_t)owner == java_thread)
            return true;
    }
    return false;
}

const char *thread_object_name(struct vm *vm, struct object thread, struct arena *arena)
{
    AUTO_TEXT struct text text = {0};
    struct object name;
    size_t length;
    if (!field_object(vm, thread, thread_class_field(vm, "name"), &name) ||
        !object_text(vm, name, THREAD_NAME_LIMIT, &text, &length))
        return NULL;
    if (length > THREAD_NAME_LIMIT)
        text_add(&text, "…");
    return arena_string(arena, text.data, text.length);
}

/* Later JDKs keep what only platform threads have in an object of its own. */
static const struct field *platform_field(struct vm *vm, struct object thread, const char *name,
                                          struct object *holder)
{
    const struct field *holder_field = thread_class_field(vm, "holder");
    *holder = thread;
    if (!holder_field)
        return thread_class_field(vm, name);
    return field_object(vm, thread, holder_field, holder)
               ? klass_find_field(vm, holder->klass, name)
               : NULL;
}

bool thread_object_status(struct vm *vm, struct object thread, uint32_t *status, bool *daemon)
{
    struct object holder;
    int64_t status_value;
    int64_t daemon_value;
    const struct field *field = platform_field(vm, thread, "threadStatus", &holder);
    if (!field_integer(vm, holder, field, &status_value))
        return false;
    field = platform_field(vm, thread, "daemon", &holder);
    if (!field_integer(vm, holder, field, &daemon_value))
        return false;
    *status = (uint32_t)status_value;
    *daemon = daemon_value;
    return true;
}

bool thread_object_priority(struct vm *vm, struct object thread, int *priority)
{
    struct object holder;
    int64_t value = 0;
    const struct field *field = platform_field(vm, thread, "priority", &holder);
    bool found = field_integer(vm, holder, field, &value);
    *priority = (int)value;
    return found;
}

struct thread_slots thread_object_slots(struct vm *vm, struct object thread)
{
    struct object holder;
    const struct field *status = platform_field(vm, thread, "threadStatus", &holder);
    const struct field *blocker = thread_class_field(vm, "parkBlocker");
    return (struct thread_slots){status ? holder.address + status->offset : 0,
                                 blocker ? thread.address + blocker->offset : 0};
}
