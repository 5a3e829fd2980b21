/* The flame graph page: flamegraph.html, with its style, script and data put in. */
#include "base/escape.h"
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
static void add_script_string(struct text *text, const char *string)
{
    AUTO_TEXT struct text json = {0};
    text_add_json(&json, string);
    for (size_t i = 0; i < json.length; i++) {
        if (json.data[i] == '<')
            text_add(text, "\\u003c");
        else
            text_add_char(text, json.data[i]);
    }
}

static void add_number(struct text *text, uint64_t number)
{
    text_add_char(text, ',');
    text_add_decimal(text, (int64_t)number);
}

/* flamegraph.js reads these numbers back in the same order. */
static void add_node(struct text *text, const struct flame_node *node)
{
    text_add_decimal(text, node->depth);
    add_number(text, intern_number(node->label));
    add_number(text, node->approximate);
    add_number(text, node->at_position);
    if (node->at_position)
        add_number(text, intern_number(node->position));
    unsigned shades = 0;
    for (enum shade shade = 0; shade < SHADE_COUNT; shade++)
        shades += node->by_shade[shade] != 0;
    add_number(text, shades);
    for (enum shade shade = 0; shade < SHADE_COUNT; shade++) {
        if (node->by_shade[shade]) {
            add_number(text, shade);
            add_number(text, node->by_shade[shade]);
        }
    }
}

static void add_data(struct writer *writer, const struct profile *profile)
{
    struct flame_tree tree;
    flame_tree_build(&tree, profile, LABEL_PLAIN);
    struct text *text = &writer->text;
    text_printf(text, "{\"rootShade\":%d,\"shades\":[", SHADE_THREAD);
    for (enum shade shade = 0; shade < SHADE_COUNT; shade++)
        text_printf(text, "%s{\"name\":\"%s\",\"color\":\"%s\"}", shade ? "," : "",
                    shade_styles[shade].name, shade_styles[shade].color);
    text_add(text, "],\"strings\":[");
    VEC_EACH(&tree.strings, string) {
        text_add(text, string == tree.strings.items ? "\n" : ",\n");
        add_script_string(text, *string);
        writer_drain(writer);
    }
    text_add(text, "],\"nodes\":[");
    for (const struct flame_node *node = tree.root; node; node = flame_next(node)) {
        text_add(text, node == tree.root ? "\n" : ",\n");
        add_node(text, node);
        writer_drain(writer);
    }
    text_add(text, "]}");
    flame_tree_free(&tree);
}

static void fill_slot(struct writer *writer, const struct profile_report *report, const char *slot)
{
    if (strcmp(slot, "title") == 0)
        text_add_markup(&writer->text, report->title);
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
