/* speedscope's "sampled" profiles: one for the JVM, or one for each thread. */
#include "base/codec/json.h"
#include "base/escape.h"
#include "report/profile/caption.h"
#include "report/profile/flame_tree.h"
#include "report/profile/formats.h"

struct document {
    struct writer *writer;
    struct json json;
    uint32_t *frame_of_label; /* by intern_number: an index into "frames", plus 1 */
    uint32_t frame_count;
    enum weight_unit unit;
};

static void add_frames(struct document *document, const struct flame_tree *tree)
{
    struct json *json = &document->json;
    json_begin_array(json, "frames");
    for (const struct flame_node *node = tree->root->first_child; node; node = flame_next(node)) {
        uint32_t *frame = &document->frame_of_label[intern_number(node->label)];
        if (*frame)
            continue;
        *frame = ++document->frame_count;
        json_space(json, "\n");
        json_begin_object(json, NULL);
        json_string(json, "name", node->label);
        if (node->position) {
            AUTO_TEXT struct text file = {0};
            text_add_bytes(&file, node->position, strcspn(node->position, ":"));
            json_string(json, "file", text_string(&file));
        }
        json_end_object(json);
        writer_drain(document->writer);
    }
    json_end_array(json);
}

static void add_profile(struct document *document, const char *name, const struct flame_node *root)
{
    struct json *json = &document->json;
    json_space(json, "\n");
    json_begin_object(json, NULL);
    json_string(json, "type", "sampled");
    json_string(json, "name", name);
    static const char *const units[] = {
        [UNIT_SAMPLES] = "none", [UNIT_BYTES] = "bytes", [UNIT_NS] = "nanoseconds"};
    json_string(json, "unit", units[document->unit]);
    json_number(json, "startValue", 0);
    json_number(json, "endValue", (int64_t)root->total);
    json_begin_array(json, "samples");
    frame_indexes path = {0};
    const struct flame_node *end = flame_skip(root);
    for (const struct flame_node *node = flame_next(root); node != end; node = flame_next(node)) {
        path.count = node->depth - root->depth - 1;
        VEC_PUSH(&path, document->frame_of_label[intern_number(node->label)] - 1);
        if (!node->self)
            continue;
        json_space(json, "\n");
        json_begin_array(json, NULL);
        VEC_EACH(&path, frame)
            json_number(json, NULL, *frame);
        json_end_array(json);
        writer_drain(document->writer);
    }
    VEC_FREE(&path);
    json_end_array(json);
    json_space(json, "\n");
    json_begin_array(json, "weights");
    for (const struct flame_node *node = flame_next(root); node != end; node = flame_next(node))
        if (node->self)
            json_number(json, NULL, (int64_t)node->self);
    json_end_array(json);
    json_end_object(json);
}

/* Gives the index of the thread to show first: the one with most samples. */
static size_t add_thread_profiles(struct document *document, const struct flame_node *root,
                                  uint32_t thread_depth)
{
    size_t index = 0;
    size_t busiest = 0;
    uint64_t most = 0;
    for (const struct flame_node *thread = root; thread;
         thread = thread->depth < thread_depth ? flame_next(thread) : flame_skip(thread)) {
        if (thread->depth < thread_depth)
            continue;
        AUTO_TEXT struct text name = {0};
        if (thread->parent != root)
            text_printf(&name, "%s ", thread->parent->label);
        text_add(&name, thread->label);
        add_profile(document, text_string(&name), thread);
        if (thread->total > most) {
            most = thread->total;
            busiest = index;
        }
        index++;
    }
    return busiest;
}

void report_profile_speedscope(struct writer *writer, const struct profile_report *report)
{
    struct flame_tree tree;
    flame_tree_build(&tree, report->profile, NULL, LABEL_PLAIN);
    struct document document = {writer,
                                {.text = &writer->text},
                                alloc_zeroed(tree.strings.count, sizeof(uint32_t)),
                                0,
                                mode_facts(report->profile->jvm.mode).unit};
    AUTO_TEXT struct text title = {0};
    text_add_printable(&title, report->profile->jvm.title);
    text_add(&title, caption_is_approximate(report->profile) ? " (approximate)" : "");

    struct json *json = &document.json;
    json_begin_object(json, NULL);
    json_string(json, "$schema", "https://www.speedscope.app/file-format-schema.json");
    json_string(json, "exporter", "jpns");
    json_string(json, "name", text_string(&title));
    json_space(json, "\n");
    json_begin_object(json, "shared");
    add_frames(&document, &tree);
    json_end_object(json);
    json_space(json, "\n");
    json_begin_array(json, "profiles");
    size_t active = 0;
    if (report->profile->detail.by_thread && tree.root->first_child)
        active = add_thread_profiles(&document, tree.root, report->profile->jvms.count > 1 ? 2 : 1);
    else
        add_profile(&document, text_string(&title), tree.root);
    json_end_array(json);
    json_space(json, "\n");
    json_number(json, "activeProfileIndex", (int64_t)active);
    json_end_object(json);
    text_add_char(json->text, '\n');

    free(document.frame_of_label);
    flame_tree_free(&tree);
}
