#include "stack/threads.h"

#include "hotspot/heap/guard.h"
#include "hotspot/threads/java_threads.h"
#include "hotspot/threads/vm_threads.h"
#include "hotspot/walk/step_continuation.h"
#include "stack/capture.h"

static void adopt(struct thread *thread, const struct java_thread *java)
{
    thread->nid = java->nid;
    thread->java_thread = java->address;
    thread->object_field = java->object_field;
    thread->stack_low = java->stack_low;
    thread->stack_high = java->stack_high;
}

/* A core taken from outside a container has only the host's ids, and so may an old kernel. */
static void join_by_stack(struct inspection *inspection, thread_list *threads,
                          const java_thread_list *java_threads)
{
    struct snapshot snapshot = {0};
    VEC_EACH(threads, thread) {
        capture_threads(inspection, &(struct capture_request){.tid = thread->tid}, &snapshot, 1);
        uint64_t sp = snapshot.registers.value[inspection->target->cpu->sp];
        VEC_EACH(java_threads, java)
            if (snapshot.method != CAPTURE_FAILED && sp >= java->stack_low && sp < java->stack_high)
                adopt(thread, java);
    }
    snapshot_free(&snapshot);
}

static void join_java_threads(struct inspection *inspection, thread_list *threads)
{
    java_thread_list java_threads = {0};
    struct map by_nid = {0};
    size_t joined = 0;
    inspection->thread_list_damaged = !java_threads_list(inspection->vm, &java_threads);
    VEC_EACH(&java_threads, java)
        map_put(&by_nid, (uint64_t)java->nid, java);
    VEC_EACH(threads, thread) {
        const struct java_thread *java =
            thread->nid ? map_get(&by_nid, (uint64_t)thread->nid) : NULL;
        if (java)
            adopt(thread, java);
        joined += java != NULL;
    }
    if (!joined && java_threads.count && threads->count &&
        (!inspection->target->live || !threads->items->nid))
        join_by_stack(inspection, threads, &java_threads);
    map_free(&by_nid);
    VEC_FREE(&java_threads);
}

bool threads_list(struct inspection *inspection, thread_list *threads, struct error *error)
{
    struct target *target = inspection->target;
    target_thread_list tasks = {0};
    bool listed = target->operations->list_threads(target, &tasks, error);
    threads->count = 0;
    if (listed) {
        VEC_RESERVE(threads, tasks.count);
        VEC_EACH(&tasks, task)
            VEC_PUSH(threads, {.tid = task->tid, .nid = task->nid});
        if (inspection->vm)
            join_java_threads(inspection, threads);
    }
    VEC_FREE(&tasks);
    return listed;
}

void threads_drop_lost_records(struct inspection *inspection, struct thread **threads, size_t count,
                               bool *lost)
{
    VEC(uint64_t) addresses = {0};
    java_thread_list now = {0};
    for (size_t i = 0; i < count; i++)
        if (threads[i]->java_thread && inspection->target->live)
            VEC_PUSH(&addresses, threads[i]->java_thread);
    java_threads_locate(inspection->vm, addresses.items, addresses.count, &now);
    for (size_t i = 0, next = 0; i < count; i++) {
        struct thread *thread = threads[i];
        lost[i] = thread->java_thread && inspection->target->live;
        if (next < now.count && now.items[next].address == thread->java_thread)
            lost[i] = now.items[next++].nid != thread->nid;
        if (lost[i])
            *thread = (struct thread){.tid = thread->tid, .nid = thread->nid};
    }
    VEC_FREE(&addresses);
    VEC_FREE(&now);
}

struct capture_request thread_capture_request(const struct inspection *inspection,
                                              const struct thread *thread)
{
    struct capture_request request = {.tid = thread->tid};
    /* The VM's idea of the first thread's stack can end below main. Live capture allows for that.
     */
    if (thread->tid != inspection->target->pid || inspection->target->live) {
        request.stack_low = thread->stack_low;
        request.stack_high = thread->stack_high;
    }
    if (thread->java_thread) {
        request_frozen_frames(inspection->vm, &request);
        request.record_address = thread->java_thread;
        request.record_size = inspection->vm->layout.java_thread_size.at;
        request.saved_sp_offset =
            nested_field(inspection->vm->layout.thread_anchor, inspection->vm->layout.anchor_sp).at;
    }
    return request;
}

