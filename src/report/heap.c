#include "report/heap.h"

#include "base/escape.h"
#include "report/color.h"
#include "report/frame_json.h"
#include "report/vitals.h"

static const char *const space_names[SPACE_ROLE_COUNT] = {[SPACE_EDEN] = "eden",
                                                          [SPACE_SURVIVOR] = "survivor",
                                                          [SPACE_OLD] = "old",
                                                          [SPACE_HUMONGOUS] = "humongous",
                                                          [SPACE_ANY] = "heap"};

static const struct {
    const char *key, *title;
} uses[] = {
#define ROW(ID, key, title) {#key, title},
    MEMORY_USES(ROW)
#undef ROW
};

static double percent(uint64_t part, uint64_t whole)
{
    return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void add_heading(struct text *text, const char *heading, bool color)
{
    color_begin(text, color, COLOR_THREAD);
    text_add(text, heading);
    color_end(text, color);
    text_add_char(text, '\n');
}

static void add_row(struct text *text, struct class_count row, uint64_t all_bytes)
{
    text_printf(text, "%12lu %14lu %5.1f%%  ", row.instances, row.bytes,
                percent(row.bytes, all_bytes));
    text_add_printable(text, row.name);
    text_add_char(text, '\n');
}

static void add_classes(struct text *text, const struct histogram *histogram, size_t limit,
                        bool color)
{
    add_heading(text, "   INSTANCES          BYTES  SHARE  CLASS", color);
    struct class_count rest = {0};
    for (size_t i = 0; i < histogram->classes.count; i++) {
        struct class_count row = histogram->classes.items[i];
        if (i < limit)
            add_row(text, row, histogram->bytes);
        rest.instances += i < limit ? 0 : row.instances;
        rest.bytes += i < limit ? 0 : row.bytes;
    }
    if (rest.instances) {
        AUTO_TEXT struct text name = {0};
        text_printf(&name, "(%zu more; `jpns heap -f json` has them all)",
                    histogram->classes.count - limit);
        rest.name = text_string(&name);
        add_row(text, rest, histogram->bytes);
    }
    add_row(text,
            (struct class_count){"(all, garbage included)", histogram->instances, histogram->bytes},
            histogram->bytes);
}

static void add_spaces(struct text *text, const struct heap_survey *survey)
{
    const struct histogram *histogram = &survey->histogram;
    text_printf(text, "\n%s's spaces hold", survey->vitals.gc.collector);
    const char *separator = " ";
    for (int role = 0; role < SPACE_ROLE_COUNT; role++) {
        if (!histogram->spaces[role].known)
            continue;
        text_add(text, separator);
        text_add_share(text, histogram->spaces[role].value, (struct figure){0});
        if (role != SPACE_ANY)
            text_printf(text, " (%s)", space_names[role]);
        separator = ", ";
    }
    text_add(text, ".\nOf that, ");
    text_add_share(text, histogram->unused_bytes, (struct figure){0});
    text_printf(text, " is set aside and unused, and %lu bytes could not be parsed.\n\n",
                histogram->unparsed_bytes);
}

static void add_size(struct text *text, uint64_t bytes, uint64_t whole, const char *title)
{
    text_printf(text, "%12.1f %5.1f%%  %s\n", (double)bytes / (1 << 20), percent(bytes, whole),
                title);
}

static void add_map(struct text *text, const struct heap_survey *survey, bool color)
{
    const struct memory_map *map = &survey->map;
    const struct usage *cgroup = &survey->vitals.cgroup.memory;
    if (!map->total.known) {
        text_add(text, "The process's mappings could not be read.\n");
        return;
    }
    add_heading(text, survey->target.live ? " RESIDENT MB  SHARE  USE" : "  MB IN CORE  SHARE  USE",
                color);
    for (int use = 0; use < USE_COUNT; use++)
        if (map->uses[use].known)
            add_size(text, map->uses[use].value, map->total.value, uses[use].title);
        else
            text_printf(text, "%12s %6s  %s (unknown, and counted below)\n", "?", "",
                        uses[use].title);
    add_size(text, map->total.value, map->total.value, "(all)");
    if (map->swapped.value)
        text_printf(text, "A further %.1f MB is swapped out.\n",
                    (double)map->swapped.value / (1 << 20));
    if (!survey->target.live) {
        text_add(text, "A core does not say which of these pages were resident.\n");
    } else if (cgroup->used.known) {
        text_add(text, "The cgroup uses ");
        text_add_share(text, cgroup->used.value, cgroup->limit);
        text_add(text, ", with its other processes and without the file cache.\n");
    } else {
        text_add(text, "No cgroup in sight limits the memory.\n");
    }
}

void text_add_heap_survey(struct text *text, const struct heap_survey *survey, size_t class_limit,
                          bool color)
{
    const struct histogram *histogram = &survey->histogram;
    text_add_header(text, &survey->target, survey->taken_unix_ns, &survey->vitals,
                    survey->vitals.threads);
    text_add_char(text, '\n');
    if (histogram->approximate) {
        color_begin(text, color, COLOR_ALERT);
        text_printf(text, "%s: %s.", histogram->instances ? "Approximate" : "No histogram",
                    histogram->approximate);
        color_end(text, color);
        text_add(text, "\n\n");
    }
    if (histogram->instances) {
        add_classes(text, histogram, class_limit, color);
        add_spaces(text, survey);
    }
    add_map(text, survey, color);
}

static void add_map_json(struct json *json, const struct heap_survey *survey)
{
    json_begin_object(json, "resident");
    json_mark(json, "held_in_core", !survey->target.live);
    json_add_figure(json, "total", survey->map.total);
    for (int use = 0; use < USE_COUNT; use++)
        json_add_figure(json, uses[use].key, survey->map.uses[use]);
    json_add_figure(json, "swapped", survey->map.swapped);
    json_add_figure(json, "cgroup_used", survey->vitals.cgroup.memory.used);
    json_add_figure(json, "cgroup_limit", survey->vitals.cgroup.memory.limit);
    json_end_object(json);
}

void text_add_heap_survey_json(struct text *text, const struct heap_survey *survey)
{
    const struct histogram *histogram = &survey->histogram;
    struct json *json = &(struct json){.text = text};
    json_begin_object(json, NULL);
    json_number(json, "format", 1);
    json_add_target(json, &survey->target);
    json_boolean(json, "approximate", histogram->approximate);
    json_string(json, "approximate_reason", histogram->approximate);
    json_number(json, "unparsed_bytes", (int64_t)histogram->unparsed_bytes);
    json_number(json, "unused_bytes", (int64_t)histogram->unused_bytes);
    json_space(json, "\n");
    json_add_vitals(json, &survey->vitals);
    json_space(json, "\n");
    json_begin_array(json, "spaces");
    for (int role = 0; role < SPACE_ROLE_COUNT; role++) {
        if (!histogram->spaces[role].known)
            continue;
        json_begin_object(json, NULL);
        json_string(json, "name", space_names[role]);
        json_add_figure(json, "used", histogram->spaces[role]);
        json_end_object(json);
    }
    json_end_array(json);
    json_space(json, "\n");
    add_map_json(json, survey);
    json_space(json, "\n");
    json_begin_array(json, "classes");
    VEC_EACH(&histogram->classes, row) {
        json_space(json, "\n");
        json_begin_object(json, NULL);
        json_string(json, "class", row->name);
        json_number(json, "instances", (int64_t)row->instances);
        json_number(json, "bytes", (int64_t)row->bytes);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
    text_add_char(text, '\n');
}
