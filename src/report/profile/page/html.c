/* The flame graph page: page.html, with its style, script and data put in. */
#include "report/profile/caption.h"
#include "report/profile/page/page_data.h"

/* The assembler finds these files through its include path. */
#define PART(file) ".incbin \"report/profile/page/" file "\"\n"
#define EMBED(name, parts)                                                                         \
    __asm__(".pushsection .rodata\n" #name ":\n" parts ".byte 0\n.popsection");                    \
    extern const char name[] __attribute__((visibility("hidden")))

EMBED(page_markup, PART("page.html"));
EMBED(page_style, PART("page.css"));
/* clang-format off */
EMBED(page_modules, /* each after those that it imports */
      PART("dom.js") PART("data.js") PART("format.js") PART("view.js") PART("threads.js")
      PART("activity.js") PART("filter.js") PART("shape.js") PART("tree.js") PART("search.js")
      PART("scene.js") PART("colors.js") PART("details.js") PART("graph.js") PART("navigate.js")
      PART("methods.js") PART("stalls.js") PART("lanes.js") PART("timeline.js") PART("legend.js")
      PART("controls.js") PART("main.js"));
/* clang-format on */

/* Without their imports, which take one line each, the modules make a single one. */
static void add_script(struct text *text)
{
    for (const char *line = page_modules; *line;) {
        size_t length = strcspn(line, "\n");
        length += line[length] == '\n';
        if (strncmp(line, "import ", strlen("import ")) != 0)
            text_add_bytes(text, line, length);
        line += length;
    }
}

static void add_summary(struct text *text, const struct profile_report *report)
{
    caption_add_summary(text, report->profile);
    bool (*const notes[])(struct text *, const struct profile *) = {
        caption_add_mode, caption_add_pauses, caption_add_virtual};
    for (size_t i = 0; i < COUNT_OF(notes); i++) {
        AUTO_TEXT struct text note = {0};
        if (notes[i](&note, report->profile))
            text_printf(text, "; %s", text_string(&note));
    }
    if (report->base) {
        text_add(text, "<br>Compared with ");
        text_add_markup(text, report->base->jvm.title);
        text_add(text, ": ");
        caption_add_summary(text, report->base);
    }
}

static void fill_slot(struct writer *writer, const struct profile_report *report, const char *slot)
{
    if (strcmp(slot, "title") == 0)
        text_add_markup(&writer->text, report->profile->jvm.title);
    else if (strcmp(slot, "summary") == 0)
        add_summary(&writer->text, report);
    else if (strcmp(slot, "style") == 0)
        text_add(&writer->text, page_style);
    else if (strcmp(slot, "script") == 0)
        add_script(&writer->text);
    else
        page_add_data(writer, report);
}

void report_profile_html(struct writer *writer, const struct profile_report *report)
{
    /* The page's slots are written @name@, so every second piece is one. */
    char *page = alloc_string(page_markup);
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
