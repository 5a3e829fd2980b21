#include "push/pusher.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/param.h>

#include "base/cleanup.h"
#include "base/clock.h"
#include "base/notice.h"
#include "push/http.h"
#include "push/sender.h"

#define FIRST_REMINDER_NS (60 * NS_PER_SECOND)
#define LONGEST_REMINDER_NS (3600 * NS_PER_SECOND)

struct series {
    pid_t pid;
    struct text name;
};

struct pusher {
    struct destination destination;
    struct user_labels labels;
    struct sender *sender;
    VEC(struct series) series;
    uint64_t reported_drops, next_reminder_ns, reminder_ns;
};

struct pusher *pusher_open(char *url, struct user_labels labels, struct error *error)
{
    struct pusher *pusher = NEW(struct pusher);
    pusher->labels = labels;
    pusher->reminder_ns = FIRST_REMINDER_NS;
    if (destination_read(&pusher->destination, url, error) && labels_check(labels, error) &&
        http_load(error))
        return pusher;
    pusher_free(pusher);
    return NULL;
}

bool pusher_start(struct pusher *pusher, struct error *error)
{
    return !pusher || (pusher->sender = sender_start(&pusher->destination, error));
}

static struct series *series_of(const struct pusher *pusher, pid_t pid)
{
    for (size_t i = 0; pusher && i < pusher->series.count; i++)
        if (pusher->series.items[i].pid == pid)
            return &pusher->series.items[i];
    return NULL;
}

void pusher_meet_jvm(struct pusher *pusher, pid_t pid)
{
    if (!pusher)
        return;
    pusher_forget_jvm(pusher, pid);
    struct series series = {.pid = pid};
    text_add_series(&series.name, pusher->labels, pid);
    VEC_PUSH(&pusher->series, series);
}

void pusher_forget_jvm(struct pusher *pusher, pid_t pid)
{
    struct series *series = series_of(pusher, pid);
    if (series) {
        text_free(&series->name);
        *series = pusher->series.items[--pusher->series.count];
    }
}

static char *url_of(const struct pusher *pusher, const char *name, uint64_t from_ns,
                    uint64_t until_ns)
{
    AUTO_TEXT struct text url = {0};
    text_printf(&url, "%s?name=", pusher->destination.url);
    for (; *name; name++) {
        if (isalnum((unsigned char)*name) || strchr("-._", *name))
            text_add_char(&url, *name);
        else
            text_printf(&url, "%%%02X", (unsigned char)*name);
    }
    text_printf(&url, "&from=%" PRIu64 "&until=%" PRIu64 "&format=pprof&spyName=jpns%s",
                from_ns / NS_PER_SECOND, until_ns / NS_PER_SECOND + 1,
                pusher->destination.query ?: "");
    return alloc_string(text_string(&url));
}

/* The server drops a profile's comments, so a label has to say what is only an estimate. */
static char *name_of(const struct series *series, const struct jvm_info *jvm)
{
    char *name = alloc_printf("%.*s%s", (int)series->name.length, series->name.data,
                              jvm->approximate ? "approximate=true," : "");
    char *last = name + strlen(name) - 1;
    *last = *last == ',' ? '}' : '\0';
    return name;
}

void pusher_add(struct pusher *pusher, const struct profile *profile)
{
    profile_parts parts = {0};
    VEC_EACH(&profile->jvms, jvm) {
        const struct series *series = series_of(pusher, (*jvm)->target.pid);
        if (!series)
            continue;
        AUTO_FREE char *name = name_of(series, *jvm);
        AUTO_FREE char *url =
            url_of(pusher, name, profile->started_unix_ns, profile->ended_unix_ns);
        size_t first = parts.count;
        profile_parts_add(&parts, profile, *jvm);
        for (size_t i = first; i < parts.count; i++)
            sender_add(pusher->sender, url, parts.items[i]);
    }
    VEC_FREE(&parts);
}

static uint64_t drops_of(const struct push_counts *counts)
{
    uint64_t drops = 0;
    for (enum fate fate = FATE_SENT + 1; fate < FATE_COUNT; fate++)
        drops += counts->of[fate];
    return drops;
}

static void print_counts(const struct pusher *pusher, const struct push_counts *counts,
                         const char *when)
{
    static const char *const reasons[FATE_COUNT] = {
        [FATE_REFUSED] = "refused",
        [FATE_CROWDED_OUT] = "from a full queue",
        [FATE_GIVEN_UP] = "after retries",
        [FATE_LEFT] = "unsent at the end",
    };
    AUTO_TEXT struct text list = {0};
    for (enum fate fate = FATE_SENT + 1; fate < FATE_COUNT; fate++)
        if (counts->of[fate])
            text_printf(&list, "%s %" PRIu64 " %s", list.length ? "," : ":", counts->of[fate],
                        reasons[fate]);
    uint64_t sent = counts->of[FATE_SENT];
    notice("pushed %" PRIu64 " profile%s to %s%s, and dropped %" PRIu64 "%s", sent,
           sent == 1 ? "" : "s", pusher->destination.url, when, drops_of(counts),
           text_string(&list));
}

void pusher_report(struct pusher *pusher)
{
    if (!pusher)
        return;
    struct push_counts counts = sender_report(pusher->sender);
    if (drops_of(&counts) == pusher->reported_drops || monotonic_ns() < pusher->next_reminder_ns)
        return;
    print_counts(pusher, &counts, " so far");
    pusher->reported_drops = drops_of(&counts);
    pusher->next_reminder_ns = monotonic_ns() + pusher->reminder_ns;
    pusher->reminder_ns = MIN(pusher->reminder_ns * 2, LONGEST_REMINDER_NS);
}

bool pusher_finish(struct pusher *pusher, int interrupt, bool in_a_hurry)
{
    if (!pusher || !pusher->sender)
        return true;
    struct push_counts counts = sender_finish(pusher->sender, interrupt, in_a_hurry);
    pusher->sender = NULL;
    if (counts.of[FATE_SENT] || drops_of(&counts))
        print_counts(pusher, &counts, "");
    return !drops_of(&counts);
}

void pusher_free(struct pusher *pusher)
{
    if (!pusher)
        return;
    pusher_finish(pusher, -1, true);
    VEC_EACH(&pusher->series, series)
        text_free(&series->name);
    VEC_FREE(&pusher->series);
    destination_free(&pusher->destination);
    free(pusher);
}