void thread_watch_status(const struct inspection *inspection, const struct thread *thread,
                         struct capture_request *request)
{
    struct vm *vm = inspection->vm;
    struct object object;
    if (!thread->object_field || !inspection->target->live ||
        !object_from_vm_field(vm, vm->layout.thread_object, thread->object_field, &object) ||
        !object.klass)
        return;
    struct thread_slots slots = thread_object_slots(vm, object);
    request->watched[0] = slots.status & ~UINT64_C(7);
    request->watched[1] = slots.blocker & ~UINT64_C(7);
}

/* The watched words count only if no collection has moved the object since they were chosen. */
static void take_watched(struct vm *vm, struct thread *thread, struct object object,
                         const struct snapshot *snapshot)
{
    const struct heap *heap = vm_heap(vm);
    struct thread_slots slots = thread_object_slots(vm, object);
    struct object blocker = {0};
    uint64_t reference = 0;
    snapshot_watched(snapshot, slots.status, &thread->status, sizeof thread->status);
    thread->blocker_known =
        snapshot_watched(snapshot, slots.blocker, &reference, heap->reference_size) &&
        (heap->narrow_oops ? object_from_narrow(vm, (uint32_t)reference, &blocker)
                           : object_from_wide(vm, reference, &blocker));
    thread->blocker = blocker.address;
}

static void describe_java_thread(struct vm *vm, struct thread *thread,
                                 const struct snapshot *snapshot, struct arena *arena)
{
    struct object object;
    uint64_t owner_id;
    thread->vm_state = java_thread_state(vm, thread->java_thread, snapshot);
    /* Where monitors name their owners by id, the VM has that outside the heap too. */
    if (heap_closed(vm) && java_thread_field(vm, thread->java_thread, snapshot,
                                             vm->layout.thread_monitor_owner_id, &owner_id))
        thread->java_id = (int64_t)owner_id;
    if (!java_thread_object(vm, thread->java_thread, snapshot, &object))
        return;
    thread->name = thread_object_name(vm, object, arena);
    if (field_integer(vm, object, thread_class_field(vm, "tid"), &thread->java_id) &&
        thread_object_status(vm, object, &thread->status, &thread->daemon)) {
        if (snapshot)
            take_watched(vm, thread, object, snapshot);
        if (thread->vm_state == THREAD_IN_JAVA || thread->vm_state == THREAD_IN_NATIVE)
            thread->status = IS_RUNNABLE;
        thread->object = object.address;
        thread->state = java_state_of(thread->status);
    }
}

static bool kernel_name(struct target *target, pid_t tid, char *name, size_t size)
{
    return target->operations->thread_name &&
           target->operations->thread_name(target, tid, name, size);
}

static void name_other_thread(struct inspection *inspection, struct thread *thread,
                              const struct snapshot *snapshot, struct arena *arena)
{
    char name[64];
    char process_name[64];
    struct target *target = inspection->target;
    bool named = kernel_name(target, thread->tid, name, sizeof name);
    /* The kernel's name will do, unless it was cut or merely inherited. */
    bool is_whole = named && strlen(name) < KERNEL_NAME_LENGTH &&
                    (thread->tid == target->pid ||
                     !kernel_name(target, target->pid, process_name, sizeof process_name) ||
                     strcmp(name, process_name) != 0);
    if (!is_whole && inspection->vm && !thread->java_thread) {
        uint64_t record = vm_thread_find(inspection->vm, thread->nid, snapshot);
        thread->name = record ? vm_thread_name(inspection->vm, record) : NULL;
    }
    if (!thread->name && named)
        thread->name = arena_string(arena, name, strlen(name));
}

void thread_describe(struct inspection *inspection, struct thread *thread,
                     const struct snapshot *snapshot, struct arena *arena)
{
    struct heap_guard guard = heap_guard(thread->java_thread ? inspection->vm : NULL, NULL);
    while (heap_guard_next(&guard)) {
        thread->name = NULL;
        thread->state = STATE_UNKNOWN;
        thread->vm_state = THREAD_STATE_UNKNOWN;
        thread->object = 0;
        thread->java_id = 0;
        thread->status = 0;
        thread->blocker_known = false;
        if (thread->java_thread)
            describe_java_thread(inspection->vm, thread, snapshot, arena);
    }
    thread->heap_unknown = guard.unknown;
    if (!thread->name)
        name_other_thread(inspection, thread, snapshot, arena);
}
