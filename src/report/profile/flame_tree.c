#include "report/profile/flame_tree.h"

struct labelled_frame {
    const char *label;
    const char *position;
    enum shade shade;
    bool approximate;
};

struct builder {
    struct flame_tree *tree;
    struct labelled_frame *frames; /* one for each of the profile's */
    double base_scale;             /* 0 unless the stacks being added are the base's */
    VEC(struct flame_node *) nodes;
    struct map children;
    struct map samples_at_position;
    struct text text;
};

/* Interns and empties the builder's text. NULL if there is none. */
static const char *take_text(struct builder *builder)
{
    if (!builder->text.length)
        return NULL;
    struct flame_tree *tree = builder->tree;
    const char *string = intern_string(&tree->pool, text_string(&builder->text));
    if (intern_number(string) == tree->strings.count)
        VEC_PUSH(&tree->strings, string);
    builder->text.length = 0;
    return string;
}

static void label_frames(struct builder *builder, const struct profile *profile,
                         enum label_style style)
{
    builder->frames = alloc_zeroed(profile->table->frames.count + 1, sizeof *builder->frames);
    for (size_t i = 0; i < profile->table->frames.count; i++) {
        const struct location *frame = profile->table->frames.items[i];
        struct labelled_frame *labelled = &builder->frames[i];
        label_add_frame(&builder->text, frame, &profile->detail, style);
        if (!builder->text.length)
            text_add(&builder->text, "[unnamed]");
        labelled->label = take_text(builder);
        if (style == LABEL_PLAIN)
            label_add_position(&builder->text, frame);
        labelled->position = take_text(builder);
        labelled->shade = frame_shade(frame);
        labelled->approximate = frame->approximate;
    }
}

static uint64_t pair_key(const struct flame_node *node, const char *string)
{
    return (uint64_t)intern_number(string) << 32 | node->number;
}

static struct flame_node *new_node(struct builder *builder, struct flame_node *parent,
                                   const char *label)
{
    struct flame_node *node = ARENA_NEW(&builder->tree->arena, struct flame_node);
    node->parent = parent;
    node->label = label;
    node->number = (uint32_t)builder->nodes.count;
    node->depth = parent ? parent->depth + 1 : 0;
    VEC_PUSH(&builder->nodes, node);
    return node;
}

static void count_position(struct builder *builder, struct flame_node *node, const char *position,
                           uint64_t count)
{
    uint64_t *samples = map_get(&builder->samples_at_position, pair_key(node, position));
    if (!samples) {
        samples = ARENA_NEW(&builder->tree->arena, uint64_t);
        map_put(&builder->samples_at_position, pair_key(node, position), samples);
    }
    *samples += count;
    if (*samples > node->at_position) {
        node->position = position;
        node->at_position = *samples;
    }
}

static struct flame_node *descend(struct builder *builder, struct flame_node *parent,
                                  const struct labelled_frame *frame, uint64_t count)
{
    struct flame_node *node = map_get(&builder->children, pair_key(parent, frame->label));
    if (!node) {
        node = new_node(builder, parent, frame->label);
        map_put(&builder->children, pair_key(parent, frame->label), node);
    }
    if (builder->base_scale > 0) {
        node->base_total += builder->base_scale * (double)count;
        return node;
    }
    node->total += count;
    node->by_shade[frame->shade] += count;
    if (frame->approximate)
        node->approximate += count;
    if (frame->position)
        count_position(builder, node, frame->position, count);
    return node;
}

static struct flame_node *descend_to_root(struct builder *builder, struct flame_node *parent,
                                          enum shade shade, uint64_t count)
{
    struct labelled_frame root = {.label = take_text(builder), .shade = shade};
    return descend(builder, parent, &root, count);
}

static void add_stack(struct builder *builder, const struct profile *profile,
                      const struct profile_stack *stack, const frame_indexes *frames)
{
    struct flame_node *node = builder->tree->root;
    if (label_add_jvm_root(&builder->text, profile, stack))
        node = descend_to_root(builder, node, SHADE_THREAD, stack->weight);
    if (label_add_thread_root(&builder->text, stack))
        node = descend_to_root(builder, node, SHADE_THREAD, stack->weight);
    if (label_add_incomplete_root(&builder->text, stack))
        node = descend_to_root(builder, node, SHADE_INCOMPLETE, stack->weight);
    for (size_t i = frames->count; i-- > 0;)
        node = descend(builder, node, &builder->frames[frames->items[i]], stack->weight);
    if (label_add_class(&builder->text, stack))
        node = descend_to_root(builder, node, SHADE_THREAD, stack->weight);
    if (builder->base_scale > 0)
        node->base_self += builder->base_scale * (double)stack->weight;
    else
        node->self += stack->weight;
}

static void add_stacks(struct builder *builder, const struct profile *profile,
                       enum label_style style)
{
    label_frames(builder, profile, style);
    frame_indexes frames = {0};
    VEC_EACH(&profile->stacks, stack) {
        call_frames(stack->top, &frames);
        add_stack(builder, profile, stack, &frames);
    }
    VEC_FREE(&frames);
    free(builder->frames);
}

static int compare_siblings(const void *left, const void *right)
{
    const struct flame_node *a = *(struct flame_node *const *)left;
    const struct flame_node *b = *(struct flame_node *const *)right;
    if (a->parent != b->parent)
        return a->parent->number < b->parent->number ? -1 : 1;
    return strcmp(a->label, b->label);
}

static void link_children(struct builder *builder)
{
    struct flame_node **nodes = builder->nodes.items + 1;
    size_t count = builder->nodes.count - 1;
    qsort(nodes, count, sizeof(struct flame_node *), compare_siblings);
    while (count-- > 0) {
        nodes[count]->next_sibling = nodes[count]->parent->first_child;
        nodes[count]->parent->first_child = nodes[count];
    }
}

void flame_tree_build(struct flame_tree *tree, const struct profile *profile,
                      const struct profile *base, enum label_style style)
{
    *tree = (struct flame_tree){0};
    struct builder builder = {.tree = tree};
    text_add(&builder.text, "all");
    tree->root = new_node(&builder, NULL, take_text(&builder));
    tree->root->total = tree->root->by_shade[SHADE_THREAD] = profile->weight;
    tree->root->base_total = (double)profile->weight;
    add_stacks(&builder, profile, style);
    if (base && base->weight) {
        builder.base_scale = profile->weight ? (double)profile->weight / (double)base->weight : 1;
        add_stacks(&builder, base, style);
    }
    link_children(&builder);

    VEC_FREE(&builder.nodes);
    map_free(&builder.children);
    map_free(&builder.samples_at_position);
    text_free(&builder.text);
}

void flame_tree_free(struct flame_tree *tree)
{
    VEC_FREE(&tree->strings);
    intern_free(&tree->pool);
    arena_free(&tree->arena);
}

const struct flame_node *flame_skip(const struct flame_node *node)
{
    while (node && !node->next_sibling)
        node = node->parent;
    return node ? node->next_sibling : NULL;
}

const struct flame_node *flame_next(const struct flame_node *node)
{
    return node->first_child ? node->first_child : flame_skip(node);
}

enum shade flame_shade(const struct flame_node *node)
{
    enum shade most = SHADE_THREAD;
    for (enum shade shade = 0; shade < SHADE_COUNT; shade++)
        if (node->by_shade[shade] > node->by_shade[most])
            most = shade;
    return most;
}
