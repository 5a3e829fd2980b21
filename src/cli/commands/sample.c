/* jpns sample: of a pid, or of a command that it starts. */
#include <unistd.h>

#include "base/clock.h"
#include "base/notice.h"
#include "cli/commands/commands.h"
#include "cli/jvm/launch.h"
#include "cli/jvm/open.h"
#include "cli/sample/push_options.h"
#include "cli/sample/sample_output.h"
#include "cli/sample/sample_summary.h"
#include "target/live/live.h"

#define PROGRESS_INTERVAL_NS (250 * NS_PER_MS)
#define FLUSH_INTERVAL_NS NS_PER_SECOND
#define NEVER UINT64_MAX

enum {
    /* With only recordings to write, the stack table is emptied at about this size. */
    TABLE_BYTES_LIMIT = 16 << 20
};

struct run {
    const struct options *options;
    struct sampling sampling;
    struct signal_queue signals;
    struct sample_output output;
    struct pusher *pusher; /* or NULL */
    struct launch launch;  /* only with options->launch */
    unsigned jvm_count;    /* so far; a command may run several */
    bool follows_background;

    uint64_t end_ns, next_file_ns, next_flush_ns, next_progress_ns; /* each may be NEVER */
    uint64_t file_unix_ns;
    uint64_t own_cpu_reported_ns;
    bool advised, advised_on_inlining, failed;
};

static uint64_t earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static void start_clocks(struct run *run)
{
    const struct options *options = run->options;
    uint64_t now = monotonic_ns();
    run->file_unix_ns = run->sampling.profile.started_unix_ns;
    if (options->duration_ns)
        run->end_ns = now + options->duration_ns;
    if (run->output.recordings)
        run->next_flush_ns = now;
    if (options->loop_ns)
        run->next_file_ns = now + options->loop_ns;
    if (!options->launch && isatty(STDERR_FILENO)) /* a command has its own use for the terminal */
        run->next_progress_ns = now;
}

static bool attach(struct run *run, struct inspection *inspection, struct error *error)
{
    sampling_adopt(&run->sampling, inspection);
    if (!sampling_start(&run->sampling, run->options->mode, error))
        return false;
    sampling_report_fallback(&run->sampling);
    pusher_meet_jvm(run->pusher, inspection->target->pid);
    if (run->jvm_count++ == 0)
        start_clocks(run);
    sampler_end_at(sampling_newest(&run->sampling)->sampler, run->end_ns);
    return true;
}

static void push_profile(struct run *run)
{
    const struct sampling *sampling = &run->sampling;
    pusher_add(run->pusher, &sampling->profile);
    VEC_EACH(&sampling->profile.jvms, jvm)
        if (!sampling_follows(sampling, (*jvm)->target.pid))
            pusher_forget_jvm(run->pusher, (*jvm)->target.pid);
}

static bool write_profile(struct run *run)
{
    struct sampling *sampling = &run->sampling;
    if (run->next_progress_ns != NEVER)
        summary_erase_progress();
    struct profile_report report = {.profile = &sampling->profile};
    push_profile(run);
    if (!sample_output_write(&run->output, &report, run->file_unix_ns) && !run->pusher)
        return false;
    if (!run->advised)
        summary_print_advice(sampling);
    run->advised = true;
    if (!run->advised_on_inlining)
        run->advised_on_inlining = summary_advise_on_inlining(sampling);
    uint64_t own_cpu_ns = clock_ns(CLOCK_PROCESS_CPUTIME_ID);
    summary_print(&sampling->profile, own_cpu_ns - run->own_cpu_reported_ns);
    sample_output_announce(&run->output);
    run->own_cpu_reported_ns = own_cpu_ns;
    return true;
}

/* A profile that is neither written nor pushed is kept, and goes into the next file. */
static void next_file(struct run *run)
{
    sampling_settle(&run->sampling);
    if (run->sampling.profile.duration_ns && write_profile(run))
        sampling_begin_again(&run->sampling);
    uint64_t loop_ns = run->options->loop_ns;
    uint64_t passed_ns = ((monotonic_ns() - run->next_file_ns) / loop_ns + 1) * loop_ns;
    run->next_file_ns += passed_ns;
    run->file_unix_ns += passed_ns;
}

static void flush_recordings(struct run *run)
{
    struct sampling *sampling = &run->sampling;
    bool forgets = sampling->profile.table != &sampling->table &&
                   stack_table_bytes(&sampling->table) > TABLE_BYTES_LIMIT;
    if (forgets)
        sampling_settle(sampling);
    else
        sampling_report_rests(sampling);
    sample_output_flush(&run->output, sampling->profile.jvm.target.pid, run->file_unix_ns, forgets);
    if (forgets)
        sampling_forget_stacks(sampling);
    run->next_flush_ns = monotonic_ns() + FLUSH_INTERVAL_NS;
}

static void step(struct run *run)
{
    for (pid_t ended; (ended = sampling_step(&run->sampling));)
        launch_forget_jvm(&run->launch, ended);
}

/*
 * Gives false when there is nothing more to sample. JVMs that the command leaves in the background
 * are followed only if it ran none to its end: a build tool's daemon is not what was asked for.
 */
