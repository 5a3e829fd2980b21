/* jpns report: recordings, without a JVM. */
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/notice.h"
#include "base/os/mapped_file.h"
#include "cli/commands/commands.h"
#include "cli/sample/sample_output.h"
#include "recording/collapsed_reader.h"
#include "recording/jfr_reader.h"
#include "stack/selector.h"

#define NS_PER_DAY (86400 * NS_PER_SECOND)

enum {
    EVENTS_PER_RELEASE = 4096
};

struct input_file {
    const char *path;
    struct mapped_file *mapped;
    struct span bytes;
    bool is_jfr;
    uint64_t start_ns, end_ns;
};

/* A profile being folded from files. */
struct reading {
    const struct options *options;
    struct stack_table table;
    struct profile profile;
    uint64_t from_ns, to_ns;
    bool has_mode;
    enum sample_mode mode;
    uint64_t left_out[MODE_COUNT];
    struct selector *selectors;
    bool *selector_matched;
    bool matched;
    const struct mapped_file *mapped; /* the file that is being read */
    uint64_t events;
};

static bool is_selected(struct reading *reading, const struct event_thread *named)
{
    struct thread thread = {
        .tid = named->tid, .nid = named->nid, .name = named->name, .java_id = named->java_id};
    bool matches = !reading->options->threads.count;
    for (size_t i = 0; i < reading->options->threads.count; i++)
        if (thread_matches(&thread, &reading->selectors[i], 1))
            matches = reading->selector_matched[i] = true;
    reading->matched |= matches;
    return matches;
}

static void take_event(void *context, const struct event *event)
{
    struct reading *reading = context;
    if (reading->events++ % EVENTS_PER_RELEASE == 0)
        mapped_file_release(reading->mapped); /* a file can be far larger than its profile */
    if (!reading->has_mode)
        reading->mode = event->jvm->mode;
    reading->has_mode = true;
    struct event part = *event;
    if (event->jvm->mode != reading->mode)
        reading->left_out[event->jvm->mode] += event->kind == EVENT_SAMPLE ? event->count : 0;
    else if ((event->kind != EVENT_SAMPLE || is_selected(reading, event->thread)) &&
             event_clip(&part, reading->from_ns, reading->to_ns))
        profile_add(&reading->profile, &part);
}

