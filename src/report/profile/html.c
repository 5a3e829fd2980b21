/* The flame graph page: flamegraph.html, with its style, script and data put in. */
#include "base/codec/json.h"
#include "report/profile/caption.h"
#include "report/profile/flame_tree.h"
#include "report/profile/formats.h"

/* The assembler finds these files through its include path. */
#define EMBED(name, path)                                                                          \
    __asm__(".pushsection .rodata\n" #name ":\n.incbin \"" path "\"\n.byte 0\n.popsection");       \
    extern const char name[] __attribute__((visibility("hidden")))

EMBED(flamegraph_page, "report/profile/flamegraph.html");
EMBED(flamegraph_style, "report/profile/flamegraph.css");
EMBED(flamegraph_script, "report/profile/flamegraph.js");

/* A JSON string that cannot end the element that holds it, or open a comment there. */
static void add_script_string(struct json *json, const char *string)
{
    AUTO_TEXT struct text plain = {0};
    json_string(&(struct json){.text = &plain}, NULL, string);
    struct text *text = json_value(json, NULL);
    for (size_t i = 0; i < plain.length; i++) {
        if (plain.data[i] == '<')
            text_add(text, "\\u003c");
        else
            text_add_char(text, plain.data[i]);
    }
}

/* flamegraph.js reads these numbers back in the same order. */
static void add_node(struct json *json, const struct flame_node *node)
{
    json_number(json, NULL, node->depth);
    json_number(json, NULL, intern_number(node->label));
    json_number(json, NULL, (int64_t)node->approximate);
    json_number(json, NULL, (int64_t)node->at_position);
    if (node->at_position)
        json_number(json, NULL, intern_number(node->position));
    unsigned shades = 0;
    for (enum shade shade = 0; shade < SHADE_COUNT; shade++)
        shades += node->by_shade[shade] != 0;
    json_number(json, NULL, shades);
    for (enum shade shade = 0; shade < SHADE_COUNT; shade++) {
        if (node->by_shade[shade]) {
            json_number(json, NULL, shade);
            json_number(json, NULL, (int64_t)node->by_shade[shade]);
        }
    }
}

static void add_data(struct writer *writer, const struct profile *profile)
{
    struct flame_tree tree;
    flame_tree_build(&tree, profile, LABEL_PLAIN);
    struct json json = {.text = &writer->text};
    json_begin_object(&json, NULL);
    json_number(&json, "rootShade", SHADE_THREAD);
    json_begin_array(&json, "shades");
    for (enum shade shade = 0; shade < SHADE_COUNT; shade++) {
        json_begin_object(&json, NULL);
        json_string(&json, "name", shade_styles[shade].name);
        json_string(&json, "color", shade_styles[shade].color);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_begin_array(&json, "strings");
    VEC_EACH(&tree.strings, string) {
        json_space(&json, "\n");
        add_script_string(&json, *string);
        writer_drain(writer);
    }
    json_end_array(&json);
    json_begin_array(&json, "nodes");
    for (const struct flame_node *node = tree.root; node; node = flame_next(node)) {
        json_space(&json, "\n");
        add_node(&json, node);
        writer_drain(writer);
    }
    json_end_array(&json);
    json_end_object(&json);
    flame_tree_free(&tree);
}

static void fill_slot(struct writer *writer, const struct profile_report *report, const char *slot)
{
    if (strcmp(slot, "title") == 0)
        text_add_markup(&writer->text, report->profile->jvm.title);
    else if (strcmp(slot, "summary") == 0)
        caption_add_summary(&writer->text, report->profile);
    else if (strcmp(slot, "style") == 0)
        text_add(&writer->text, flamegraph_style);
    else if (strcmp(slot, "script") == 0)
        text_add(&writer->text, flamegraph_script);
    else
        add_data(writer, report->profile);
}

void report_profile_html(struct writer *writer, const struct profile_report *report)
{
    /* The page's slots are written @name@, so every second piece is one. */
    char *page = alloc_string(flamegraph_page);
    bool is_slot = false;
    for (char *rest = page; rest; is_slot = !is_slot) {
        const char *piece = strsep(&rest, "@");
        if (is_slot)
            fill_slot(writer, report, piece);
        else
            text_add(&writer->text, piece);
    }
    free(page);
}
