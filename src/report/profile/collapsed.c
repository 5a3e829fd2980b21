/* One line a stack, root first, as async-profiler writes it. A base's count comes first. */
#include "report/profile/flame_tree.h"
#include "report/profile/formats.h"

static void add_label(struct text *line, const char *label)
{
    for (; *label; label++) {
        if (*label == ';')
            text_add(line, "\\x3b");
        else
            text_add_char(line, *label);
    }
}

void report_profile_collapsed(struct writer *writer, const struct profile_report *report)
{
    struct flame_tree tree;
    flame_tree_build(&tree, report->profile, report->base, LABEL_COLLAPSED);
    AUTO_TEXT struct text line = {0};
    text_reserve(&line, 0);
    VEC(size_t) length_at_depth = {0};
    VEC_PUSH(&length_at_depth, 0);

    for (const struct flame_node *node = tree.root->first_child; node; node = flame_next(node)) {
        line.length = length_at_depth.items[node->depth - 1];
        if (node->depth > 1)
            text_add_char(&line, ';');
        add_label(&line, node->label);
        length_at_depth.count = node->depth;
        VEC_PUSH(&length_at_depth, line.length);
        if (node->self || node->base_self >= 0.5) {
            text_add_bytes(&writer->text, line.data, line.length);
            if (report->base)
                text_printf(&writer->text, " %.0f", node->base_self);
            text_add_char(&writer->text, ' ');
            text_add_decimal(&writer->text, (int64_t)node->self);
            text_add_char(&writer->text, '\n');
            writer_drain(writer);
        }
    }
    VEC_FREE(&length_at_depth);
    flame_tree_free(&tree);
}
