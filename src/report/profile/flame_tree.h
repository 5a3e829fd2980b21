/* A profile's stacks merged by label, so that a method is one box whichever tier ran it. */
#pragma once

#include "report/profile/label.h"

struct flame_node {
    struct flame_node *parent, *first_child, *next_sibling; /* children are in order of label */
    const char *label;                                      /* interned in flame_tree.strings */
    const char *position; /* the same; where most samples were, or NULL */
    uint32_t number;
    uint32_t depth;
    uint64_t total, self;
    double base_total, base_self; /* scaled to this profile. A node may have only these. */
    uint64_t at_position;
    uint64_t approximate;
    uint64_t by_shade[SHADE_COUNT];
};

struct flame_tree {
    struct flame_node *root;   /* "all" */
    VEC(const char *) strings; /* by intern_number */

    struct intern_pool pool;
    struct arena arena;
};

/* `base` may be NULL. */
void flame_tree_build(struct flame_tree *tree, const struct profile *profile,
                      const struct profile *base, enum label_style style);
void flame_tree_free(struct flame_tree *tree);

/* Preorder, from the root to NULL. */
const struct flame_node *flame_next(const struct flame_node *node);
/* The same, but leaves out the node's descendants. */
const struct flame_node *flame_skip(const struct flame_node *node);

/* The shade of most of the node's samples. */
enum shade flame_shade(const struct flame_node *node);
