/* A still flame graph, without scripts, for tickets and documents. Boxes have tooltips. */
#include <inttypes.h>

#include "base/unicode.h"
#include "report/profile/caption.h"
#include "report/profile/flame_tree.h"
#include "report/profile/formats.h"

enum {
    PAGE_WIDTH = 1400,
    MARGIN = 10,
    HEADER_HEIGHT = 76,
    ROW_HEIGHT = 16,
    LABEL_PADDING = 3,
    SHORTEST_LABEL = 4,
};

static const double narrowest_box = 0.1;
static const double character_width = 6.7; /* of an 11px monospace font */

struct page {
    struct text *text;
    enum sample_mode mode;
    const struct flame_node *root;
    uint32_t rows;
    bool compares;
};

static double width_of(const struct page *page, const struct flame_node *node)
{
    double share =
        node->total ? (double)node->total / (double)page->root->total : node == page->root;
    return share * (PAGE_WIDTH - 2 * MARGIN);
}

static void count_rows(struct page *page)
{
    for (const struct flame_node *node = page->root; node; node = flame_next(node))
        if (node->depth >= page->rows && width_of(page, node) >= narrowest_box)
            page->rows = node->depth + 1;
}

static void add_legend(struct text *text, const struct profile *profile)
{
    double x = MARGIN;
    for (const struct shade_style *style = shade_styles; style < shade_styles + SHADE_COUNT;
         style++) {
        if (style == &shade_styles[SHADE_JAVA] && profile->jvm.engine)
            continue;
        text_printf(text, "<rect x=\"%.0f\" y=\"52\" width=\"11\" height=\"11\" fill=\"%s\"/>", x,
                    style->color);
        text_printf(text, "<text x=\"%.0f\" y=\"62\">%s</text>\n", x + 15, style->name);
        x += 30 + character_width * (double)strlen(style->name);
    }
}

static void add_header(const struct page *page, const struct profile_report *report)
{
    struct text *text = page->text;
    unsigned height = HEADER_HEIGHT + page->rows * ROW_HEIGHT + MARGIN;
    text_printf(text,
                "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
                "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%u\" "
                "viewBox=\"0 0 %d %u\" font-family=\"monospace\" font-size=\"11\">\n"
                "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                PAGE_WIDTH, height, PAGE_WIDTH, height);
    text_printf(text, "<text x=\"%d\" y=\"22\" font-size=\"15\" font-weight=\"bold\">", MARGIN);
    text_add_markup(text, report->profile->jvm.title);
    text_printf(text, "</text>\n<text x=\"%d\" y=\"41\">", MARGIN);
    caption_add_summary(text, report->profile);
    text_add(text, "</text>\n");
    if (!report->base) {
        add_legend(text, report->profile);
        return;
    }
    text_printf(text,
                "<text x=\"%d\" y=\"62\">Red has grown and blue has shrunk, as a share of all "
                "samples, against ",
                MARGIN);
    text_add_markup(text, report->base->jvm.title);
    text_add(text, ": ");
    caption_add_summary(text, report->base);
    text_add(text, "</text>\n");
}

static void add_tooltip(const struct page *page, const struct flame_node *node)
{
    struct text *text = page->text;
    text_add(text, "<title>");
    text_add_markup(text, node->label);
    text_add(text, " (");
    text_add_weight(text, page->mode, node->total);
    text_printf(text, ", %.2f%%", 100 * width_of(page, node) / width_of(page, page->root));
    if (page->compares && page->root->total)
        text_printf(text, ", was %.2f%%", 100 * node->base_total / (double)page->root->total);
    if (node->approximate && mode_is_weighted(page->mode))
        text_printf(text, ", %.0f%% of it approximate",
                    100 * (double)node->approximate / (double)node->total);
    else if (node->approximate)
        text_printf(text, ", %" PRIu64 " approximate", node->approximate);
    text_add_char(text, ')');
    if (node->position) {
        text_add_char(text, ' ');
        text_add_markup(text, node->position);
    }
    text_add(text, "</title>");
}

/* A long Java name loses its start, which is the package, and any other its end. */
static void add_fitted_label(struct text *text, const struct flame_node *node, size_t room)
{
    size_t length = 0;
    for (const char *cursor = node->label; *cursor; length++)
        utf8_next(&cursor);
    size_t kept = length > room ? room - 1 : length;
    size_t first = flame_shade(node) <= SHADE_INLINED_JAVA || flame_shade(node) == SHADE_JAVA
                       ? length - kept
                       : 0;

    AUTO_TEXT struct text fitted = {0};
    text_add(&fitted, first ? "…" : "");
    const char *cursor = node->label;
    for (size_t i = 0; i < first + kept; i++) {
        uint32_t codepoint = utf8_next(&cursor);
        if (i >= first)
            text_add_codepoint(&fitted, codepoint);
    }
    text_add(&fitted, *cursor ? "…" : "");
    text_add_markup(text, text_string(&fitted));
}

/* White if it is unchanged, and at its strongest if it is new or all but gone. */
static void add_color_of_change(struct text *text, const struct flame_node *node)
{
    double now = (double)node->total, greater = now > node->base_total ? now : node->base_total;
    double change = greater > 0 ? (now - node->base_total) / greater : 0;
    unsigned pale = (unsigned)(240 - 140 * (change < 0 ? -change : change));
    text_printf(text, "#%02x%02x%02x", change > 0 ? 240 : pale, pale, change < 0 ? 240 : pale);
}

static void add_box(const struct page *page, const struct flame_node *node, double x)
{
    struct text *text = page->text;
    double width = width_of(page, node);
    unsigned y = HEADER_HEIGHT + (page->rows - 1 - node->depth) * ROW_HEIGHT;
    text_add(text, "<g>");
    add_tooltip(page, node);
    text_printf(text, "<rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\" fill=\"", x, y,
                width > 2 ? width - 0.5 : width, ROW_HEIGHT - 1);
    if (page->compares)
        add_color_of_change(text, node);
    else
        text_add(text, shade_styles[flame_shade(node)].color);
    text_add(text, "\"/>");
    double room = (width - 2 * LABEL_PADDING) / character_width;
    if (room >= SHORTEST_LABEL) {
        text_printf(text, "<text x=\"%.1f\" y=\"%u\">", x + LABEL_PADDING, y + ROW_HEIGHT - 5);
        add_fitted_label(text, node, (size_t)room);
        text_add(text, "</text>");
    }
    text_add(text, "</g>\n");
}

void report_profile_svg(struct writer *writer, const struct profile_report *report)
{
    struct flame_tree tree;
    flame_tree_build(&tree, report->profile, report->base, LABEL_PLAIN);
    struct page page = {.text = &writer->text, .root = tree.root, .compares = report->base};
    page.mode = report->profile->jvm.mode;
    count_rows(&page);
    add_header(&page, report);

    double *next_x = alloc_zeroed((size_t)page.rows + 1, sizeof *next_x); /* by depth */
    next_x[0] = MARGIN;
    for (const struct flame_node *node = tree.root; node;) {
        double x = next_x[node->depth];
        next_x[node->depth] += width_of(&page, node);
        if (width_of(&page, node) < narrowest_box) {
            node = flame_skip(node);
            continue;
        }
        add_box(&page, node, x);
        writer_drain(writer);
        next_x[node->depth + 1] = x;
        node = flame_next(node);
    }
    text_add(page.text, "</svg>\n");
    free(next_x);
    flame_tree_free(&tree);
}
