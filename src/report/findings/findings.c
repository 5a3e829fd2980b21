#include "report/findings/findings.h"

#include "base/escape.h"
#include "report/color.h"
#include "report/findings/lines.h"

static const struct {
    const char *name;
    const char *(*describe)(struct text *lines, const struct dump *dump,
                            const struct finding *finding);
} kinds[] = {
#define ROW(KIND, name) {#name, describe_##name},
    FINDING_KINDS(ROW)
#undef ROW
};

void text_add_finding(struct text *text, const struct dump *dump, const struct finding *finding,
                      bool color)
{
    AUTO_TEXT struct text lines = {0};
    const char *advice = kinds[finding->kind].describe(&lines, dump, finding);
    add_line(&lines, "Usual fix: %s", advice);
    for (size_t at = 0; at < lines.length; at += strlen(lines.data + at) + 1) {
        color_begin(text, color && !at, COLOR_ALERT);
        text_add(text, at ? "   " : "");
        text_add_printable(text, lines.data + at);
        color_end(text, color && !at);
        text_add_char(text, '\n');
    }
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
    if (finding->kind == FINDING_CRASH) {
        json_string(json, "signal", dump->crash->signal.name);
        if (dump->crash->signal.has_address)
            json_address(json, "address", dump->crash->signal.address);
    }
    json_end_object(json);
}
