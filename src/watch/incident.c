#include "watch/incident.h"

#include <fcntl.h>
#include <sys/wait.h>

#include "base/cleanup.h"
#include "base/codec/json.h"
#include "base/escape.h"
#include "report/dump/formats.h"
#include "report/phrases.h"
#include "report/vitals.h"
#include "target/proc/open_in_root.h"

enum {
    QUOTED_LINES = 10,
    GROUPED_FROM = 5000, /* threads, whose stacks would take some 50 MB one by one */
};

/* Later releases must go on to know a folder by this. */
#define MARK "{\"format\":1,\"incident\":{"

enum {
    FILE_RECORDING,
    FILE_ERRORS,
    FILE_WHY,
    FILE_DUMP,
};

const char *const incident_files[] = {"before.jfr", "hs_err.log", "why.txt", "dump.json"};

const char *incident_kind_name(enum incident_kind kind)
{
#define NAME(KIND, name) #name,
    static const char *const names[INCIDENT_KIND_COUNT] = {FINDING_KINDS(NAME) "pause", "cpu",
                                                           "heap", "signal", "death"};
    return names[kind];
}

void text_add_utc(struct text *text, uint64_t unix_ns, bool compact)
{
    time_t seconds = (time_t)(unix_ns / NS_PER_SECOND);
    struct tm utc;
    char digits[32];
    strftime(digits, sizeof digits, compact ? "%Y%m%dT%H%M%S" : "%FT%T", gmtime_r(&seconds, &utc));
    text_printf(text, "%s.%03uZ", digits, (unsigned)(unix_ns % NS_PER_SECOND / NS_PER_MS));
}

static uint64_t age_of(const struct incident *incident, uint64_t unix_ns)
{
    return incident->unix_ns > unix_ns ? incident->unix_ns - unix_ns : 0;
}

/* The file begins with a comment, which names the error and the frame, and then gives advice. */
static void quote_error_file(struct text *text, const struct text *file)
{
    static const char *const advice[] = {"ore dump", "If you would like", "Possible reasons"};
    AUTO_TEXT struct text copy = {0};
    text_add_bytes(&copy, file->data, file->length);
    text_string(&copy);
    size_t quoted = 0;
    for (char *rest = copy.data, *line;
         quoted < QUOTED_LINES && (line = strsep(&rest, "\n")) && *line == '#';) {
        for (size_t i = 0; i < COUNT_OF(advice); i++)
            if (strstr(line, advice[i]))
                return;
        line += strspn(line, "# ");
        if (!*line || strstr(line, "JRE version") || strstr(line, "Java VM:"))
            continue;
        text_add(text, "   ");
        text_add_printable(text, line);
        text_add_char(text, '\n');
        quoted++;
    }
}

static void add_earlier_readings(struct text *text, const struct incident *incident)
{
    const struct dump *dump = incident->dump;
    const struct vitals *vitals = &dump->vitals;
    if (vitals->resident.known) {
        text_add(text, "It last had ");
        text_add_share(text, vitals->resident.value, (struct figure){0});
        text_add(text, " resident");
        if (vitals->cgroup.memory.used.known) {
            text_add(text, ", and its cgroup used ");
            text_add_share(text, vitals->cgroup.memory.used.value, vitals->cgroup.memory.limit);
        }
        text_add(text, ".\n");
    }
    text_add(text, "\nThis is the JVM as it was last seen: its vitals ");
    text_add_span(text, age_of(incident, incident->vitals_unix_ns));
    if (dump->threads.count) {
        text_add(text, " and its threads ");
        text_add_span(text, age_of(incident, dump->taken_unix_ns));
    }
    text_add(text, " earlier.\n");
}

static void write_text(struct writer *writer, const struct incident *incident)
{
    struct text *text = &writer->text;
    if (!incident->is_finding || incident->is_from_earlier) {
        text_add_printable(text, incident->summary);
        text_add(text, ".\n");
        if (incident->death)
            quote_error_file(text, &incident->death->error_file);
        if (incident->is_from_earlier)
            add_earlier_readings(text, incident);
        text_add_char(text, '\n');
    }
    const struct dump *dump = incident->dump;
    if (dump->threads.count && incident->is_from_earlier)
        write_earlier_why(writer, dump);
    else if (dump->threads.count)
        write_why(writer, dump, false);
    else
        text_add_header(text, &dump->target, incident->vitals_unix_ns, &dump->vitals,
                        dump->vitals.threads);
}

static void add_death(struct json *json, const struct death *death)
{
    if (death->status_known && WIFSIGNALED(death->status))
        json_number(json, "signal", WTERMSIG(death->status));
    else if (death->status_known)
        json_number(json, "exit_status", WEXITSTATUS(death->status));
    json_mark(json, "oom_kill_inferred", death->short_of_memory);
}

static void write_json(struct writer *writer, const struct incident *incident)
{
    AUTO_TEXT struct text facts = {0}, time = {0};
    struct json json = {.text = &facts};
    text_add_utc(&time, incident->unix_ns, false);
    json_begin_object(&json, NULL);
    json_string(&json, "kind", incident_kind_name(incident->kind));
    json_string(&json, "time", text_string(&time));
    json_string(&json, "summary", incident->summary);
    if (incident->is_from_earlier) {
        json_number(&json, "vitals_age_ms",
                    (int64_t)(age_of(incident, incident->vitals_unix_ns) / NS_PER_MS));
        json_add_figure(&json, "threads_age_ms",
                        figure_if(incident->dump->threads.count,
                                  age_of(incident, incident->dump->taken_unix_ns) / NS_PER_MS));
    }
    if (incident->death)
        add_death(&json, incident->death);
    json_end_object(&json);
    struct dump_style style = {.group = incident->dump->threads.count >= GROUPED_FROM,
                               .incident = text_string(&facts)};
    write_dump_json(writer, incident->dump, style);
}

static bool write_file(const struct incident *incident, int folder, size_t which)
{
    AUTO_CLOSE int file =
        openat(folder, incident_files[which], O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (file < 0)
        return false;
    struct writer writer = {.descriptor = file};
    if (which == FILE_RECORDING)
        ring_write(incident->ring, &writer);
    else if (which == FILE_ERRORS)
        text_add_bytes(&writer.text, incident->death->error_file.data,
                       incident->death->error_file.length);
    else if (which == FILE_WHY)
        write_text(&writer, incident);
    else
        write_json(&writer, incident);
    bool written = writer_flush(&writer);
    writer_free(&writer);
    errno = writer.failure;
    return written && fsync(file) == 0;
}

bool incident_write_files(const struct incident *incident, int folder)
{
    bool has_errors = incident->death && incident->death->error_file.length;
    for (size_t i = 0; i < INCIDENT_FILE_COUNT; i++)
        if ((i != FILE_ERRORS || has_errors) && !write_file(incident, folder, i))
            return false;
    return true;
}

bool holds_an_incident(int folder)
{
    char start[sizeof MARK - 1];
    AUTO_CLOSE int handle =
        openat(folder, incident_files[FILE_DUMP], O_PATH | O_NOFOLLOW | O_CLOEXEC);
    AUTO_CLOSE int file = handle < 0 ? -1 : reopen_regular(handle);
    return file >= 0 && read(file, start, sizeof start) == sizeof start &&
           memcmp(start, MARK, sizeof start) == 0;
}
