/* speedscope's "sampled" profiles: one for the JVM, or one for each thread. */
#include <inttypes.h>

#include "base/escape.h"
#include "report/profile/flame_tree.h"
#include "report/profile/formats.h"

struct document {
    struct writer *writer;
    uint32_t *frame_of_label; /* by intern_number: an index into "frames", plus 1 */
    uint32_t frame_count;
};

static void add_frames(struct document *document, const struct flame_tree *tree)
{
    struct text *text = &document->writer->text;
    for (const struct flame_node *node = tree->root->first_child; node; node = flame_next(node)) {
        uint32_t *frame = &document->frame_of_label[intern_number(node->label)];
        if (*frame)
            continue;
        text_add(text, document->frame_count ? ",\n{\"name\":" : "\n{\"name\":");
        *frame = ++document->frame_count;
        text_add_json(text, node->label);
        if (node->position) {
            AUTO_TEXT struct text file = {0};
            text_add_bytes(&file, node->position, strcspn(node->position, ":"));
            text_add(text, ",\"file\":");
            text_add_json(text, text_string(&file));
        }
        text_add_char(text, '}');
        writer_drain(document->writer);
    }
}

static void add_profile(struct document *document, const char *name, const struct flame_node *root)
{
    struct text *text = &document->writer->text;
    text_add(text, "\n{\"type\":\"sampled\",\"name\":");
    text_add_json(text, name);
    text_printf(text, ",\"unit\":\"none\",\"startValue\":0,\"endValue\":%" PRIu64 ",\"samples\":[",
                root->total);

    AUTO_TEXT struct text weights = {0};
    frame_indexes path = {0};
    const struct flame_node *end = flame_skip(root);
    for (const struct flame_node *node = flame_next(root); node != end; node = flame_next(node)) {
        path.count = node->depth - root->depth - 1;
        VEC_PUSH(&path, document->frame_of_label[intern_number(node->label)] - 1);
        if (!node->self)
            continue;
        text_add(text, weights.length ? ",\n" : "\n");
        VEC_EACH(&path, frame) {
            text_add_char(text, frame == path.items ? '[' : ',');
            text_add_decimal(text, *frame);
        }
        text_add_char(text, ']');
        text_printf(&weights, "%s%" PRIu64, weights.length ? "," : "", node->self);
        writer_drain(document->writer);
    }
    VEC_FREE(&path);
    text_printf(text, "],\n\"weights\":[%s]}", text_string(&weights));
}

/* Gives the index of the thread to show first: the one with most samples. */
static size_t add_thread_profiles(struct document *document, const struct flame_node *root)
{
    size_t index = 0;
    size_t busiest = 0;
    uint64_t most = 0;
    for (const struct flame_node *thread = root->first_child; thread;
         thread = thread->next_sibling, index++) {
        if (index)
            text_add_char(&document->writer->text, ',');
        add_profile(document, thread->label, thread);
        if (thread->total > most) {
            most = thread->total;
            busiest = index;
        }
    }
    return busiest;
}

void report_profile_speedscope(struct writer *writer, const struct profile_report *report)
{
    struct flame_tree tree;
    flame_tree_build(&tree, report->profile, LABEL_PLAIN);
    struct document document = {writer, alloc_zeroed(tree.strings.count, sizeof(uint32_t)), 0};
    AUTO_TEXT struct text title = {0};
    text_add_printable(&title, report->title);

    struct text *text = &writer->text;
    text_add(text, "{\"$schema\":\"https://www.speedscope.app/file-format-schema.json\","
                   "\"exporter\":\"jpns\",\"name\":");
    text_add_json(text, text_string(&title));
    text_add(text, ",\n\"shared\":{\"frames\":[");
    add_frames(&document, &tree);
    text_add(text, "]},\n\"profiles\":[");
    size_t active = 0;
    if (report->profile->detail.by_thread && tree.root->first_child)
        active = add_thread_profiles(&document, tree.root);
    else
        add_profile(&document, text_string(&title), tree.root);
    text_printf(text, "],\n\"activeProfileIndex\":%zu}\n", active);

    free(document.frame_of_label);
    flame_tree_free(&tree);
}
