#include "report/findings/findings.h"

#include "base/escape.h"
#include "report/color.h"
#include "report/findings/lines.h"
#include "report/vitals.h"

static const struct {
    const char *name;
    const char *(*describe)(struct text *lines, const struct dump *dump,
                            const struct finding *finding);
} kinds[] = {
#define ROW(KIND, name) {#name, describe_##name},
    FINDING_KINDS(ROW)
#undef ROW
};

static void add_indented(struct text *text, const char *line)
{
    text_add(text, "   ");
    text_add_printable(text, line);
    text_add_char(text, '\n');
}

size_t text_add_finding_within(struct text *text, const struct dump *dump,
                               const struct finding *finding, bool color, size_t limit)
{
    AUTO_TEXT struct text lines = {0};
    const char *advice = kinds[finding->kind].describe(&lines, dump, finding);
    size_t count = 0;
    for (size_t i = 0; i < lines.length; i++)
        count += !lines.data[i];
    size_t shown = count < limit ? count : limit - 2;
    const char *line = lines.data;
    color_begin(text, color, COLOR_ALERT);
    text_add_printable(text, line);
    color_end(text, color);
    text_add_char(text, '\n');
    for (size_t i = 1; i < shown; i++) {
        line += strlen(line) + 1;
        add_indented(text, line);
    }
    if (shown < count)
        text_printf(text, "   (%zu more lines; -f json has them all)\n", count - shown);
    text_printf(text, "   Usual fix: %s\n", advice);
    return shown + (shown < count) + 1;
}

void text_add_finding(struct text *text, const struct dump *dump, const struct finding *finding,
                      bool color)
{
    text_add_finding_within(text, dump, finding, color, SIZE_MAX);
}

size_t text_add_lead(struct text *text, const struct dump *dump, bool color)
{
    bool has_crashed = dump->findings.count && dump->findings.items->kind == FINDING_CRASH;
    if (has_crashed) {
        text_add_finding(text, dump, dump->findings.items, color);
        text_add_char(text, '\n');
    }
    text_add_dump_header(text, dump);
    text_add_char(text, '\n');
    return has_crashed;
}

void text_add_headline(struct text *text, const struct dump *dump, const struct finding *finding)
{
    size_t start = text->length;
    kinds[finding->kind].describe(text, dump, finding);
    text->length = start + strlen(text->data + start);
}

void json_add_finding(struct json *json, const struct dump *dump, const struct finding *finding,
                      const size_t *positions)
{
    json_begin_object(json, NULL);
    json_string(json, "kind", kinds[finding->kind].name);
    json_string(json, "severity", finding->is_problem ? "problem" : "note");
    json_begin_array(json, "threads");
    for (size_t i = 0; i < finding->thread_count; i++)
        json_number(json, NULL, (int64_t)positions[finding->threads[i]]);
    json_end_array(json);
    AUTO_TEXT struct text lines = {0};
    const char *advice = kinds[finding->kind].describe(&lines, dump, finding);
    for (size_t i = 0; i + 1 < lines.length; i++)
        if (!lines.data[i])
            lines.data[i] = '\n';
    json_string(json, "text", lines.data);
    json_string(json, "advice", advice);
    if (finding->kind == FINDING_SAFEPOINT || finding->unconfirmed)
        json_boolean(json, "confirmed", !finding->unconfirmed);
    json_mark(
        json, "inferred",
        (finding->kind == FINDING_STARVATION && finding->starvation.inferred) ||
            (finding->kind == FINDING_BOTTLENECK && finding->bottleneck.root == ROOT_INFERRED));
    if (finding->kind == FINDING_BOTTLENECK)
        json_number(json, "holders", (int64_t)finding->bottleneck.root_count);
    if (finding->kind == FINDING_CRASH) {
        json_string(json, "signal", dump->crash->signal.name);
        if (dump->crash->signal.has_address)
            json_address(json, "address", dump->crash->signal.address);
    }
    json_end_object(json);
}