static bool follow_launch(struct run *run, uint64_t now)
{
    struct launch *launch = &run->launch;
    if (now < launch->next_search_ns)
        return true;
    launch_reap(launch);
    if (launch->ended && !run->follows_background) {
        step(run); /* which notices a JVM that ended with the command */
        if (sampling_active(&run->sampling) < run->jvm_count)
            return false;
        run->follows_background = true;
    }
    struct launched_jvm *jvm;
    struct inspection *inspection = launch_open_jvm(launch, run->options, &jvm);
    if (!inspection)
        return sampling_active(&run->sampling) || !launch_is_hopeless(launch);
    /* What keeps the first JVM from being sampled would recur, unless it merely ended. */
    return attach(run, inspection, &jvm->failure) || run->jvm_count ||
           !live_is_alive(inspection->target);
}

/* Gives false when sampling is over. */
static bool take_turn(struct run *run)
{
    struct sampling *sampling = &run->sampling;
    uint64_t deadline = sampling_deadline(sampling);
    if (run->options->launch)
        deadline = earlier(deadline, run->launch.next_search_ns);
    deadline =
        earlier(earlier(deadline, run->end_ns), earlier(run->next_file_ns, run->next_flush_ns));
    struct wakening wakening = signal_queue_wait(&run->signals, -1, deadline);
    if (wakening.signal) {
        if (run->options->launch)
            launch_forward(&run->launch, wakening);
        run->output.impatient = run->options->loop_ns;
        return false;
    }

    uint64_t now = monotonic_ns();
    if (now >= run->end_ns)
        return false;
    step(run);
    if (run->options->launch ? !follow_launch(run, now) : !sampling_active(sampling))
        return false;
    if (now >= run->next_file_ns)
        next_file(run);
    if (now >= run->next_flush_ns)
        flush_recordings(run);
    pusher_report(run->pusher);
    if (now >= run->next_progress_ns) {
        sampling_report_rests(sampling);
        summary_show_progress(sampling);
        run->next_progress_ns = now + PROGRESS_INTERVAL_NS;
    }
    return !run->output.is_hopeless;
}

static void sample_and_write(struct run *run)
{
    while (take_turn(run))
        continue;
    bool jvm_ended = !sampling_active(&run->sampling);
    sampling_stop(&run->sampling);
    if (run->next_progress_ns != NEVER)
        summary_erase_progress();
    if (!run->jvm_count || run->output.is_hopeless)
        return;
    if (!run->options->launch && jvm_ended)
        notice("the JVM has ended");
    if (!run->sampling.matched && run->options->threads.count) {
        notice("no thread matched --thread; `jpns dump` shows the threads' names");
        run->failed = true;
    } else if (run->sampling.profile.duration_ns || !run->advised) {
        write_profile(run);
    }
}

static void finish_pushing(struct run *run)
{
    run->failed |= !pusher_finish(run->pusher, run->signals.descriptor, run->output.impatient);
}

static int sample_pid(struct run *run)
{
    struct error error;
    struct inspection *inspection = open_inspection(run->options, &error);
    if (!inspection || !attach(run, inspection, &error)) {
        notice("%s", error.message);
        return EXIT_FAILED;
    }
    if (!sampler_has_matched(sampling_newest(&run->sampling)->sampler))
        notice("no thread matches --thread yet; waiting for one to start");
    sample_and_write(run);
    finish_pushing(run);
    return run->failed || run->output.failed ? EXIT_FAILED : EXIT_WRITTEN;
}

static int sample_command(struct run *run)
{
    struct launch *launch = &run->launch;
    const char *command = run->options->launch[0];
    struct error error;
    if (!launch_start(launch, run->options->launch, &run->signals, &error)) {
        notice("%s", error.message);
        return launch->status;
    }
    sample_and_write(run);
    finish_pushing(run);
    VEC_EACH(&launch->jvms, jvm)
        if (jvm->failure.code)
            notice("the JVM %d of %s was not sampled: %s", (int)jvm->pid, command,
                   jvm->failure.message);
    if (!launch->jvms.count)
        notice("%s started no HotSpot JVM, or one that ended before it could be sampled", command);
    int status = launch_wait(launch, &run->signals);
    return status == 0 && (run->failed || run->output.failed || !run->jvm_count) ? EXIT_FAILED
                                                                                 : status;
}

int command_sample(const struct options *options)
{
    struct run run = {
        .options = options,
        .end_ns = NEVER,
        .next_file_ns = NEVER,
        .next_flush_ns = NEVER,
        .next_progress_ns = NEVER,
        .output = {options, &run.sampling.table, .signals = &run.signals},
    };
    int status = open_pusher(options, &run.pusher);
    if (status)
        return status;
    sampling_init(&run.sampling, options, profile_detail_of(options));
    struct error error;
    status = EXIT_FAILED;
    pid_t likely_pid = options->launch ? getpid() : options->pid;
    bool opened = sample_output_open(&run.output, likely_pid, &error);
    if (run.output.recordings)
        run.sampling.recording = (struct event_sink){sample_output_record, &run.output};
    if (run.output.recordings == run.output.files.count && !run.pusher)
        sampling_keep_only_totals(&run.sampling);
    if (opened && pusher_start(run.pusher, &error) && signal_queue_open(&run.signals, &error))
        status = options->launch ? sample_command(&run) : sample_pid(&run);
    else
        notice("%s", error.message);
    pusher_free(run.pusher);
    launch_free(&run.launch);
    sampling_free(&run.sampling);
    sample_output_free(&run.output);
    return status;
}
