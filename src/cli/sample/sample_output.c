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
    struct profile_detail detail = {options->by_thread, options->by_line, options->by_offset,
                                    .blames = options->blame, .comparable = options->base != NULL};
    VEC_EACH(&options->choices, choice)
        detail.keeps_times |= choice->format == FORMAT_HTML;
    return detail;
}

static char *choose_pattern(const struct options *options, struct output_choice choice)
{
    if (choice.path)
        return strcmp(choice.path, "-") == 0 ? NULL : alloc_string(choice.path);
    const char *suffix = format_specs[choice.format].suffixes[0];
    if (options->loop_ns)
        return alloc_printf("jpns-%%p-%%t%s", suffix);
    bool is_binary = choice.format == FORMAT_PPROF || choice.format == FORMAT_JFR;
    if (choice.format == FORMAT_HTML || (is_binary && isatty(STDOUT_FILENO)))
        return alloc_printf("jpns-%s%s", options->files.count ? "report" : "%p", suffix);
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

static char *expand(const struct sample_output *output, const char *pattern, pid_t pid,
                    uint64_t unix_ns)
{
    if (!pattern)
        return NULL;
    AUTO_TEXT struct text path = {0};
    for (const char *cursor = pattern; *cursor; cursor++) {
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

static void close_file(struct profile_file *file)
{
    if (file->is_open)
        output_close(&file->output);
    file->is_open = false;
}

static bool open_file(const struct sample_output *output, struct profile_file *file, pid_t pid,
                      uint64_t unix_ns, struct error *error)
{
    char *path = expand(output, file->pattern, pid, unix_ns);
    if (path && file->path && strcmp(path, file->path) != 0)
        close_file(file);
    free(file->path);
    file->path = path;
    if (!file->is_open)
        file->is_open = output_open(&file->output, path, error);
    if (file->is_open && output->signals && lseek(file->output.writer.descriptor, 0, SEEK_CUR) < 0)
        file->output.writer.interrupt = output->signals->descriptor;
    file->output.writer.impatient = output->impatient;
    return file->is_open;
}

bool sample_output_open(struct sample_output *output, pid_t pid, struct error *error)
{
    VEC_EACH(&output->options->choices, choice) {
        VEC_PUSH(&output->files,
                 {choice->format, .pattern = choose_pattern(output->options, *choice)});
        output->recordings += choice->format == FORMAT_JFR;
        if (!open_file(output, &output->files.items[output->files.count - 1], pid,
                       clock_ns(CLOCK_REALTIME), error))
            return false;
    }
    return true;
}

void sample_output_record(void *context, const struct event *event)
{
    struct sample_output *output = context;
    VEC_EACH(&output->files, file) {
        if (file->format != FORMAT_JFR || file->has_failed)
            continue;
        if (!file->jfr)
            file->jfr = jfr_writer_new(output->table);
        jfr_writer_add(file->jfr, event);
    }
}

static void report_failure(struct sample_output *output, struct profile_file *file,
                           const struct error *error)
{
    int cause = file->output.writer.failure;
    output->failed = file->has_failed = true;
    if (cause == EINTR)
        notice("the last profile is cut short, since its reader takes no more");
    else if (cause != EPIPE)
        notice("%s%s", error->message, file->is_published ? "; the recording ends here" : "");
    if (output->files.count == 1)
        output->is_hopeless =
            cause == EPIPE || cause == EINTR || (file->jfr && !output->options->loop_ns);
}

static void flush_recording(struct sample_output *output, struct profile_file *file, pid_t pid,
                            uint64_t unix_ns, bool ends_chunk)
{
    struct error error;
    if (!file->jfr || file->has_failed)
        return;
    bool written = file->is_published || open_file(output, file, pid, unix_ns, &error);
    file->output.writer.impatient = output->impatient;
    if (written)
        jfr_writer_flush(file->jfr, &file->output.writer, ends_chunk);
    if (written && output_go_on_in_place(&file->output, &error))
        file->is_published = true;
    else
        report_failure(output, file, &error);
}

void sample_output_flush(struct sample_output *output, pid_t pid, uint64_t unix_ns, bool lets_go)
{
    VEC_EACH(&output->files, file)
        flush_recording(output, file, pid, unix_ns, lets_go);
}

static void write_profile(struct sample_output *output, struct profile_file *file,
                          const struct profile_report *report, uint64_t unix_ns)
{
    struct error error;
    bool opened = open_file(output, file, report->profile->jvm.target.pid, unix_ns, &error);
    if (opened)
        writers[file->format](&file->output.writer, report);
    if (!opened || !output_commit(&file->output, &error))
        report_failure(output, file, &error);
}

bool sample_output_write(struct sample_output *output, const struct profile_report *report,
                         uint64_t unix_ns)
{
    bool any_written = false;
    VEC_EACH(&output->files, file) {
        if (file->format == FORMAT_JFR)
            flush_recording(output, file, report->profile->jvm.target.pid, unix_ns, true);
        else
            write_profile(output, file, report, unix_ns);
        file->was_written = !file->has_failed;
        any_written |= file->was_written || file->is_published;
        close_file(file);
        jfr_writer_free(file->jfr);
        file->jfr = NULL;
        file->is_published = file->has_failed = false;
    }
    return any_written;
}

void sample_output_announce(const struct sample_output *output)
{
    VEC_EACH(&output->files, file)
        if (file->path && file->was_written)
            notice("wrote %s", file->path);
}

void sample_output_free(struct sample_output *output)
{
    VEC_EACH(&output->files, file) {
        close_file(file);
        jfr_writer_free(file->jfr);
        free(file->pattern);
        free(file->path);
    }
    VEC_FREE(&output->files);
}
