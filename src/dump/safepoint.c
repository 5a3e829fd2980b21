#include "dump/safepoint.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "dump/capture.h"
#include "hotspot/threads/java_threads.h"
#include "native/symbols/describe.h"
#include "stack/capture.h"
#include "target/live/live.h"
#include "target/proc/procfs.h"

enum {
    WITNESS_LIMIT = 3
};

static bool is_resting(const struct thread *thread)
{
    return thread->vm_state == THREAD_BLOCKED || thread->vm_state == THREAD_IN_NATIVE;
}

/* The VM thread counts resting threads in at once, so a few of them tell of a safepoint. */
static uint64_t find_witness(const struct dump_builder *builder)
{
    int asked = 0;
    VEC_EACH(&builder->dump.threads, entry) {
        const struct thread *thread = &entry->thread;
        if (!thread->java_thread || !is_resting(thread))
            continue;
        if (thread_arrival(builder->inspection->vm, thread->java_thread) == ARRIVAL_COUNTED)
            return thread->java_thread;
        if (++asked == WITNESS_LIMIT)
            break;
    }
    return 0;
}

static bool is_awaited(struct vm *vm, uint64_t java_thread)
{
    enum arrival arrival = thread_arrival(vm, java_thread);
    return arrival == ARRIVAL_AWAITED || arrival == ARRIVAL_PROMISED;
}

static bool is_late(struct vm *vm, uint64_t java_thread, enum safepoint_phase phase)
{
    enum vm_state state = java_thread_state(vm, java_thread, NULL);
    if (!is_awaited(vm, java_thread))
        return false;
    if (phase == SAFEPOINT_HANDSHAKE)
        return state == THREAD_IN_JAVA && thread_poll_is_armed(vm, java_thread);
    return state > THREAD_IN_NATIVE && state != THREAD_BLOCKED;
}

static void find_late_threads(const struct dump_builder *builder, struct safepoint *stall)
{
    for (size_t i = 0; i < builder->dump.threads.count; i++) {
        const struct dump_thread *thread = thread_at(builder, i);
        bool is_suspect =
            stall->phase != SAFEPOINT_HANDSHAKE || thread->thread.vm_state == THREAD_IN_JAVA;
        if (thread->thread.java_thread && !is_carrier(thread) && is_suspect &&
            is_late(builder->inspection->vm, thread->thread.java_thread, stall->phase))
            VEC_PUSH(&stall->late, i);
    }
}

/* Drops the threads that have arrived. False once the stall is over. */
static bool goes_on(struct dump_builder *builder, struct safepoint *stall)
{
    struct vm *vm = builder->inspection->vm;
    size_t kept = 0;
    target_forget_pages(vm->target);
    VEC_EACH(&stall->late, index)
        if (is_late(vm, thread_at(builder, *index)->thread.java_thread, stall->phase))
            stall->late.items[kept++] = *index;
    stall->late.count = kept;
    if (stall->phase == SAFEPOINT_HANDSHAKE)
        return kept > 0;
    builder->safepoint.details = safepoint_details(vm);
    /* Older JVMs advance the counter only once all threads have arrived. */
    return thread_arrival(vm, builder->safepoint.witness) == ARRIVAL_COUNTED &&
           builder->safepoint.details.counter - builder->safepoint.first_counter <= 1;
}

bool target_can_move(const struct dump_builder *builder)
{
    struct target *target = builder->inspection->target;
    if (!target->live || live_is_frozen(target))
        return false;
    /* The first thread may have ended, so the last one is asked. */
    pid_t tid = target->pid;
    VEC_EACH(&builder->dump.threads, thread)
        if (thread->thread.tid && !thread->exited && is_resting(&thread->thread))
            tid = thread->thread.tid;
    AUTO_CLOSE int proc = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct procfs_stat stat;
    return !procfs_read_stat(proc, tid, &stat) || (stat.state != 'T' && stat.state != 't');
}

static bool all_have_arrived(const struct dump_builder *builder)
{
    if (builder->safepoint.details.known)
        return !builder->safepoint.details.is_gathering;
    VEC_EACH(&builder->dump.threads, thread)
        if (thread->thread.java_thread &&
            is_awaited(builder->inspection->vm, thread->thread.java_thread))
            return false;
    return true;
}

/* Reporting back takes a lock that the VM thread holds until the other threads have arrived. */
static void drop_threads_that_cannot_report(const struct dump_builder *builder,
                                            struct safepoint *stall)
{
    size_t kept = 0;
    VEC_EACH(&stall->late, index)
        if (thread_arrival(builder->inspection->vm,
                           thread_at(builder, *index)->thread.java_thread) != ARRIVAL_PROMISED)
            stall->late.items[kept++] = *index;
    if (kept > 0)
        stall->late.count = kept;
}

static size_t find_vm_thread(const struct dump_builder *builder)
{
    for (size_t i = 0; i < builder->dump.threads.count; i++) {
        const struct thread *thread = &thread_at(builder, i)->thread;
        if (builder->safepoint.details.known
                ? thread->nid == builder->safepoint.details.vm_thread_nid
                : !thread->java_thread && thread->name && strcmp(thread->name, "VM Thread") == 0)
            return i;
    }
    return NO_THREAD;
}

static const char *operation_by_vtable(struct inspection *inspection, uint64_t operation)
{
    static const char prefix[] = "vtable for VM_";
    struct peek peek = vm_peek(inspection->vm);
    uint64_t vtable = peek_word(&peek, operation);
    if (peek.failed || modules_at(inspection->modules, vtable) != inspection->libjvm)
        return NULL;
    struct native_description description;
    native_describe(inspection->libjvm, vtable, false, &description);
    const char *name = description.functions[description.count - 1].name;
    return name && strncmp(name, prefix, strlen(prefix)) == 0 ? name + strlen(prefix) : NULL;
}

