/*
 * single-step PID THREAD STEPS [REPEATS]: steps one thread of a test's JVM through STEPS
 * instructions, walks its stack at each, and prints the distinct stacks in the JSON of a profile.
 * Unlike jpns it disturbs the JVM, which should not be used afterwards.
 *
 * After REPEATS steps without a new stack, the thread runs freely for a moment. Steps never get
 * through aarch64's exclusive loads and stores, and slow ones never through the vDSO's clock.
 */
#include <elf.h>
#include <stdio.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/notice.h"
#include "base/writer.h"
#include "hotspot/vm.h"
#include "report/frame_json.h"
#include "stack/symboliser.h"
#include "stack/virtual.h"
#include "stack/walker.h"
#include "target/live/live.h"

enum {
    STEPS_PER_EPOCH = 64,
    FREE_RUN_US = 200,
};

struct stepper {
    struct inspection *inspection;
    struct thread thread;
    struct snapshot snapshot;
    struct stack stack;
    struct intern_pool stacks; /* each is its end, its pc, and its sites' numbers */
    VEC(const uint64_t *) distinct;
    VEC(size_t) counts;
    VEC(const struct site *) sites;
    VEC(uint64_t) key;
    long repeats, repeat_limit;
};

static bool find_thread(struct stepper *stepper, const char *name, struct error *error)
{
    thread_list threads = {0};
    struct arena names = {0};
    threads_list(stepper->inspection, &threads, error);
    VEC_EACH(&threads, thread) {
        thread_describe(stepper->inspection, thread, NULL, &names);
        if (thread_matches(thread, &(struct selector){name, AS_GLOB}, 1))
            stepper->thread = *thread;
    }
    arena_free(&names);
    VEC_FREE(&threads);
    return stepper->thread.tid || fail(error, ERROR_NOT_FOUND, "no thread is named %s", name);
}

/* Like a perf sample, this leaves out the VM's record of the thread, and so its anchor. */
static bool capture(struct stepper *stepper)
{
    struct target *target = stepper->inspection->target;
    struct snapshot *snapshot = &stepper->snapshot;
    uint8_t set[512];
    struct iovec vector = {set, target->cpu->register_set_size};
    if (ptrace(PTRACE_GETREGSET, stepper->thread.tid, NT_PRSTATUS, &vector) != 0)
        return false;
    target->cpu->decode_register_set(set, &snapshot->registers);
    snapshot->tid = stepper->thread.tid;
    snapshot->method = CAPTURE_STOPPED;
    snapshot->stack_address = snapshot->registers.value[target->cpu->sp];
    size_t size = stepper->thread.stack_high - snapshot->stack_address;
    if (!target_read(target, snapshot->stack_address, snapshot_resize_stack(snapshot, size), size))
        return false;
    struct capture_request request = thread_capture_request(stepper->inspection, &stepper->thread);
    memory_copy_clear(&snapshot->more);
    if (request.copy_more) {
        target_forget_pages(target);
        request.copy_more(&request, snapshot);
    }
    return true;
}

static void record(struct stepper *stepper)
{
    walk_stack(stepper->inspection, &stepper->thread, &stepper->snapshot, &stepper->stack);
    stack_leave_thaw_to_carrier(&stepper->stack);
    stepper->key.count = 0;
    VEC_PUSH(&stepper->key, stepper->stack.end);
    VEC_PUSH(&stepper->key, stepper->snapshot.registers.pc);
    VEC_EACH(&stepper->stack.frames, frame) {
        const struct site *site = symbolise(stepper->inspection, frame);
        if (site->number == stepper->sites.count)
            VEC_PUSH(&stepper->sites, site);
        VEC_PUSH(&stepper->key, site->number);
    }
    const uint64_t *stack =
        intern_bytes(&stepper->stacks, stepper->key.items, stepper->key.count * sizeof(uint64_t));
    if (intern_number(stack) == stepper->distinct.count) {
        VEC_PUSH(&stepper->distinct, stack);
        VEC_PUSH(&stepper->counts, 0);
    }
    stepper->repeats = stepper->counts.items[intern_number(stack)]++ ? stepper->repeats + 1 : 0;
}

