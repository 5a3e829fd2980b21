#include "cli/sample/sample_output.h"

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/notice.h"
#include "cli/options/table.h"

static void (*const writers[])(struct writer *writer, const struct profile_report *report) = {
#define FORMAT(id, name, commands, writer, ...) writer,
#include "cli/options/format_rows.h"
};

struct profile_detail profile_detail_of(const struct options *options)
{
    return (struct profile_detail){options->by_thread, options->by_line, options->by_offset,
                                   .keeps_times = options->format == FORMAT_HTML};
}

static char *choose_pattern(const struct options *options)
{
    if (options->output)
        return strcmp(options->output, "-") == 0 ? NULL : alloc_string(options->output);
    const char *suffix = format_specs[options->format].suffixes[0];
    if (options->loop_ns)
        return alloc_printf("jpns-%%p-%%t%s", suffix);
    if (options->format == FORMAT_HTML ||
        (options->format == FORMAT_PPROF && isatty(STDOUT_FILENO)))
        return alloc_printf("jpns-%%p%s", suffix);
    return NULL;
}

/* In UTC, since local time repeats an hour each year, and would replace that hour's profiles. */
static void add_time(struct text *path, uint64_t unix_ns, bool with_milliseconds)
{
    time_t seconds = (time_t)(unix_ns / NS_PER_SECOND);
    struct tm utc;
    char digits[32];
    strftime(digits, sizeof digits, "%Y%m%dT%H%M%S", gmtime_r(&seconds, &utc));
    text_add(path, digits);
    if (with_milliseconds)
        text_printf(path, ".%03u", (unsigned)(unix_ns % NS_PER_SECOND / NS_PER_MS));
    text_add_char(path, 'Z');
}

static char *expand(const struct sample_output *output, pid_t pid, uint64_t unix_ns)
{
    if (!output->pattern)
        return NULL;
    AUTO_TEXT struct text path = {0};
    for (const char *cursor = output->pattern; *cursor; cursor++) {
        if (cursor[0] != '%' || !cursor[1] || !strchr("pt%", cursor[1]))
            text_add_char(&path, *cursor);
        else if (*++cursor == 'p')
            text_add_decimal(&path, pid);
        else if (*cursor == 't')
            add_time(&path, unix_ns, output->options->loop_ns % NS_PER_SECOND != 0);
        else
            text_add_char(&path, '%');
    }
    return alloc_string(text_string(&path));
}

static void close_file(struct sample_output *output)
{
    if (output->is_open)
        output_close(&output->output);
    output->is_open = false;
}

static bool open_file(struct sample_output *output, pid_t pid, uint64_t unix_ns,
                      struct error *error)
{
    char *path = expand(output, pid, unix_ns);
    if (path && output->path && strcmp(path, output->path) != 0)
        close_file(output);
    free(output->path);
    output->path = path;
    if (!output->is_open)
        output->is_open = output_open(&output->output, path, error);
    return output->is_open;
}

bool sample_output_open(struct sample_output *output, const struct options *options, pid_t pid,
                        const struct signal_queue *signals, struct error *error)
{
    *output = (struct sample_output){
        .options = options, .pattern = choose_pattern(options), .signals = signals};
    return open_file(output, pid, clock_ns(CLOCK_REALTIME), error);
}

bool sample_output_write(struct sample_output *output, const struct profile_report *report,
                         uint64_t unix_ns)
{
    struct error error;
    bool written = open_file(output, report->profile->jvm.target.pid, unix_ns, &error);
    struct writer *writer = &output->output.writer;
    if (written) {
        if (output->output.directory < 0)
            writer->interrupt = output->signals->descriptor;
        writer->impatient = output->impatient;
        writers[output->options->format](writer, report);
        written = output_commit(&output->output, &error);
        output->reader_left = writer->failure == EPIPE || writer->failure == EINTR;
    }
    if (writer->failure == EINTR)
        notice("the last profile is cut short, since its reader takes no more");
    else if (!written && !output->reader_left)
        notice("%s", error.message);
    close_file(output);
    return written;
}

void sample_output_free(struct sample_output *output)
{
    close_file(output);
    free(output->pattern);
    free(output->path);
}
