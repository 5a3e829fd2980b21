/* Captures of small forked processes, where thousands of rounds cost little. */
#include "../unit.h"

#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "target/live/live.h"
#include "target/live/poll.h"
#include "target/proc/procfs.h"

#define WAIT_UNTIL(condition)                                                                      \
    for (uint64_t give_up = monotonic_ns() + 60 * NS_PER_SECOND; !(condition); usleep(200))        \
    assert_true(monotonic_ns() < give_up)

#define UNCHECKED __attribute__((no_sanitize("address"), noinline))

enum {
    PATTERN_WORDS = 2048,
    PAGE = 4096,
};

/* Shared with the subject, which as a fork also has everything else at the same addresses. */
static struct {
    atomic_int tid;
    atomic_uintptr_t pattern, inner;
    atomic_ulong sent, received;
    atomic_bool go, exec;
} * shared;

static cpu_set_t allowed_cpus;
static pid_t subject;
static struct target *target;
static struct snapshot snapshot;
static uint8_t thread_stack[1 << 20] __attribute__((aligned(PAGE)));

static void announce(void)
{
    shared->tid = (pid_t)syscall(SYS_gettid);
}

static pid_t fork_child(void)
{
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        prctl(PR_SET_PTRACER, parent);
    }
    return child;
}

static void open_subject(void)
{
    struct error error = {0};
    target = live_open(subject, &error);
    assert_string_equal(error.message, "");
}

/* The races here need the two sides to run at once, where there are two CPUs. */
static void keep_apart(void)
{
    sched_getaffinity(0, sizeof allowed_cpus, &allowed_cpus);
    size_t first = 0;
    while (!CPU_ISSET(first, &allowed_cpus))
        first++;
    cpu_set_t ours = allowed_cpus;
    cpu_set_t theirs = {0};
    CPU_CLR(first, &ours);
    CPU_SET(first, &theirs);
    sched_setaffinity(shared->tid, sizeof theirs, &theirs);
    sched_setaffinity(0, sizeof ours, &ours);
}