static bool open_input(struct input_file *file, struct error *error)
{
    AUTO_CLOSE int descriptor = open(file->path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status;
    if (descriptor < 0 || fstat(descriptor, &status) != 0)
        return fail_errno(error, "cannot read %s", file->path);
    if (!S_ISREG(status.st_mode) || !status.st_size)
        return fail(error, ERROR_DAMAGED, "cannot read %s: it is %s", file->path,
                    S_ISREG(status.st_mode) ? "empty" : "not a regular file");
    file->mapped = mapped_file_open(descriptor);
    if (!file->mapped)
        return fail_errno(error, "cannot read %s", file->path);
    file->bytes = (struct span){file->mapped->bytes, file->mapped->size};
    file->is_jfr = jfr_time_span(file->bytes, &file->start_ns, &file->end_ns);
    return true;
}

static bool read_input(struct reading *reading, const struct input_file *file, const char *title,
                       struct error *error)
{
    const struct options *options = reading->options;
    if (!file->is_jfr && (reading->from_ns || reading->to_ns != UINT64_MAX))
        return fail(error, ERROR_USAGE, "--from and --to need a JFR file, which %s is not",
                    file->path);
    struct recording_input input = {file->bytes, title, &reading->table,
                                    .sink = {take_event, reading}};
    reading->mapped = file->mapped;
    bool read =
        file->is_jfr
            ? jfr_read(&input, error)
            : collapsed_read(&input, reading->has_mode ? reading->mode : options->mode, error);
    if (file->mapped->truncated)
        return fail(error, ERROR_DAMAGED, "cannot read %s: it shrank while it was read",
                    file->path);
    if (!read)
        return fail(error, error->code, "cannot read %s: %s", file->path, error->message);
    if (input.is_cut)
        notice("%s is cut short; this is the part that is whole", file->path);
    return true;
}

/* A time of day that is before the start is on the next day, if that makes more sense. */
static uint64_t time_of(struct moment moment, uint64_t start_ns, uint64_t end_ns)
{
    time_t start = (time_t)(start_ns / NS_PER_SECOND);
    struct tm local;
    if (!moment.is_time_of_day || !localtime_r(&start, &local))
        return start_ns + moment.ns;
    uint64_t times[2];
    for (int day = 0; day < 2; day++) {
        int seconds = (int)(moment.ns / NS_PER_SECOND);
        struct tm wanted = {seconds % 60, seconds / 60 % 60, seconds / 3600, local.tm_mday + day,
                            local.tm_mon, local.tm_year,     .tm_isdst = -1};
        time_t unix_time = mktime(&wanted);
        times[day] = (uint64_t)MAX(unix_time, 0) * NS_PER_SECOND + moment.ns % NS_PER_SECOND;
    }
    return times[times[0] < start_ns &&
                 (times[1] <= end_ns || start_ns - times[0] > NS_PER_DAY / 2)];
}

static int compare_starts(const void *left, const void *right)
{
    const struct input_file *a = left, *b = right;
    return a->start_ns != b->start_ns ? (a->start_ns > b->start_ns) - (a->start_ns < b->start_ns)
                                      : strcmp(a->path, b->path);
}

static bool choose_range(struct reading *reading, const struct input_file *files, size_t count,
                         struct error *error)
{
    const struct options *options = reading->options;
    uint64_t start_ns = files[0].start_ns, end_ns = 0;
    for (size_t i = 0; i < count; i++)
        end_ns = MAX(end_ns, files[i].end_ns);
    if (options->from.is_given)
        reading->from_ns = time_of(options->from, start_ns, end_ns);
    if (options->to.is_given)
        reading->to_ns = time_of(options->to, start_ns, end_ns);
    if (reading->to_ns <= reading->from_ns)
        return fail(error, ERROR_USAGE, "--to must be later than --from");
    if (!start_ns || !(options->from.is_given || options->to.is_given) ||
        (reading->from_ns < end_ns && reading->to_ns > start_ns))
        return true;
    time_t start = (time_t)(start_ns / NS_PER_SECOND);
    struct tm local;
    char date[64] = "";
    strftime(date, sizeof date, "%F %T %Z", localtime_r(&start, &local));
    return fail(error, ERROR_NOT_FOUND,
                "that time is not in the recording, which covers %.1f s from %s",
                (double)(end_ns - start_ns) / (double)NS_PER_SECOND, date);
}

static bool check_result(const struct reading *reading, const char *title, struct error *error)
{
    const struct profile *profile = &reading->profile;
    for (enum sample_mode mode = 0; mode < MODE_COUNT; mode++)
        if (reading->left_out[mode])
            notice("%" PRIu64 " samples of %s mode in %s are left out; -m %s shows them",
                   reading->left_out[mode], mode_facts(mode).name, title, mode_facts(mode).name);
    if (!profile->jvms.count)
        return fail(error, ERROR_NOT_FOUND, "%s has no samples%s%s", title,
                    reading->has_mode ? " of mode " : "",
                    reading->has_mode ? mode_facts(reading->mode).name : "");
    VEC_EACH(&profile->jvms, jvm)
        if (!mode_is_weighted(reading->mode) && islessgreater((*jvm)->rate, profile->jvm.rate))
            notice("%s was sampled at %g Hz and %s at %g Hz, but all samples count the same",
                   (*jvm)->title, (*jvm)->rate, profile->jvm.title, profile->jvm.rate);
    return reading->matched || !reading->options->threads.count ||
           fail(error, ERROR_NOT_FOUND,
                "no thread of %s matches --thread; --threads shows their names", title);
}

/* A word that names no thread may be a part of some names. Gives whether to start again. */
static bool loosen_selectors(struct reading *reading)
{
    bool any = false;
    for (size_t i = 0; i < reading->options->threads.count; i++)
        if (!reading->selector_matched[i] && reading->selectors[i].reading == AS_GLOB) {
            reading->selectors[i].reading = AS_PART_OF_NAME;
            any = true;
        }
    if (any) {
        profile_clear(&reading->profile);
        reading->profile = (struct profile){.table = &reading->table,
                                            .detail = profile_detail_of(reading->options)};
        memset(reading->left_out, 0, sizeof reading->left_out);
    }
    return any;
}

static bool read_files(struct reading *reading, const char *const *paths, size_t count,
                       bool in_part, struct error *error)
{
    reading->table.keeps_addresses = reading->options->by_offset;
    reading->profile =
        (struct profile){.table = &reading->table, .detail = profile_detail_of(reading->options)};
    reading->to_ns = UINT64_MAX;
    AUTO_FREE char *title =
        count > 1 ? alloc_printf("%s and %zu more", paths[0], count - 1) : alloc_string(paths[0]);
    AUTO_FREE struct input_file *files = alloc_zeroed(count, sizeof *files);
    bool read = true;
    for (size_t i = 0; read && i < count; i++) {
        files[i].path = paths[i];
        read = open_input(&files[i], error);
    }
    if (read)
        qsort(files, count, sizeof *files, compare_starts);
    read = read && (!in_part || choose_range(reading, files, count, error));
    const word_list *words = &reading->options->threads;
    AUTO_FREE struct selector *selectors = selectors_new(words->items, words->count, AS_GLOB);
    AUTO_FREE bool *selector_matched = alloc_zeroed(words->count, sizeof *selector_matched);
    reading->selectors = selectors;
    reading->selector_matched = selector_matched;
    do {
        for (size_t i = 0; read && i < count; i++)
            read = read_input(reading, &files[i], title, error);
    } while (read && loosen_selectors(reading));
    for (size_t i = 0; i < count; i++)
        mapped_file_close(files[i].mapped);
    return read && check_result(reading, title, error);
}

int command_report(const struct options *options)
{
    struct reading now = {options, .has_mode = options->mode_given || options->blame,
                          .mode = options->blame ? MODE_LOCK : options->mode};
    struct reading base = {options, .has_mode = true};
    struct sample_output output = {.options = options};
    struct error error;
    bool read = sample_output_open(&output, 0, &error) &&
                read_files(&now, options->files.items, options->files.count, true, &error);
    base.mode = now.mode;
    if (read && (!options->base || read_files(&base, &options->base, 1, false, &error))) {
        struct profile_report report = {&now.profile, options->base ? &base.profile : NULL};
        sample_output_write(&output, &report, now.profile.started_unix_ns);
        sample_output_announce(&output);
    } else {
        notice("%s", error.message);
        output.failed = true;
    }
    sample_output_free(&output);
    struct reading *readings[] = {&now, &base};
    for (size_t i = 0; i < COUNT_OF(readings); i++) {
        profile_clear(&readings[i]->profile);
        stack_table_clear(&readings[i]->table);
    }
    return output.failed ? EXIT_FAILED : EXIT_WRITTEN;
}
