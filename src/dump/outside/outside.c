#include "dump/outside/outside.h"

#include "dump/outside/futexes.h"
#include "dump/outside/java_io.h"
#include "dump/outside/processes.h"

enum {
    FEW_THREADS = 100
};

static bool read_process_wait(const struct java_stack *stack, struct call_wait *found)
{
    const struct wait *wait = stack->thread->locks.wait;
    found->wait.kind = WAIT_PROCESS;
    found->wait.has_no_timeout = !wait->timed;
    return (found->child = awaited_child(stack)) != 0;
}

/* A core has no descriptors, and a Unix socket in another namespace has no entry. */
static bool complete_from_java(const struct java_stack *stack, bool known, struct call_wait *found)
{
    struct outside_wait *wait = &found->wait;
    enum io_action action = socket_action(stack->thread);
    if (action == IO_OTHER || (known && wait->kind != WAIT_SOCKET))
        return known;
    struct outside_wait told = {.action = action};
    wait->kind = WAIT_SOCKET;
    wait->action = action;
    found->listening |= action == IO_ACCEPT;
    /* The JDK times its calls by poll, and never by an option of the socket. */
    wait->has_no_timeout = !found->timed;
    if (!wait->peer && (!wait->local || action != IO_ACCEPT) && read_socket_object(stack, &told)) {
        wait->peer = told.peer;
        wait->local = wait->local ? wait->local : told.local;
    }
    return true;
}

static bool read_polled(const struct java_stack *stack, const struct caller *caller,
                        struct call_wait *found)
{
    int descriptor = polled_descriptor(stack);
    if (descriptor < 0)
        return false;
    found->wait.action = socket_action(stack->thread);
    found->timed = stack->thread->thread.status & STATUS_TIMED;
    return found->wait.action != IO_OTHER &&
           complete_from_java(stack, read_descriptor(caller, descriptor, found), found);
}

static bool read_kernel_wait(const struct java_stack *stack, const struct caller *caller,
                             struct call_wait *found)
{
    struct system_call call;
    if (!stack->snapshot || !target_blocked_call(caller->memory, stack->snapshot, &call))
        return false;
    enum call_kind kind = cpu_call_kind(caller->memory->cpu, call.number);
    if (kind == CALL_FUTEX)
        return read_futex(stack->builder, stack->thread, &call, found);
    bool known = read_call(caller, &call, found);
    found->listening |= known && is_process_reaper(stack->thread);
    if (!stack->builder->inspection->vm || found->wait.action == IO_OTHER ||
        found->wait.action == IO_SELECT)
        return known;
    return complete_from_java(stack, known, found);
}

void read_outside_wait(struct dump_builder *builder, size_t index, const struct snapshot *snapshot)
{
    struct dump_thread *thread = thread_at(builder, dump_topmost(&builder->dump, index));
    struct wait *wait = thread->locks.wait;
    thread->idle_known = thread_at(builder, index)->idle_known = false;
    if (!thread->frame_count || (wait && !needs_its_lock_back(wait)))
        return;
    struct surroundings *around = surroundings_of(builder);
    struct java_stack stack = {builder, thread, snapshot};
    struct caller caller = {around, around->target->pid, thread_at(builder, index)->thread.tid,
                            around->directory, around->target};
    /* Its path is too long to be cleared for every thread. */
    struct call_wait found;
    memset(&found, 0, offsetof(struct call_wait, file.path));
    found.wait.descriptor = -1;
    bool is_parked = thread->thread.is_virtual && thread->thread.status & STATUS_PARKED;
    if (!(wait        ? read_process_wait(&stack, &found)
          : is_parked ? read_polled(&stack, &caller, &found)
                      : read_kernel_wait(&stack, &caller, &found)))
        return;
    find_far_end(&caller, &found);
    if (!wait) {
        wait = thread->locks.wait = ARENA_NEW(around->arena, struct wait);
        *wait = (struct wait){.kind = found.wait.kind,
                              .timed = found.timed,
                              .listening = found.listening,
                              .owner = NO_THREAD};
    }
    wait->outside = arena_copy(around->arena, &found.wait, sizeof found.wait);
}

void resolve_native_owners(struct dump_builder *builder)
{
    VEC_EACH(&builder->dump.threads, thread) {
        struct wait *wait = thread->locks.wait;
        if (!wait || !wait->outside || !wait->outside->owner_nid)
            continue;
        size_t index = thread_with_nid(builder, wait->outside->owner_nid);
        wait->owner_absent = index == NO_THREAD;
        if (wait->owner_absent)
            continue;
        wait->owner = dump_topmost(&builder->dump, index);
        const struct thread *owner = &thread_at(builder, wait->owner)->thread;
        wait->owner_name = owner->name;
        wait->owner_id = owner->object ? owner->java_id : 0;
    }
}

/* A thread that has run since its capture may be in another wait now. */
static void read_idle_time(struct dump_builder *builder, struct dump_thread *thread)
{
    struct surroundings *around = surroundings_of(builder);
    struct dump_thread *partner = dump_partner(&builder->dump, thread);
    struct dump_thread *kernel = thread->thread.is_virtual ? partner : thread;
    struct procfs_stat stat;
    struct idle_time time;
    if (!kernel || kernel->idle_known || !kernel->captured || !kernel->cpu_known ||
        !procfs_read_stat(around->tasks, kernel->thread.tid, &stat) || stat.state == 't' ||
        !idle_time_read(&around->clock, around->tasks, kernel->thread.tid, &stat, &time) ||
        time.cpu_ns != kernel->cpu_ns)
        return;
    thread->idle_known = true;
    thread->idle_ms = time.ms;
    if (partner) {
        partner->idle_known = true;
        partner->idle_ms = time.ms;
    }
}

void read_idle_times(struct dump_builder *builder)
{
    struct dump *dump = &builder->dump;
    if (!dump->target.live)
        return;
    size_t shown = 0, budget = FEW_THREADS;
    VEC_EACH(&dump->threads, thread)
        shown += thread->selected && thread->thread.tid;
    VEC_EACH(&dump->threads, thread) {
        const struct wait *wait = thread->locks.wait;
        if (builder->options.watch_ns || (thread->selected && shown <= FEW_THREADS) ||
            (wait && wait->outside && !wait->listening && budget && budget--))
            read_idle_time(builder, thread);
    }
    VEC_EACH(&dump->findings, finding)
        for (size_t i = 0; i < finding->thread_count; i++)
            read_idle_time(builder, thread_at(builder, finding->threads[i]));
}