static bool resume(struct stepper *stepper, long signal)
{
    pid_t tid = stepper->thread.tid;
    if (!stepper->repeat_limit || stepper->repeats < stepper->repeat_limit)
        return ptrace(PTRACE_SINGLESTEP, tid, 0, signal) == 0;
    stepper->repeats = 0;
    if (ptrace(PTRACE_CONT, tid, 0, signal) != 0)
        return false;
    usleep(FREE_RUN_US);
    return ptrace(PTRACE_INTERRUPT, tid, 0, 0) == 0;
}

static bool step_through(struct stepper *stepper, long steps, struct error *error)
{
    pid_t tid = stepper->thread.tid;
    if (ptrace(PTRACE_SEIZE, tid, 0, 0) != 0 || ptrace(PTRACE_INTERRUPT, tid, 0, 0) != 0)
        return fail_errno(error, "cannot trace thread %d", tid);
    for (long step = 0; step < steps; step++) {
        int status;
        if (waitpid(tid, &status, __WALL) != tid || !WIFSTOPPED(status) || !capture(stepper))
            return fail(error, ERROR_ENDED, "lost thread %d at step %ld", tid, step);
        if (step % STEPS_PER_EPOCH == 0)
            inspection_advance(stepper->inspection);
        record(stepper);
        /* Null checks and safepoint polls are signals, whose handlers are stepped through too. */
        long signal = WSTOPSIG(status) == SIGTRAP ? 0 : WSTOPSIG(status);
        if (step + 1 < steps && !resume(stepper, signal))
            return fail_errno(error, "cannot step thread %d", tid);
    }
    return ptrace(PTRACE_DETACH, tid, 0, 0) == 0 || fail_errno(error, "cannot release %d", tid);
}

static bool print_profile(const struct stepper *stepper)
{
    struct writer out = {.descriptor = fileno(stdout)};
    VEC(size_t) first_frames = {0};
    size_t frames = 0;
    text_add(&out.text, "{\"frames\":[");
    VEC_EACH(&stepper->sites, site) {
        VEC_PUSH(&first_frames, frames);
        for (size_t i = 0; i < (*site)->count; i++) {
            text_add(&out.text, frames++ ? ",\n{" : "{");
            json_add_location(&(struct json){.text = &out.text}, &(*site)->locations[i]);
            text_add_char(&out.text, '}');
        }
    }
    text_add(&out.text, "],\"stacks\":[");
    for (size_t i = 0; i < stepper->distinct.count; i++) {
        const uint64_t *stack = stepper->distinct.items[i];
        const char *separator = "";
        text_printf(&out.text, "%s{\"count\":%zu", i ? ",\n" : "", stepper->counts.items[i]);
        struct json json = {.text = &out.text, .needs_comma = true};
        json_boolean(&json, "complete", stack[0] == WALK_COMPLETE);
        json_string(&json, "incomplete_reason", walk_end_reason((enum walk_end)stack[0]));
        json_address(&json, "pc", stack[1]);
        text_add(&out.text, ",\"frames\":[");
        for (size_t j = 2; j < intern_size(stack) / sizeof *stack; j++)
            for (size_t k = 0; k < stepper->sites.items[stack[j]]->count; k++, separator = ",")
                text_printf(&out.text, "%s%zu", separator, first_frames.items[stack[j]] + k);
        text_add(&out.text, "]}");
    }
    text_add(&out.text, "]}\n");
    bool written = writer_flush(&out);
    writer_free(&out);
    VEC_FREE(&first_frames);
    return written;
}

int main(int argc, char **argv)
{
    static struct stepper stepper;
    struct error error = {ERROR_USAGE, "usage: single-step PID THREAD STEPS [REPEATS]"};
    struct native_options options = {.debuginfo = DEBUGINFO_NONE};
    stepper.repeat_limit = argc > 4 ? strtol(argv[4], NULL, 10) : 0;
    struct target *target = argc >= 4 ? live_open((pid_t)strtol(argv[1], NULL, 10), &error) : NULL;
    if (target && (stepper.inspection = inspection_open(target, &options, &error)) &&
        find_thread(&stepper, argv[2], &error) &&
        step_through(&stepper, strtol(argv[3], NULL, 10), &error))
        return !print_profile(&stepper);
    notice("%s", error.message);
    return 1;
}