static void start(void *(*body)(void *))
{
    shared = mmap(NULL, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    subject = fork_child();
    if (subject == 0) {
        pthread_attr_t attributes;
        pthread_t thread;
        pthread_attr_init(&attributes);
        pthread_attr_setstack(&attributes, thread_stack, sizeof thread_stack);
        pthread_create(&thread, &attributes, body, NULL);
        for (;;)
            pause();
    }
    WAIT_UNTIL(shared->tid);
    keep_apart();
    open_subject();
}

static int finish(void **state)
{
    (void)state;
    target_close(target);
    target = NULL;
    snapshot_free(&snapshot);
    if (subject && kill(subject, SIGKILL) == 0)
        waitpid(subject, NULL, 0);
    subject = 0;
    sched_setaffinity(0, sizeof allowed_cpus, &allowed_cpus);
    return munmap(shared, PAGE);
}

static enum capture_method capture_with(bool may_stop)
{
    struct capture_request request = {
        .tid = shared->tid,
        .may_stop = may_stop,
        .stack_low = (uintptr_t)thread_stack,
        .stack_high = (uintptr_t)thread_stack + sizeof thread_stack,
        .record_address = (uintptr_t)shared,
        .record_size = sizeof *shared,
    };
    target->operations->capture(target, &request, &snapshot, 1);
    return snapshot.method;
}

static enum capture_method capture(void)
{
    return capture_with(true);
}

static char state_of(pid_t tid)
{
    AUTO_CLOSE int process = procfs_open_process(subject);
    char path[48];
    char line[512];
    struct procfs_stat stat;
    snprintf(path, sizeof path, "task/%d/stat", tid);
    return procfs_read(process, path, line, sizeof line) && procfs_parse_stat(line, &stat)
               ? stat.state
               : 'X';
}

static UNCHECKED void *rewrite_and_nap(void *unused)
{
    volatile uint64_t pattern[PATTERN_WORDS];
    shared->pattern = (uintptr_t)pattern;
    prctl(PR_SET_TIMERSLACK, 1);
    for (uint64_t round = 1;; round++) {
        for (size_t i = PATTERN_WORDS; i-- > 0;)
            pattern[i] = round;
        announce();
        syscall(SYS_nanosleep, &(struct timespec){0, (long)(round % 64) * 1000}, NULL);
    }
    return unused;
}

static void a_resting_copy_is_never_torn(void **state)
{
    (void)state;
    start(rewrite_and_nap);
    for (int accepted = 0; accepted < 3000;) {
        if (capture_with(false) != CAPTURE_RESTING)
            continue;
        accepted++;
        const uint8_t *words =
            snapshot_bytes(&snapshot, shared->pattern, sizeof(uint64_t[PATTERN_WORDS]));
        assert_non_null(words);
        assert_memory_equal(words, words + 8, sizeof(uint64_t[PATTERN_WORDS - 1]));
    }
}

static void count_signal(int signal)
{
    (void)signal;
    shared->received++;
}

static void *signal_self(void *unused)
{
    signal(SIGRTMIN, count_signal);
    for (announce(); !shared->go; shared->sent++)
        syscall(SYS_tgkill, getpid(), shared->tid, SIGRTMIN);
    for (;;)
        pause();
    return unused;
}

static void check_all_signals_arrived(void)
{
    shared->go = true;
    WAIT_UNTIL(state_of(shared->tid) == 'S');
    assert_true(shared->sent > 0);
    assert_int_equal(shared->received, shared->sent);
}

static void stops_lose_no_signal(void **state)
{
    (void)state;
    start(signal_self);
    for (int round = 0; round < 500; round++)
        assert_int_not_equal(capture(), CAPTURE_FAILED);
    check_all_signals_arrived();
}

/* Unlike a dump, this spends much of its time holding the thread. A timer's signal needs no CPU. */
static void hold_until_signal(bool freezing, int signal, uint64_t delay_ns)
{
    setpgid(0, 0); /* the kernel would not suspend a member of an orphaned group */
    capture();
    timer_t timer;
    timer_create(CLOCK_MONOTONIC,
                 &(struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = signal}, &timer);
    timer_settime(timer, 0, &(struct itimerspec){.it_value = timespec_from_ns(delay_ns)}, NULL);
    for (struct error error;;) {
        if (freezing)
            live_freeze(target, &error);
        capture();
        live_thaw(target);
    }
}

static void a_kill_or_a_suspension_leaves_nothing_held(void **state)
{
    (void)state;
    start(signal_self);
    uint64_t seed = 1;
    for (int round = 0; round < 160; round++) {
        uint64_t delay_ns = 1 + unit_random(&seed) % NS_PER_MS;
        pid_t holder = fork_child();
        if (holder == 0)
            hold_until_signal(round % 2, round % 4 < 2 ? SIGTSTP : SIGKILL, delay_ns);
        int status;
        assert_int_equal(waitpid(holder, &status, WUNTRACED), holder);
        char seen = state_of(shared->tid);
        if (WIFSTOPPED(status) && kill(holder, SIGKILL) == 0)
            waitpid(holder, NULL, 0);
        assert_int_not_equal(seen, 't');
    }
    check_all_signals_arrived();
}

static void a_stopped_process_gives_all_registers_and_stays_stopped(void **state)
{
    (void)state;
    start(signal_self);
    kill(subject, SIGSTOP);
    assert_int_equal(waitpid(subject, NULL, WUNTRACED), subject);
    unsigned long sent = shared->sent;
    assert_int_not_equal(capture(), CAPTURE_FAILED);
    struct error error;
    assert_true(live_freeze(target, &error));
    assert_int_equal(capture(), CAPTURE_STOPPED);
    assert_true(register_known(&snapshot.registers, target->cpu->fp));
    live_thaw(target);
    WAIT_UNTIL(state_of(shared->tid) == 'T');
    assert_int_equal(shared->sent, sent);
}

static UNCHECKED void *spin_deep(void *unused)
{
    volatile uint64_t pattern[64 * 1024];
    pattern[COUNT_OF(pattern) - 1] = 42;
    shared->pattern = (uintptr_t)&pattern[COUNT_OF(pattern) - 1];
    for (announce(); !shared->go;)
        continue;
    return unused;
}

static void a_running_thread_is_copied_whole_or_not_at_all(void **state)
{
    (void)state;
    start(spin_deep);
    uint64_t word = 0;
    assert_int_equal(capture(), CAPTURE_STOPPED);
    assert_true(snapshot_word(&snapshot, shared->pattern, &word));
    assert_int_equal(word, 42);
    assert_true(snapshot.pause_ns > 0);

    assert_int_equal(capture_with(false), CAPTURE_FAILED);
    assert_int_equal(snapshot.stack_size, 0);
    assert_int_equal(snapshot.record_size, sizeof *shared);
    assert_int_equal(load_u32(snapshot.record), shared->tid);
    assert_true(snapshot.cpu_known && !snapshot.exited);

    shared->go = true;
    WAIT_UNTIL(capture_with(false) == CAPTURE_FAILED && snapshot.exited);
}

static UNCHECKED void rest_in_handler(int signal)
{
    volatile uint64_t mark = (uint64_t)signal;
    shared->inner = (uintptr_t)&mark;
    announce();
    for (;;)
        pause();
}

static UNCHECKED void *enter_signal_stack(void *unused)
{
    static uint8_t other[64 << 10];
    volatile uint64_t mark = 42;
    shared->pattern = (uintptr_t)&mark;
    mprotect(thread_stack, (size_t)3 * PAGE, PROT_NONE);
    sigaltstack(&(stack_t){.ss_sp = other, .ss_size = sizeof other}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = rest_in_handler, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGUSR1);
    return unused;
}

static void a_signal_stack_comes_with_the_home_stack(void **state)
{
    (void)state;
    start(enter_signal_stack);
    WAIT_UNTIL(capture() == CAPTURE_RESTING);
    uint64_t word = 0;
    assert_true(snapshot_word(&snapshot, shared->inner, &word));
    assert_int_equal(word, SIGUSR1);
    assert_true(snapshot_word(&snapshot, shared->pattern, &word));
    assert_int_equal(word, 42);
    assert_int_equal(snapshot.home_stack_address, (uintptr_t)thread_stack + (size_t)3 * PAGE);
}

static void *rest_between_signals(void *unused)
{
    signal(SIGUSR1, count_signal);
    for (announce(); !shared->go;)
        pause();
    return unused;
}

static struct thread_activity poll_subject(void)
{
    struct thread_activity activity;
    assert_true(live_poll_thread(target, shared->tid, &activity));
    return activity;
}

static void a_watch_sees_each_run_and_the_end(void **state)
{
    (void)state;
    start(rest_between_signals);
    assert_true(poll_subject().ran);
    WAIT_UNTIL(!poll_subject().ran);
    struct thread_activity before = poll_subject();
    assert_int_equal(capture(), CAPTURE_RESTING);
    assert_int_equal(snapshot.run_count, before.run_count);
    assert_false(poll_subject().ran);

    syscall(SYS_tgkill, subject, shared->tid, SIGUSR1);
    WAIT_UNTIL(shared->received && state_of(shared->tid) == 'S');
    struct thread_activity after = poll_subject();
    assert_true(after.ran && after.run_count > before.run_count);

    shared->go = true;
    syscall(SYS_tgkill, subject, shared->tid, SIGUSR1);
    WAIT_UNTIL(!live_poll_thread(target, shared->tid, &after));
}

static void reads_stop_at_unreadable_memory(void **state)
{
    (void)state;
    uint8_t *pages =
        mmap(NULL, (size_t)3 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memset(pages, 7, PAGE);
    mprotect(pages + PAGE, PAGE, PROT_NONE);
    start(rest_between_signals);
    uint64_t address = (uintptr_t)pages;
    uint8_t bytes[5][16] = {0};
    assert_int_equal(target->operations->read(target, address + PAGE - 5, bytes[0], 16), 5);
    struct read_request reads[] = {
        {address, bytes[0], 16, false},           {0, bytes[1], 16, true},
        {address + PAGE - 8, bytes[2], 16, true}, {UINT64_MAX - 3, bytes[3], 16, true},
        {address + 16, bytes[4], 16, false},
    };
    target_read_many(target, reads, COUNT_OF(reads));
    for (size_t i = 0; i < COUNT_OF(reads); i++)
        assert_int_equal(reads[i].done, i == 0 || i == 4);
    assert_int_equal(bytes[4][15], 7);
    munmap(pages, (size_t)3 * PAGE);
}

static void *spin_then_leave(void *unused)
{
    for (announce(); !shared->go;)
        continue;
    if (shared->exec)
        execl("/bin/sh", "sh", "-c", "exit 7", NULL);
    _exit(7);
    return unused;
}

static void an_exit_or_exec_at_any_moment_reaches_the_parent(void **state)
{
    uint64_t seed = 2;
    for (int round = 0; round < 40; round++) {
        if (round)
            finish(state);
        start(spin_then_leave);
        shared->exec = round % 2;
        struct error error;
        for (uint64_t turn = unit_random(&seed) % 3; live_is_alive(target); turn--) {
            shared->go |= !turn;
            if (round % 4 < 2)
                live_freeze(target, &error);
            capture();
            live_thaw(target);
        }
        assert_int_equal(capture(), CAPTURE_FAILED);
        assert_true(snapshot.exited);
        int status;
        assert_int_equal(waitpid(subject, &status, 0), subject);
        subject = 0;
        assert_int_equal(status, 7 << 8);
    }
}

#define ON_SUBJECT(test) cmocka_unit_test_teardown(test, finish)

UNIT_GROUP(live, ON_SUBJECT(a_resting_copy_is_never_torn), ON_SUBJECT(stops_lose_no_signal),
           ON_SUBJECT(a_kill_or_a_suspension_leaves_nothing_held),
           ON_SUBJECT(a_stopped_process_gives_all_registers_and_stays_stopped),
           ON_SUBJECT(a_running_thread_is_copied_whole_or_not_at_all),
           ON_SUBJECT(a_signal_stack_comes_with_the_home_stack),
           ON_SUBJECT(a_watch_sees_each_run_and_the_end),
           ON_SUBJECT(reads_stop_at_unreadable_memory),
           ON_SUBJECT(an_exit_or_exec_at_any_moment_reaches_the_parent))
