#include "vmstructs/perf_data.h"

#include <stdio.h>
#include <string.h>

/* The format is a file's, so it is the same in every release. */
enum {
    PROLOGUE_USED = 8,
    PROLOGUE_FIRST_ENTRY = 24,
    ENTRY_LENGTH = 0,
    ENTRY_NAME = 4,
    ENTRY_DATA = 16,
    ENTRY_SIZE = 20,
    SIZE_LIMIT = 2 * 1024 * 1024, /* PerfDataMemorySize's */
};

static size_t load_size(const uint8_t *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

size_t perf_data_size(const uint8_t prologue[PERF_PROLOGUE_SIZE])
{
    size_t size = load_size(prologue + PROLOGUE_USED);
    return memcmp(prologue, "\xca\xfe\xc0\xc0", 4) == 0 && size <= SIZE_LIMIT ? size : 0;
}

/* Moves `name` on to the part after the collector's number. */
static struct perf_collector *collector_named(struct perf_data *data, const char **name)
{
    static const char prefix[] = "sun.gc.collector.";
    if (strncmp(*name, prefix, strlen(prefix)) != 0)
        return NULL;
    const char *digit = *name + strlen(prefix);
    if (*digit < '0' || *digit >= '0' + PERF_COLLECTORS)
        return NULL;
    *name = digit + 1;
    return &data->collectors[*digit - '0'];
}

static int64_t *number_named(struct perf_data *data, struct perf_collector *collector,
                             const char *name)
{
#define MATCH(member, text)                                                                        \
    if (strcmp(name, text) == 0)                                                                   \
        return &data->member;
    PERF_NUMBERS(MATCH)
#undef MATCH
    if (!collector)
        return NULL;
    if (strcmp(name, ".lastEntryTime") == 0)
        return &collector->last_entry;
    if (strcmp(name, ".lastExitTime") == 0)
        return &collector->last_exit;
    if (strcmp(name, ".invocations") == 0)
        return &collector->count;
    return strcmp(name, ".time") == 0 ? &collector->time : NULL;
}

static void take_entry(struct perf_data *data, const char *name, const char *value, size_t size,
                       size_t offset)
{
    struct perf_collector *collector = collector_named(data, &name);
    int64_t *number = number_named(data, collector, name);
    char *cause = strcmp(name, "sun.gc.cause") == 0       ? data->cause
                  : strcmp(name, "sun.gc.lastCause") == 0 ? data->last_cause
                                                          : NULL;
    if (number == &data->safepoint_time)
        data->safepoint_time_at = offset;
    if (collector && strcmp(name, ".name") == 0 && memchr(value, '\0', size))
        snprintf(collector->name, sizeof collector->name, "%s", value);
    if (number && size >= sizeof *number) {
        memcpy(number, value, sizeof *number);
        *number = *number < 0 ? -1 : *number;
    } else if (cause && memchr(value, '\0', size) && strcmp(value, "No GC") != 0) {
        snprintf(cause, sizeof data->cause, "%s", value);
    }
}

void perf_data_parse(const uint8_t *bytes, size_t size, struct perf_data *data)
{
    memset(data, -1, sizeof *data);
    data->cause[0] = data->last_cause[0] = '\0';
    data->safepoint_time_at = 0;
    for (size_t i = 0; i < PERF_COLLECTORS; i++)
        data->collectors[i].name[0] = '\0';
    if (size < PERF_PROLOGUE_SIZE)
        return;
    for (size_t at = load_size(bytes + PROLOGUE_FIRST_ENTRY), length; at + ENTRY_SIZE <= size;
         at += length) {
        const uint8_t *entry = bytes + at;
        length = load_size(entry + ENTRY_LENGTH);
        size_t name = load_size(entry + ENTRY_NAME);
        size_t value = load_size(entry + ENTRY_DATA);
        if (length > size - at || name >= value || value >= length ||
            !memchr(entry + name, '\0', value - name))
            return;
        take_entry(data, (const char *)entry + name, (const char *)entry + value, length - value,
                   at + value);
    }
}

bool gc_cause_is_request(const char *cause)
{
    static const char *const starts[] = {"System.gc", "Jvmti", "Heap Inspection", "Heap Dump",
                                         "Diagnostic Command"};
    for (size_t i = 0; i < sizeof starts / sizeof starts[0]; i++)
        if (strncmp(cause, starts[i], strlen(starts[i])) == 0)
            return true;
    return false;
}

bool collector_counts_pauses(const struct perf_collector *collector)
{
    return !strstr(collector->name, "Shenandoah");
}
