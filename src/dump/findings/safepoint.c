#include "dump/findings/safepoint.h"

#include <fcntl.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "dump/findings/safepoint_words.h"
#include "dump/lock_owners.h"
#include "hotspot/threads/java_threads.h"
#include "target/live/live.h"
#include "target/proc/procfs.h"

enum {
    WITNESS_LIMIT = 3,
    FIRST_PAUSE_US = 200,
    LONGEST_PAUSE_US = 8000,
};

static bool is_resting(const struct thread *thread)
{
    return thread->vm_state == THREAD_BLOCKED || thread->vm_state == THREAD_IN_NATIVE;
}

/* The VM thread counts resting threads in at once, so a few of them tell of a safepoint. */
static uint64_t find_witness(const struct dump *dump)
{
    int asked = 0;
    VEC_EACH(&dump->threads, entry) {
        const struct thread *thread = &entry->thread;
        if (!thread->java_thread || !is_resting(thread))
            continue;
        if (thread_arrival(dump->inspection->vm, thread->java_thread) == ARRIVAL_COUNTED)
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

static bool is_late(struct vm *vm, uint64_t java_thread, enum stall_kind kind)
{
    enum vm_state state = java_thread_state(vm, java_thread, NULL);
    if (!is_awaited(vm, java_thread))
        return false;
    if (kind == STALL_HANDSHAKE)
        return state == THREAD_IN_JAVA && thread_poll_is_armed(vm, java_thread);
    return state > THREAD_IN_NATIVE && state != THREAD_BLOCKED;
}

static void find_late_threads(const struct dump *dump, struct stall *stall)
{
    for (size_t i = 0; i < dump->threads.count; i++) {
        const struct dump_thread *thread = &dump->threads.items[i];
        bool is_suspect =
            stall->kind != STALL_HANDSHAKE || thread->thread.vm_state == THREAD_IN_JAVA;
        if (thread->thread.java_thread && !is_carrier(thread) && is_suspect &&
            is_late(dump->inspection->vm, thread->thread.java_thread, stall->kind))
            VEC_PUSH(&stall->late, i);
    }
}

/* Drops the threads that have arrived. False once the stall is over. */
static bool goes_on(const struct dump *dump, struct stall *stall, uint64_t witness)
{
    struct vm *vm = dump->inspection->vm;
    size_t kept = 0;
    target_forget_pages(vm->target);
    VEC_EACH(&stall->late, index)
        if (is_late(vm, dump->threads.items[*index].thread.java_thread, stall->kind))
            stall->late.items[kept++] = *index;
    stall->late.count = kept;
    if (stall->kind == STALL_HANDSHAKE)
        return kept > 0;
    stall->details = safepoint_details(vm);
    /* Older JVMs advance the counter only once all threads have arrived. */
    return thread_arrival(vm, witness) == ARRIVAL_COUNTED &&
           stall->details.counter - stall->first_counter <= 1;
}

static bool lasts(const struct dump *dump, struct stall *stall, uint64_t witness)
{
    uint64_t deadline = monotonic_ns() + STALL_MS * NS_PER_MS;
    for (uint64_t pause_us = FIRST_PAUSE_US; monotonic_ns() < deadline;) {
        struct timespec pause = timespec_from_ns(pause_us * NS_PER_US);
        nanosleep(&pause, NULL);
        pause_us += pause_us < LONGEST_PAUSE_US ? pause_us / 2 : 0;
        if (!goes_on(dump, stall, witness))
            return false;
    }
    return true;
}

static bool can_move(const struct dump *dump)
{
    struct target *target = dump->inspection->target;
    if (!target->live || live_is_frozen(target))
        return false;
    /* The first thread may have ended, so the last one is asked. */
    pid_t tid = target->pid;
    VEC_EACH(&dump->threads, thread)
        if (thread->thread.tid && !thread->exited && is_resting(&thread->thread))
            tid = thread->thread.tid;
    AUTO_CLOSE int proc = open("/proc", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    struct procfs_stat stat;
    return !procfs_read_stat(proc, tid, &stat) || (stat.state != 'T' && stat.state != 't');
}

static bool all_have_arrived(const struct dump *dump, const struct stall *stall)
{
    if (stall->details.known)
        return !stall->details.is_gathering;
    VEC_EACH(&dump->threads, thread)
        if (thread->thread.java_thread &&
            is_awaited(dump->inspection->vm, thread->thread.java_thread))
            return false;
    return true;
}

/* Reporting back takes a lock that the VM thread holds until the other threads have arrived. */
static void drop_threads_that_cannot_report(const struct dump *dump, struct stall *stall)
{
    size_t kept = 0;
    VEC_EACH(&stall->late, index)
        if (thread_arrival(dump->inspection->vm, dump->threads.items[*index].thread.java_thread) !=
            ARRIVAL_PROMISED)
            stall->late.items[kept++] = *index;
    if (kept > 0)
        stall->late.count = kept;
}

static bool examine(struct dump *dump, struct stall *stall)
{
    target_forget_pages(dump->inspection->target);
    uint64_t witness = find_witness(dump);
    stall->kind = witness ? STALL_GATHERING : STALL_HANDSHAKE;
    find_late_threads(dump, stall);
    if (!witness && !stall->late.count)
        return false;
    stall->details = safepoint_details(dump->inspection->vm);
    stall->first_counter = stall->details.counter;
    stall->watched = can_move(dump);
    if (stall->watched) {
        if (!lasts(dump, stall, witness))
            return false;
        /* The first capture may be older than the stall. */
        dump_capture(dump, stall->late.items, stall->late.count);
        if (!goes_on(dump, stall, witness))
            return false;
        stall->watched = can_move(dump);
    }
    drop_threads_that_cannot_report(dump, stall);
    /* Polls are armed a moment before the first thread is counted. */
    if (!witness && find_witness(dump))
        stall->kind = STALL_GATHERING;
    if (witness && all_have_arrived(dump, stall)) {
        stall->kind = STALL_INSIDE;
        stall->late.count = 0;
    }
    return true;
}

void find_safepoint(struct dump *dump)
{
    struct stall stall = {0};
    if (dump->inspection->vm && examine(dump, &stall)) {
        add_safepoint_finding(dump, &stall);
        resolve_owners(dump);
    }
    VEC_FREE(&stall.late);
}