static const char *name_operation(struct dump_builder *builder, size_t vm_thread)
{
    struct inspection *inspection = builder->inspection;
    const char *name = NULL;
    if (builder->safepoint.details.known && !builder->safepoint.details.operation)
        return NULL;
    if (vm_thread != NO_THREAD) {
        struct snapshot snapshot = {0};
        struct capture_request request = {.tid = thread_at(builder, vm_thread)->thread.tid,
                                          .may_stop = builder->options.may_stop};
        capture_threads(inspection, &request, &snapshot, 1);
        name = snapshot.stack_size ? operation_on_stack(inspection->vm, &snapshot) : NULL;
        snapshot_free(&snapshot);
    }
    return name ? name : operation_by_vtable(inspection, builder->safepoint.details.operation);
}

/* Gives the thread itself, or the virtual one that it turns out to carry. */
static size_t show(struct dump_builder *builder, size_t index)
{
    if (!thread_at(builder, index)->captured)
        dump_capture(builder, &index, 1);
    index = dump_topmost(&builder->dump, index);
    thread_at(builder, index)->selected = true;
    return index;
}

/* An operation lives on the stack of the thread that waits for it. */
static size_t find_requester(struct dump_builder *builder, bool may_be_outdated)
{
    uint64_t operation = builder->safepoint.details.operation;
    for (size_t i = 0; operation && i < builder->dump.threads.count; i++) {
        const struct dump_thread *thread = thread_at(builder, i);
        if (operation < thread->thread.stack_low || operation >= thread->thread.stack_high ||
            is_carrier(thread))
            continue;
        if (may_be_outdated)
            dump_capture(builder, &i, 1);
        return show(builder, i);
    }
    return NO_THREAD;
}

/* The first capture of those that the VM thread waits for may be older than its wait. */
static void refresh_owners(struct dump_builder *builder, size_t at)
{
    enum {
        LONGEST_CHAIN = 8
    };
    for (int i = 0; i < LONGEST_CHAIN && thread_at(builder, at)->locks.wait; i++) {
        at = thread_at(builder, at)->locks.wait->owner;
        if (at == NO_THREAD)
            break;
        dump_capture(builder, &at, 1);
        link_waits(builder);
    }
}

static void complete(struct dump_builder *builder, struct safepoint *stall)
{
    drop_threads_that_cannot_report(builder, stall);
    /* Polls are armed a moment before the first thread is counted. */
    if (!builder->safepoint.witness && find_witness(builder))
        stall->phase = SAFEPOINT_GATHERING;
    if (builder->safepoint.witness && all_have_arrived(builder)) {
        stall->phase = SAFEPOINT_INSIDE;
        stall->late.count = 0;
    }
    stall->vm_thread = find_vm_thread(builder);
    stall->operation = name_operation(builder, stall->vm_thread);
    stall->is_cleanup = builder->safepoint.details.known && !builder->safepoint.details.operation;
    /* In one instant, a poll that is armed for no operation says nothing. */
    if (stall->phase == SAFEPOINT_HANDSHAKE && !stall->lasted && !stall->operation) {
        stall->phase = SAFEPOINT_NONE;
        return;
    }
    VEC_EACH(&stall->late, index)
        *index = show(builder, *index);
    if (stall->phase == SAFEPOINT_INSIDE && stall->vm_thread != NO_THREAD) {
        if (stall->lasted)
            dump_capture(builder, &stall->vm_thread, 1);
        show(builder, stall->vm_thread);
    }
    stall->requester = find_requester(builder, stall->lasted);
    link_waits(builder);
    if (stall->phase == SAFEPOINT_INSIDE && stall->vm_thread != NO_THREAD && stall->lasted)
        refresh_owners(builder, stall->vm_thread);
}

void read_safepoint(struct dump_builder *builder)
{
    struct safepoint *stall = &builder->dump.safepoint;
    if (!builder->inspection->vm)
        return;
    target_forget_pages(builder->inspection->target);
    builder->safepoint.witness = find_witness(builder);
    stall->phase = builder->safepoint.witness ? SAFEPOINT_GATHERING : SAFEPOINT_HANDSHAKE;
    find_late_threads(builder, stall);
    if (!builder->safepoint.witness && !stall->late.count) {
        stall->phase = SAFEPOINT_NONE;
        return;
    }
    builder->safepoint.details = safepoint_details(builder->inspection->vm);
    builder->safepoint.first_counter = builder->safepoint.details.counter;
    builder->safepoint.first_seen_ns = monotonic_ns();
    stall->may_pass = target_can_move(builder);
    if (!stall->may_pass)
        complete(builder, stall);
}

void follow_safepoint(struct dump_builder *builder)
{
    struct safepoint *stall = &builder->dump.safepoint;
    bool lasts = goes_on(builder, stall);
    if (lasts && monotonic_ns() - builder->safepoint.first_seen_ns < STALL_MS * NS_PER_MS)
        return;
    /* The first capture may be older than the stall. */
    if (lasts)
        dump_capture(builder, stall->late.items, stall->late.count);
    stall->may_pass = false;
    stall->lasted = target_can_move(builder);
    if (lasts && goes_on(builder, stall))
        complete(builder, stall);
    else
        stall->phase = SAFEPOINT_NONE;
}
